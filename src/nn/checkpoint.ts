import { readFile, writeFile } from "node:fs/promises";
import { writeWhole } from "./cache.js";
import { decodeTensors, encodeTensors } from "./safetensors.js";
import { type Tensors, tensor } from "./tensor.js";

/** A run's whole state: groups of tensors, and the rest as JSON. */
export interface Checkpoint<Progress> {
  /** Stands for everything that the run was started with. */
  identity: string;
  progress: Progress;
  groups: Record<string, Tensors>;
}

export async function saveCheckpoint(path: string, { groups, ...rest }: Checkpoint<unknown>) {
  const all: Tensors = { json: tensor(Buffer.from(JSON.stringify(rest))) };
  for (const [group, tensors] of Object.entries(groups))
    for (const [name, value] of Object.entries(tensors)) all[`${group}:${name}`] = value;
  await writeWhole(path, (draft) => writeFile(draft, encodeTensors(all), { mode: 0o600 }));
}

/** Fills in `state` from `path`, unless that is missing, damaged or of another run. */
export async function restoreCheckpoint(path: string, state: Checkpoint<object>): Promise<void> {
  const saved = await readFile(path)
    .then(decodeTensors)
    .catch(() => undefined);
  if (!saved?.json) return;
  const { identity, progress } = JSON.parse(Buffer.from(saved.json.data as Uint8Array).toString());
  if (identity !== state.identity) return;
  Object.assign(state.progress, progress);
  for (const [group, tensors] of Object.entries(state.groups))
    for (const [name, value] of Object.entries(saved))
      if (name.startsWith(`${group}:`)) tensors[name.slice(group.length + 1)] = value;
}
