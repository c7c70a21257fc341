import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { folded } from "./spelling.js";
import { inBucket } from "./walk.js";

/** Finds the full path of a file named in a list, forgiving backslashes, letter case and Unicode form. */
export function locator(folder: string): (typed: string) => string {
  const listings = new Map<string, Map<string, string[]>>();
  const list = (parent: string) => {
    const names = new Map<string, string[]>();
    try {
      for (const name of readdirSync(parent)) {
        names.set(folded(name), [...(names.get(folded(name)) ?? []), name]);
      }
    } catch {
      // The path stays as it was typed, and reading it names the fault.
    }
    listings.set(parent, names);
    return names;
  };
  const find = (path: string): string => {
    if (existsSync(path) || dirname(path) === path) return path;
    const parent = find(dirname(path));
    const alike = (listings.get(parent) ?? list(parent)).get(folded(basename(path)));
    return join(parent, alike?.length === 1 ? alike[0]! : basename(path));
  };
  return (typed: string) => {
    if (inBucket(typed)) return typed;
    const literal = resolve(folder, typed);
    return existsSync(literal) ? literal : find(resolve(folder, typed.replaceAll("\\", "/")));
  };
}
