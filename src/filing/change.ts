// How a change reaches the disk, so that a kill at any instant neither loses a document nor files it
// twice:
//
//   begin   hidden drafts are written, synced and read back     cut off here, it is cancelled
//   ready   drafts get their names; then old files are removed  cut off here, it is finished
//   done
import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, dirname, join, posix } from "node:path";
import { asError } from "../errors.js";
import { type Content, publish, remove, syncFolder, writeDraft } from "./disk.js";
import type { Append } from "./log.js";
import { fitted } from "./names.js";
import type { Change, Place } from "./records.js";

/** A change, with what its new files are to hold. */
export interface Plan extends Change {
  put: (Change["put"][number] & { content: Omit<Content, "sha256"> })[];
}

export const emptyPlan = (): Plan => ({ put: [], take: [], drop: [], set: [] });

type Begun = Change & { id: string };

/** The journal's last change, and how far it has come. */
export type Progress = Begun & { step: "begin" | "ready" | "done" | "cancel" };

/** For each file that was to be removed: null, or why it stays. */
export type Kept = (string | null)[];

export const locate = (out: string, { inbox, path }: Place) => join(inbox ?? out, path);

/** A hidden name beside a place. It holds the real one, which a disk that takes it will also take. */
function hidden(out: string, place: Place, id: string, ending: string) {
  const path = locate(out, place);
  return join(dirname(path), fitted(`.pagesort-${id}-${basename(path)}`, ending));
}

const draftsOf = (out: string, { id, put }: Begun) =>
  put.map((place, i) => hidden(out, place, `${id}-${i}`, ".new"));

/** Carries out a plan wholly, or throws and leaves it to be cancelled or finished. */
export async function carryOut(out: string, plan: Plan, append: Append): Promise<Kept> {
  const id = randomBytes(6).toString("hex");
  const change = { ...plan, put: plan.put.map(({ content, ...place }) => place), id };
  await append({ step: "begin", ...change });
  for (const [i, draft] of draftsOf(out, change).entries()) {
    const { content, ...place } = plan.put[i]!;
    try {
      await writeDraft(draft, { ...content, sha256: place.sha256 });
      await syncFolder(dirname(draft));
    } catch (error) {
      await removeDrafts(out, change);
      await append({ step: "cancel", id });
      throw asError(error, "WRITE_FAILED", `${locate(out, place)} cannot be written`);
    }
  }
  await append({ step: "ready", id }).catch(async (error) => {
    // After `ready`, a missing draft means a filed document. `cancel` counts only if `ready` does not.
    if (error.code === "BUSY") await removeDrafts(out, change);
    else await cancel(out, change, append).catch(() => {});
    throw error;
  });
  return finish(out, change, append);
}

/** Ends a change that was cut off. */
export async function settle(out: string, change: Progress, append: Append): Promise<void> {
  if (change.step === "ready") await finish(out, change, append);
  else if (change.step === "cancel") await removeDrafts(out, change);
  else if (change.step === "begin") {
    await cancel(out, change, append).catch(async (error) => {
      if (error.code !== "WRITE_FAILED") throw error;
      // The drafts may be what fills the disk.
      await removeDrafts(out, change);
      await cancel(out, change, append);
    });
  }
}

/** Only ever goes forward: a sorter that has stalled and lost the lock then undoes nobody's work. */
async function finish(out: string, change: Begun, append: Append): Promise<Kept> {
  const { id, put, take } = change;
  const renamed: [string, string][] = [];
  const published = new Map<string, string>();
  for (const [i, draft] of draftsOf(out, change).entries()) {
    const place = put[i]!;
    const wanted = locate(out, place);
    const path = await publish(draft, wanted);
    published.set(wanted, path);
    if (path !== wanted)
      renamed.push([place.path, posix.join(posix.dirname(place.path), basename(path))]);
  }
  const kept: Kept = [];
  for (const [i, place] of take.entries()) {
    const copy = place.copy && locate(out, place.copy);
    const fresh = published.get(copy ?? "");
    const aside = hidden(out, place, `${id}-${i}`, ".old");
    const removal = { path: locate(out, place), sha256: place.sha256, aside };
    kept.push(await remove({ ...removal, copy: fresh ?? copy, fresh: fresh !== undefined }));
  }
  await append({ step: "done", id, kept: kept.flatMap((why, i) => (why ? [i] : [])), renamed });
  return kept;
}

async function cancel(out: string, change: Begun, append: Append) {
  await append({ step: "cancel", id: change.id });
  await removeDrafts(out, change);
}

/** A draft that cannot be removed is only clutter. */
async function removeDrafts(out: string, change: Begun) {
  for (const draft of draftsOf(out, change)) await rm(draft).catch(() => {});
}
