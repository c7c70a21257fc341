import { measure, type Outcome, type Spread, spreadOf } from "../stats/metrics.js";

/** The figures of one trial, as `eval` defines them. */
export function scoresOf(outcomes: Outcome[]) {
  const { perClass, confusion, ...scores } = measure(outcomes);
  return { tested: outcomes.length, ...scores };
}

export type Scores = ReturnType<typeof scoresOf>;

/** Those figures over repeated trials. */
export interface Spreads {
  accuracy: Spread;
  macroF1: Spread;
  coverage: Spread;
  /** Over the trials that accepted anything. Null if none did. */
  acceptedAccuracy: Spread | null;
  calibrationError: Spread;
}

export function spreadsOf(trials: Scores[]): Spreads {
  const of = (figure: keyof Spreads) => spreadOf(trials.flatMap((scores) => scores[figure] ?? []));
  return {
    accuracy: of("accuracy"),
    macroF1: of("macroF1"),
    coverage: of("coverage"),
    acceptedAccuracy: trials.some(({ coverage }) => coverage > 0) ? of("acceptedAccuracy") : null,
    calibrationError: of("calibrationError"),
  };
}
