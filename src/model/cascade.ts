import { blend } from "../stats/calibration.js";
import { sum } from "../stats/metrics.js";
import type { Evidence } from "./evidence.js";
import { judge, type Stack, toVerdict, type Verdict } from "./stack.js";

export const EFFORTS = ["fast", "balanced", "full"] as const;
export type Effort = (typeof EFFORTS)[number];

/** One step of a cascade: a further stream runs, and all that have run are stacked. */
export interface Stage extends Stack {
  stream: string;
  /** The confidence from which no further stream runs. Above 1, there is no way out here. */
  exit: number;
}

export const NO_EXIT = 2;

export interface Cascade {
  stages: Stage[];
  /** The confidence from which an answer is accepted. */
  threshold: number;
}

/** Asks a stream about one page. */
export type Witness = (stream: string) => Promise<Evidence | null>;

/** Runs streams in order until one stage is sure. Null if no stream applies to the page. */
export async function judgePage(ask: Witness, stages: Stage[]): Promise<Verdict | null> {
  const evidence: (Evidence | null)[] = [];
  let verdict: Verdict | null = null;
  for (const stage of stages) {
    evidence.push(await ask(stage.stream));
    verdict = judge(evidence, stage);
    // An exit was chosen for pages that every stream so far applies to.
    if (verdict && verdict.confidence >= stage.exit && evidence.every(Boolean)) break;
  }
  return verdict;
}

/**
 * Judges a document by its first page, then by further ones while it is in doubt. A page counts by the
 * odds of its confidence, so one that several classes share, such as a page of terms, counts little.
 */
export async function judgeDocument(
  verdicts: AsyncIterable<Verdict | null>,
  threshold: number,
  maxPages: number,
): Promise<Verdict | null> {
  const pages: Verdict[] = [];
  let whole: Verdict | null = null;
  for await (const verdict of verdicts) {
    if (!verdict) continue;
    pages.push(verdict);
    const odds = pages.map(({ confidence }) => (confidence + 1e-9) / (1.001 - confidence));
    const shares = odds.map((value) => value / sum(odds));
    whole = toVerdict(
      blend(
        pages.map(({ scores }) => scores),
        shares,
      ),
      Math.min(1, sum(pages.map(({ known }, p) => known * shares[p]!))),
    );
    if (whole.confidence >= threshold || pages.length >= maxPages) break;
  }
  return whole;
}
