import type { Classified } from "../../model/classify.js";

export interface Doubt {
  id: string;
  /** Missing while there is no model. */
  result?: Pick<Classified, "scores" | "reason">;
  doubtfulCut?: boolean;
}

/**
 * Lowest first. A cut comes before any label, since it changes what there is to label. Then the gap
 * between the two best classes decides (margin sampling: Scheffer, Decomain and Wrobel, 2001). A blank
 * page teaches nothing.
 */
function rank({ result, doubtfulCut }: Doubt): number {
  if (doubtfulCut) return -1;
  if (!result) return 1;
  if (result.reason === "blank") return 2;
  let [best, second] = [0, 0];
  for (const score of Object.values(result.scores)) {
    [best, second] = score > best ? [score, best] : [best, Math.max(second, score)];
  }
  return best - second;
}

/**
 * Doubts in the order in which a person's answers teach most, with alike ones together. Where no model
 * ranks them, the largest group is first.
 */
export function inOrder<Item extends Doubt>(
  doubts: Item[],
  groupOf = (id: string) => id,
): Item[][] {
  const ranked = doubts
    .map((doubt) => ({ doubt, rank: rank(doubt) }))
    .sort((a, b) => a.rank - b.rank);
  const groups = new Map<string, { rank: number; members: Item[] }>();
  for (const { doubt, rank } of ranked) {
    const key = doubt.doubtfulCut ? `cut ${doubt.id}` : groupOf(doubt.id);
    if (!groups.has(key)) groups.set(key, { rank, members: [] });
    groups.get(key)!.members.push(doubt);
  }
  return [...groups.values()]
    .sort((a, b) => a.rank - b.rank || b.members.length - a.members.length)
    .map(({ members }) => members);
}
