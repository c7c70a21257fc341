import { sum } from "../stats/metrics.js";

/** With fewer held-out mistakes than this, the threshold owes more to caution than to measurement. */
export const FEW_MISTAKES = 5;

/** Where the threshold lies when nothing has been measured. Most accepted answers lie well above it. */
export function cautiousThreshold(precision: number): number {
  return Math.max(0.5, 1 - 2.5 * (1 - precision));
}

/**
 * The lowest confidence from which `precision` of held-out answers are right. Mistakes are counted half
 * as seen and half as the confidences foretell, which steadies the count, and half a standard error is
 * added, as the lowest that passes is partly lucky. With few mistakes to learn from, the result moves to
 * the cautious threshold. It is never under one half: an answer that is more likely wrong than right is
 * not accepted, however many easy ones would make up for it.
 */
export function chooseThreshold(
  answers: { confidence: number; right: boolean }[],
  precision: number,
): number {
  let [threshold, mistakes] = [precision, 0];
  answers
    .toSorted((a, b) => b.confidence - a.confidence)
    .forEach(({ confidence, right }, before) => {
      mistakes += (Number(!right) + 1 - confidence) / 2;
      if (mistakes + Math.sqrt(mistakes) / 2 <= (1 - precision) * (before + 1))
        threshold = confidence;
    });
  const measured = Math.min(Math.max(threshold, 0.5), (1 + precision) / 2);
  const trust = 1 - FEW_MISTAKES / (FEW_MISTAKES + sum(answers.map(({ right }) => Number(!right))));
  return trust * measured + (1 - trust) * cautiousThreshold(precision);
}
