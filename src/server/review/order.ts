import type { Classified } from "../../model/classify.js";

export interface Doubt {
  id: string;
  /** Missing while there is no model. */
  result?: Pick<Classified, "scores" | "reason">;
  doubtfulCut?: boolean;
}

/** The gap between the two best classes. */
function margin({ result }: Doubt): number {
  let [best, second] = [0, 0];
  for (const score of Object.values(result!.scores)) {
    [best, second] = score > best ? [score, best] : [best, Math.max(second, score)];
  }
  return best - second;
}

/**
 * Lowest first. A cut comes before any label, since it changes what there is to label, and a blank page
 * teaches nothing. Between them the closest calls, which teach most (margin sampling: Scheffer, Decomain
 * and Wrobel, 2001), take turns with the nearly sure: from close calls alone, a model would learn that
 * it can never be sure.
 */
function ranked<Item extends Doubt>(doubts: Item[]): { doubt: Item; rank: number }[] {
  const calls = doubts
    .filter(({ result, doubtfulCut }) => result && result.reason !== "blank" && !doubtfulCut)
    .map((doubt) => ({ doubt, gap: margin(doubt) }))
    .sort((a, b) => a.gap - b.gap);
  const turns = new Map(
    calls.map(({ doubt }, i) => [doubt, Math.min(i, calls.length - i - 0.5) / calls.length]),
  );
  const rank = (doubt: Item) => turns.get(doubt) ?? (doubt.doubtfulCut ? -1 : doubt.result ? 2 : 1);
  return doubts.map((doubt) => ({ doubt, rank: rank(doubt) })).sort((a, b) => a.rank - b.rank);
}

/**
 * Doubts in the order in which a person's answers teach most, with alike ones together. Where no model
 * ranks them, the largest group is first.
 */
export function inOrder<Item extends Doubt>(
  doubts: Item[],
  groupOf = (id: string) => id,
): Item[][] {
  const groups = new Map<string, { rank: number; members: Item[] }>();
  for (const { doubt, rank } of ranked(doubts)) {
    const key = doubt.doubtfulCut ? `cut ${doubt.id}` : groupOf(doubt.id);
    if (!groups.has(key)) groups.set(key, { rank, members: [] });
    groups.get(key)!.members.push(doubt);
  }
  return [...groups.values()]
    .sort((a, b) => a.rank - b.rank || b.members.length - a.members.length)
    .map(({ members }) => members);
}
