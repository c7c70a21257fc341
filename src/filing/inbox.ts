// Which files in an inbox are ready to be sorted. It is polled, since a network share sends no events.
import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { lstat, readdir, realpath, stat } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { PagesortError, readError } from "../errors.js";
import { walk } from "../model/walk.js";
import { below, FOLDERS } from "./names.js";

/** One state of a file in the inbox. When the file changes, it arrives anew. */
export interface Arrival {
  path: string;
  /** Its path below the inbox. */
  name: string;
  /** Whether it lies outside the inbox, behind a link. */
  linked: boolean;
  stamp: string;
  modified: number;
  /** When it is next to be taken up. */
  due: number;
  /** How often it has been. */
  tries: number;
}

const stampOf = (info: Stats | null) =>
  info ? [info.size, info.mtimeMs, info.ctimeMs].join() : "missing";

export const isUnchanged = async ({ path, stamp }: Arrival) =>
  stampOf(await stat(path).catch(() => null)) === stamp;

/** The inbox's real path, if it is a folder that can be sorted into `out`. */
export async function findInbox(folder: string, out?: string): Promise<string> {
  const inbox = await realpath(folder).catch((error) => Promise.reject(readError(error, folder)));
  if (!(await stat(inbox)).isDirectory()) {
    const remedy = "name the folder that holds it";
    throw new PagesortError("BAD_OPTION", `the inbox ${folder} is not a folder`, { remedy });
  }
  const top = out && below(await realpath(out).catch(() => out), inbox)?.split("/")[0];
  if (out && ["", ...Object.values(FOLDERS)].includes(top!)) {
    const remedy = top ? "use --again to sort it again" : "choose another output folder";
    throw new PagesortError("BAD_OPTION", `${folder} is where sorted files go`, { remedy });
  }
  return inbox;
}

/**
 * Gives a function that looks through the inbox. A file is ready, once, when it has not changed for
 * `quiet` seconds and nothing has it open for writing. Unless `trustClock` is set, those seconds count
 * from when it was first seen, since a file server's clock may be far from ours.
 */
export function lookout(inbox: string, out: string, quiet: number, trustClock: boolean) {
  let known = new Map<string, Arrival>();
  const insideOut = below(out, inbox) !== null;

  return async (): Promise<{ ready: Arrival[]; waiting: Arrival[] }> => {
    await readdir(inbox).catch((error) => Promise.reject(readError(error, inbox)));
    const found = new Map<string, Arrival>();
    for await (const listed of walk(inbox, new Set([out]))) {
      const path = await realpath(listed).catch(() => listed);
      const name = below(inbox, path);
      if (path === inbox || (below(out, path) !== null && !(insideOut && name))) continue;
      if (path.endsWith(".pagesort")) continue;
      const info = await stat(path).catch(() => null);
      // A link to nothing, or a name that is not Unicode, is reported. What has just gone is not.
      if (!info && !path.includes("\ufffd") && !(await lstat(path).catch(() => null))) continue;
      const stamp = stampOf(info);
      const since = trustClock ? Math.min(Date.now(), info?.ctimeMs ?? 0) : Date.now();
      const arrival = {
        path,
        name: name ?? below(inbox, listed)!,
        linked: name === null,
        stamp,
        modified: info?.mtimeMs ?? 0,
        due: Math.floor(since) + quiet * 1000,
        tries: 0,
      };
      found.set(path, known.get(path)?.stamp === stamp ? known.get(path)! : arrival);
    }
    known = found;

    const now = Date.now();
    const due = [...found.values()].filter((arrival) => arrival.due <= now);
    const open = due.length > 0 ? await openForWriting(inbox) : new Set();
    const ready = due.filter(({ path }) => !open.has(path));
    for (const arrival of due) arrival.due = now + quiet * 1000;
    for (const arrival of ready)
      Object.assign(arrival, { due: Infinity, tries: arrival.tries + 1 });
    return { ready, waiting: [...found.values()].filter(({ due }) => due < Infinity) };
  };
}

/** The files below `folder` that a process is writing, as far as Linux shows this user. */
async function openForWriting(folder: string): Promise<Set<string>> {
  const paths = new Set<string>();
  const processes = (await readdir("/proc").catch((): string[] => [])).filter(Number);
  for (const descriptors of processes.map((id) => `/proc/${id}/fd`)) {
    for (const name of ifShown(() => readdirSync(descriptors)) ?? []) {
      const link = `${descriptors}/${name}`;
      const path = ifShown(() => readlinkSync(link));
      if (path?.startsWith(folder) && ifShown(() => lstatSync(link).mode & 0o200)) paths.add(path);
    }
    await setImmediate();
  }
  return paths;
}

/** Undefined for a process that is another user's, or has just closed the file. */
function ifShown<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
