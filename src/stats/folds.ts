import { type Random, shuffled } from "./random.js";

/** The fold of items that are always trained on and never scored. */
export const NO_FOLD = -1;

/**
 * Deals items into `count` folds, so that a group stays in one fold and each class is spread evenly.
 * A class of a single group gets `NO_FOLD`: held out, it would leave nothing to learn the class from.
 */
export function dealFolds(labels: number[], groups: number[], count: number, random: Random) {
  const classes = new Map<number, Set<number>>();
  labels.forEach((label, i) => {
    classes.set(label, (classes.get(label) ?? new Set()).add(groups[i]!));
  });
  const foldOf = new Map<number, number>();
  for (const members of classes.values()) {
    if (members.size === 1) foldOf.set([...members][0]!, NO_FOLD);
  }
  let dealt = 0;
  for (const members of classes.values()) {
    for (const group of shuffled(members, random)) {
      if (!foldOf.has(group)) foldOf.set(group, dealt++ % count);
    }
  }
  // Groups of several labels were dealt with one of them, and may have left another all in one fold.
  for (const members of classes.values()) {
    const [first, ...rest] = members;
    if (rest.every((group) => foldOf.get(group) === foldOf.get(first!)))
      foldOf.set(first!, NO_FOLD);
  }
  return groups.map((group) => foldOf.get(group)!);
}
