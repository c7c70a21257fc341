/** One document's true class beside what was said of it. */
export interface Outcome {
  truth: string;
  /** The best guess, accepted or not. Null if there is none, as for an unreadable file. */
  guess: string | null;
  confidence: number;
  accepted: boolean;
}

export interface ClassMetrics {
  precision: number;
  recall: number;
  f1: number;
  /** How many documents are truly of this class. */
  support: number;
}

/** All as fractions. */
export interface Metrics {
  /** Right best guesses, of all documents. */
  accuracy: number;
  /** Mean F1 over the classes that occur, as truth or as guess. */
  macroF1: number;
  /** Accepted answers, of all documents. */
  coverage: number;
  /** Right answers, of those accepted. Null if none was. */
  acceptedAccuracy: number | null;
  /** The mean gap between confidence and accuracy, over ten bins of equal width. */
  calibrationError: number;
  perClass: Record<string, ClassMetrics>;
  /** `confusion[truth][guess]` counts documents. */
  confusion: Record<string, Record<string, number>>;
}

export const isRight = ({ truth, guess }: Pick<Outcome, "truth" | "guess">) => truth === guess;
const ratio = (part: number, whole: number) => (whole === 0 ? 0 : part / whole);

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

export function mean(values: number[]): number {
  return ratio(sum(values), values.length);
}

/** The `share` quantile, interpolated between neighbours as R's and NumPy's default is. */
export function quantile(values: ArrayLike<number>, share: number): number {
  const sorted = Float64Array.from(values).sort();
  const position = share * (sorted.length - 1);
  const below = sorted[Math.floor(position)]!;
  return below + (position % 1) * (sorted[Math.ceil(position)]! - below);
}

/** Where some repeated measurements lie. */
export interface Spread {
  median: number;
  mean: number;
  /** The sample's standard deviation; 0 for a single value. */
  deviation: number;
  min: number;
  max: number;
}

export function spreadOf(values: number[]): Spread {
  const centre = mean(values);
  const squares = sum(values.map((value) => (value - centre) ** 2));
  return {
    median: quantile(values, 0.5),
    mean: centre,
    deviation: Math.sqrt(ratio(squares, values.length - 1)),
    min: quantile(values, 0),
    max: quantile(values, 1),
  };
}

export function measure(outcomes: Outcome[]): Metrics {
  const named = outcomes.flatMap(({ truth, guess }) => (guess === null ? [truth] : [truth, guess]));
  const classes = [...new Set(named)].sort();
  const byClass = <T>(value: (name: string) => T) =>
    Object.fromEntries(classes.map((name) => [name, value(name)]));

  const confusion = byClass(() => byClass(() => 0));
  const support = byClass(() => 0);
  for (const { truth, guess } of outcomes) {
    support[truth]!++;
    if (guess !== null) confusion[truth]![guess]!++;
  }
  const perClass = byClass((name) => {
    const right = confusion[name]![name]!;
    const guessed = sum(classes.map((truth) => confusion[truth]![name]!));
    const f1 = ratio(2 * right, guessed + support[name]!);
    const recall = ratio(right, support[name]!);
    return { precision: ratio(right, guessed), recall, f1, support: support[name]! };
  });
  const accepted = outcomes.filter((outcome) => outcome.accepted);
  const gaps = reliability(outcomes).map((b) => b.count * Math.abs(b.confidence - b.accuracy));
  return {
    accuracy: accuracyOf(outcomes),
    macroF1: mean(Object.values(perClass).map(({ f1 }) => f1)),
    coverage: ratio(accepted.length, outcomes.length),
    acceptedAccuracy: accepted.length === 0 ? null : accuracyOf(accepted),
    calibrationError: ratio(sum(gaps), outcomes.length),
    perClass,
    confusion,
  };
}

/** The cells of a confusion matrix that lie off its diagonal and hold anything, the fullest first. */
export function mistakesOf({ confusion }: Pick<Metrics, "confusion">) {
  return Object.entries(confusion)
    .flatMap(([truth, row]) =>
      Object.entries(row).map(([guess, count]) => ({ truth, guess, count })),
    )
    .filter(({ truth, guess, count }) => truth !== guess && count > 0)
    .sort((a, b) => b.count - a.count);
}

export function accuracyOf(outcomes: Outcome[]): number {
  return ratio(outcomes.filter(isRight).length, outcomes.length);
}

/** The points of a reliability plot: those of ten bins of confidence that hold anything. */
export function reliability(outcomes: Outcome[]) {
  const bins = Array.from({ length: 10 }, (): Outcome[] => []);
  for (const outcome of outcomes)
    bins[Math.min(9, Math.floor(outcome.confidence * 10))]!.push(outcome);
  return bins
    .filter((bin) => bin.length > 0)
    .map((bin) => ({
      count: bin.length,
      confidence: mean(bin.map(({ confidence }) => confidence)),
      accuracy: accuracyOf(bin),
    }));
}

/** For each threshold, from the highest: the share of documents that reach it, and their accuracy. */
export function coverageCurve(outcomes: Outcome[]) {
  const sorted = outcomes.toSorted((a, b) => b.confidence - a.confidence);
  let right = 0;
  return sorted.flatMap((outcome, i) => {
    right += Number(isRight(outcome));
    const threshold = outcome.confidence;
    if (sorted[i + 1]?.confidence === threshold) return [];
    return { threshold, coverage: (i + 1) / sorted.length, accuracy: right / (i + 1) };
  });
}

export type Interval = [low: number, high: number];

/** The 95% interval of a share of `count` independent cases (Wilson, 1927). With none, it is 0 to 1. */
export function wilson(share: number, count: number): Interval {
  if (count === 0) return [0, 1];
  const pull = 1.959964 ** 2 / count;
  const reach = Math.sqrt(pull * (share * (1 - share) + pull / 4));
  const end = (sign: number) => (share + pull / 2 + sign * reach) / (1 + pull);
  return [share === 0 ? 0 : end(-1), share === 1 ? 1 : end(1)];
}

/**
 * The chance of so uneven a count of `wins` and `losses` if either were as likely: the exact two-sided
 * sign test. On the documents that just one of two models gets right, it is McNemar's (1947).
 */
export function signTest(wins: number, losses: number): number {
  const count = wins + losses;
  let [logTerm, tail] = [-count * Math.LN2, 0];
  for (let k = 0; k <= Math.min(wins, losses); k++) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((count - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}

/** How one model's answers compare with another's to the same documents, in the same order. */
export function contrast(ours: Outcome[], theirs: Outcome[]) {
  const only = (a: Outcome[], b: Outcome[]) =>
    a.filter((x, i) => isRight(x) && !isRight(b[i]!)).length;
  const [wins, losses] = [only(ours, theirs), only(theirs, ours)];
  return { gain: ratio(wins - losses, ours.length), wins, losses, p: signTest(wins, losses) };
}

/** The chance that a positive scores above a negative, ties counting half (Mann and Whitney). */
export function auroc(positives: number[], negatives: number[]): number {
  const sorted = Float64Array.from(negatives).sort();
  let [below, atMost, wins] = [0, 0, 0];
  for (const score of Float64Array.from(positives).sort()) {
    while (sorted[below]! < score) below++;
    while (sorted[atMost]! <= score) atMost++;
    wins += (below + atMost) / 2;
  }
  return ratio(wins, positives.length * negatives.length);
}
