import { bestGuess, type Classified } from "../../model/classify.js";
import { groupBy } from "../../stats/groups.js";

export interface Doubt {
  id: string;
  /** Missing while there is no model. */
  result?: Classified;
  doubtfulCut?: boolean;
}

const NEARLY_SURE_TO_A_CLOSE_CALL = 3;

const sortedBy = <Item>(items: Item[], key: (item: Item) => number) =>
  items
    .map((item) => ({ item, key: key(item) }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);

/** The gap between the two best classes. */
function margin({ result }: Doubt): number {
  let [best, second] = [0, 0];
  for (const score of Object.values(result!.scores)) {
    [best, second] = score > best ? [score, best] : [best, Math.max(second, score)];
  }
  return best - second;
}

/**
 * Each doubt's turn, from 0 to 1. The closest calls teach most about the classes (margin sampling:
 * Scheffer, Decomain and Wrobel, 2001), but the threshold is fitted on the same examples, and from close
 * calls alone it learns never to be sure. So most turns go to the nearly sure, a class at a time.
 */
function turnsOf(calls: Doubt[]): Map<Doubt, number> {
  const counts = new Map<string | null, number>();
  const placeInClass = ({ result }: Doubt) => {
    const guess = bestGuess(result!);
    counts.set(guess, (counts.get(guess) ?? 0) + 1);
    return counts.get(guess)!;
  };
  const surest = sortedBy(calls, ({ result }) => -result!.confidence);
  const closeness = new Map(sortedBy(calls, margin).map((doubt, i) => [doubt, i + 0.9]));
  return new Map(
    sortedBy(surest, placeInClass).map((doubt, i) => [
      doubt,
      Math.min(i / NEARLY_SURE_TO_A_CLOSE_CALL, closeness.get(doubt)!) / calls.length,
    ]),
  );
}

/**
 * Doubts in the order in which a person's answers teach most, with alike ones together. A cut comes
 * before any label, since it changes what there is to label, and a blank page teaches nothing. Where no
 * model ranks them, the largest group is first.
 * @param answered earlier doubts. Those of the same model keep their turns: else the list would start
 * afresh after each answer, and its head would always be of one sort.
 */
export function inOrder<Item extends Doubt>(
  doubts: Item[],
  groupOf = (id: string) => id,
  answered: Doubt[] = [],
): Item[][] {
  const models = new Set(doubts.map(({ result }) => result?.model));
  const turns = turnsOf(
    [...doubts, ...answered].filter(
      ({ result, doubtfulCut }) =>
        result && models.has(result.model) && result.reason !== "blank" && !doubtfulCut,
    ),
  );
  const rank = (doubt: Item) => turns.get(doubt) ?? (doubt.doubtfulCut ? -1 : doubt.result ? 2 : 1);
  const groups = groupBy(sortedBy(doubts, rank), ({ id, doubtfulCut }) =>
    doubtfulCut ? `cut ${id}` : groupOf(id),
  );
  return [...groups.values()].sort((a, b) => rank(a[0]!) - rank(b[0]!) || b.length - a.length);
}
