import { z } from "zod";
import { PagesortError } from "../errors.js";
import { FAMILIES } from "../streams/index.js";
import type { Family, Stream } from "../streams/stream.js";
import { MetaSettings } from "./meta.js";
import { RECIPES } from "./recipes.js";

const families = Object.entries<Family>(FAMILIES);
type FamilySettings = { [Name in keyof typeof FAMILIES]: (typeof FAMILIES)[Name]["settings"] };

/** Everything that decides what training gives. docs/training.md describes each setting. */
export const Settings = z.strictObject({
  streams: z.array(z.string()).min(1).nullable().default(null),
  seed: z.int32().default(0),
  languages: z.array(z.string()).min(1).default(["eng"]),
  ocr: z.enum(["lines", "tesseract"]).default("lines"),
  turn: z.boolean().default(true),
  maxPages: z.int().min(1).default(3),
  folds: z.int().min(2).max(20).default(5),
  calibrate: z.boolean().default(true),
  cascade: z.boolean().default(true),
  precision: z.number().min(0.5).lt(1).default(0.95),
  threshold: z.number().min(0).max(1).nullable().default(null),
  meta: MetaSettings.nullable().default(null),
  fineTune: z.boolean().default(false),
  inherited: z.boolean().default(false),
  /** The path of the model whose networks are inherited. */
  from: z.string().nullable().default(null),
  ...(Object.fromEntries(
    families.map(([name, family]) => [name, family.settings.prefault({})]),
  ) as unknown as FamilySettings),
});
export type Settings = z.output<typeof Settings>;

/** Settings by their dotted names, as in `{ "image.size": 224 }`. */
export type Overrides = Record<string, unknown>;

/** The defaults (or `base`), changed by a recipe and then by each override that is not undefined. */
export function resolveSettings(
  overrides: Overrides = {},
  recipe = "default",
  base?: Settings,
): Settings {
  if (!Object.hasOwn(RECIPES, recipe)) {
    const remedy = `choose one of ${Object.keys(RECIPES).join(", ")}`;
    throw new PagesortError("BAD_OPTION", `there is no recipe "${recipe}"`, { remedy });
  }
  const draft = structuredClone(base ?? Settings.parse({}));
  for (const [key, value] of [RECIPES[recipe]!, overrides].flatMap(Object.entries)) {
    if (value !== undefined) assign(draft, key, structuredClone(value));
  }
  const { data, error } = Settings.safeParse(draft);
  if (error) {
    const { path, message } = error.issues[0]!;
    throw badSetting(
      `${path.length > 0 ? `the setting ${path.join(".")}` : "settings"}: ${message}`,
    );
  }
  const streams = streamsOf(data);
  const trains = streams.some((stream) => stream.trains);
  if (data.fineTune && !trains) {
    const remedy = "add the stream tuned to --streams, or use --recipe duhan";
    throw new PagesortError("BAD_OPTION", "none of these streams can be fine-tuned", { remedy });
  }
  if (trains && data.meta?.on === "folds")
    throw badSetting(
      "networks are not trained on folds, so meta.on must be validation or training",
    );
  return { ...data, streams: streams.map(({ name }) => name) };
}

const badSetting = (problem: string) =>
  new PagesortError("BAD_OPTION", problem, { remedy: "see the settings in docs/training.md" });

function assign(settings: object, key: string, value: unknown) {
  const names = key.split(".");
  const last = names.pop()!;
  let group: unknown = settings;
  for (const name of names) {
    group = Object.hasOwn(Object(group), name) ? (group as Overrides)[name] : undefined;
  }
  if (typeof group !== "object" || group === null || last === "__proto__") {
    throw badSetting(`there is no setting ${key}`);
  }
  (group as Overrides)[last] = value;
}

/** The streams that these settings choose, by their names or their family's, in the registry's order. */
export function streamsOf(settings: Settings): Stream[] {
  const all = families.flatMap(([family, { streams }]) =>
    streams(settings[family as keyof Settings], settings).map((stream) => ({ family, stream })),
  );
  const names = all.map(({ stream }) => stream.name);
  const twice = names.find((name, i) => names.indexOf(name) < i);
  if (twice) throw badSetting(`two streams are named ${twice}`);
  const unknown = settings.streams?.find(
    (name) => !names.includes(name) && !Object.hasOwn(FAMILIES, name),
  );
  if (unknown !== undefined) {
    const remedy = `choose from ${names.join(", ")}`;
    throw new PagesortError("BAD_OPTION", `there is no stream "${unknown}"`, { remedy });
  }
  const isChosen = (name: string) => settings.streams?.includes(name) ?? true;
  return all.flatMap(({ family, stream }) =>
    (isChosen(family) && !names.includes(family)) || isChosen(stream.name) ? [stream] : [],
  );
}
