import { z } from "zod";
import type { Indexed } from "./lexicon.js";
import { boxOf, type Tokens, tokenTexts } from "./tokens.js";

const RELATIONS = ["same-line", "before", "above"] as const;
const limit = z.number().nonnegative().optional();

/** How a word must lie from the one before it. Lengths are fractions of the page, and upper limits. */
const link = z.strictObject({
  relation: z
    .string()
    .transform((typed) => tokenTexts(typed).join("-"))
    .pipe(z.enum(RELATIONS)),
  /** The paper's d₁: how many words are read between the two. */
  between: limit,
  /** The paper's d₂: the total width of those words. */
  width: limit,
  /** The gap between the two boxes, across the page and down it. */
  dx: limit,
  dy: limit,
});

export type Link = z.output<typeof link>;
export const DISTANCES = ["between", "width", "dx", "dy"] as const;

/** Words with a link between each and the next. */
export interface Chain {
  words: string[];
  links: Link[];
}

/** Words that are written with no link between them stand next to each other. */
const ADJACENT: Link = { relation: "same-line", between: 0 };
const MAX_WORDS = 32;

/** A chain as a user writes it: `"total due"`, or `["total", { "relation": "above" }, "due"]`. */
export const writtenChain = z
  .union([z.string(), z.array(z.union([z.string(), link]))], {
    error: `a chain is text, or a list of text and links; a link has a relation (${RELATIONS.join(", ")}), and may have the numbers ${DISTANCES.join(", ")}`,
  })
  .superRefine((written, context) => {
    const parts = [written].flat();
    const isWords = (part: unknown) => typeof part === "string" && tokenTexts(part).length > 0;
    const fits = (part: unknown, i: number) =>
      typeof part === "string" ? isWords(part) : isWords(parts[i - 1]) && isWords(parts[i + 1]);
    if (parts.length === 0 || !parts.every(fits))
      context.addIssue("a chain needs words, and a word on each side of each link");
    else if (parseChain(written).words.length > MAX_WORDS)
      context.addIssue(`a chain may have ${MAX_WORDS} words at most`);
  });

export type WrittenChain = string | (string | Link)[];

export function parseChain(written: WrittenChain): Chain {
  const chain: Chain = { words: [], links: [] };
  for (const part of [written].flat()) {
    if (typeof part !== "string") chain.links.push(part);
    else {
      for (const word of tokenTexts(part)) {
        if (chain.links.length < chain.words.length) chain.links.push(ADJACENT);
        chain.words.push(word);
      }
    }
  }
  return chain;
}

/** The form that `parseChain` reads. */
export function writeChain({ words, links }: Chain): WrittenChain {
  return words.length === 1
    ? words[0]!
    : words.flatMap((word, i) => (i ? [links[i - 1]!, word] : word));
}

/** @example describeChain(parseChain("total due")) // "total [same-line, between ≤ 0] due" */
export function describeChain({ words, links }: Chain): string {
  const describe = (link: Link) => {
    const limits = DISTANCES.flatMap((name) => (name in link ? `${name} ≤ ${link[name]}` : []));
    return `[${[link.relation, ...limits].join(", ")}]`;
  };
  return words.map((word, i) => (i ? `${describe(links[i - 1]!)} ${word}` : word)).join(" ");
}

/** One of the paper's four distances between two tokens. */
export function measure(page: Tokens, a: number, b: number, name: (typeof DISTANCES)[number]) {
  if (name === "between") return Math.abs(b - a) - 1;
  if (name === "width") {
    let sum = 0;
    for (let i = Math.min(a, b) + 1; i < Math.max(a, b); i++) {
      sum += page.boxes[4 * i + 2]! - page.boxes[4 * i]!;
    }
    return sum;
  }
  const [first, second] = [boxOf(page, a), boxOf(page, b)];
  return name === "dx"
    ? Math.max(second.left - first.right, first.left - second.right, 0)
    : Math.max(second.top - first.bottom, first.top - second.bottom, 0);
}

export function holds(link: Link, page: Tokens, a: number, b: number): boolean {
  const { relation, between = Infinity, width, dx, dy } = link;
  if (measure(page, a, b, "between") > between) return false;
  const sameLine = page.lines[a] === page.lines[b];
  const related =
    relation === "above"
      ? !sameLine && boxOf(page, a).bottom < (boxOf(page, b).top + boxOf(page, b).bottom) / 2
      : a < b && (sameLine || relation === "before");
  return (
    related &&
    (dx === undefined || measure(page, a, b, "dx") <= dx) &&
    (dy === undefined || measure(page, a, b, "dy") <= dy) &&
    (width === undefined || measure(page, a, b, "width") <= width)
  );
}

/** Whether `matches` would find any. It stops at the first, as training asks millions of times. */
export function isOn(page: Indexed, { words, links }: Chain): boolean {
  let ends = page.places.get(words[0]!);
  for (let i = 0; ends && i < links.length; i++) {
    const [starts, next] = [ends, page.places.get(words[i + 1]!)];
    if (!next) return false;
    ends = undefined;
    for (const token of next) {
      if (!starts.some((start) => holds(links[i]!, page, start, token))) continue;
      if (i === links.length - 1) return true;
      ends ??= [];
      ends.push(token);
    }
  }
  return ends !== undefined;
}

/** For each token at which the chain can end, one way there: a token for each of its words. */
export function matches({ words, links }: Chain, page: Indexed): number[][] {
  if (!words.every((word) => page.places.has(word))) return [];
  let paths = page.places.get(words[0]!)!.map((token) => [token]);
  links.forEach((link, i) => {
    const longer: number[][] = [];
    for (const token of page.places.get(words[i + 1]!)!) {
      const path = paths.find((tokens) => holds(link, page, tokens[i]!, token));
      if (path) longer.push([...path, token]);
    }
    paths = longer;
  });
  return paths;
}
