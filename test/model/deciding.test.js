// The rules that turn evidence into an answer, on evidence that is made up.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeDocument, judgePage, NO_EXIT } from "../../dist/model/cascade.js";
import { fitCalibration, toEvidence } from "../../dist/model/evidence.js";
import { orderStreams, placeExits } from "../../dist/model/plan.js";
import { resolveSettings } from "../../dist/model/settings.js";
import { toVerdict } from "../../dist/model/stack.js";
import { cautiousThreshold, chooseThreshold } from "../../dist/model/threshold.js";
import { softmax } from "../../dist/stats/calibration.js";
import { mean } from "../../dist/stats/metrics.js";
import { seeded } from "../../dist/stats/random.js";

describe("the threshold", () => {
  /** Answers that are right just as often as their confidence says. */
  const answers = (count, seed) => {
    const random = seeded(seed);
    return Array.from({ length: count }, () => {
      const confidence = random() ** 0.3;
      return { confidence, right: random() < confidence };
    });
  };

  test("gives the precision that was asked for, on new answers", () => {
    const property = fc.property(fc.constantFrom(0.85, 0.9, 0.95), fc.nat(), (precision, seed) => {
      const threshold = chooseThreshold(answers(2000, seed), precision);
      const accepted = answers(4000, seed + 1).filter(({ confidence }) => confidence >= threshold);
      expect(Math.abs(mean(accepted.map(({ right }) => +right)) - precision)).toBeLessThan(0.03);
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test("is the cautious one when there is no mistake to learn from", () => {
    const lucky = Array.from({ length: 20 }, () => ({ confidence: 0.6, right: true }));
    expect(chooseThreshold(lucky, 0.95)).toBe(cautiousThreshold(0.95));
  });
});

describe("strangeness", () => {
  const at = (distance) => ({
    logits: Float32Array.of(1),
    distances: Float32Array.of(distance, distance),
  });
  const among = (distances) => {
    const pages = distances.map((distance) => ({ view: at(distance), label: 0, weight: 1 }));
    const calibration = fitCalibration(pages, 1, true);
    return (distance) => Math.min(...toEvidence(at(distance), calibration).strangeness);
  };

  test("forgives one lost chain, though no example lost any", () => {
    const strangeness = among(Array(8).fill(0));
    expect(strangeness(0.2)).toBeLessThan(1);
    expect(strangeness(1.27)).toBeGreaterThan(3);
  });

  test("keeps the scale of examples that differ, however little", () => {
    expect(among([0.04, 0.045, 0.05, 0.055, 0.06])(0.2)).toBeGreaterThan(5);
  });
});

describe("a planned cascade", () => {
  const CLASSES = 4;
  const random = seeded(1);
  /** A stream whose logits favour the true class by `skill`, against noise of about 1. */
  const seen = (label, skill, far = 0) => {
    const noise = () => 2 * (random() + random() + random() - 1.5);
    const logits = Array.from(
      { length: CLASSES },
      (_, c) => skill * (skill * (c === label) + noise()),
    );
    const distance = (_, i) => far + (i % CLASSES === label ? 0 : 5) + noise();
    return {
      logProbabilities: Float32Array.from(softmax(logits), (p) => Math.log(p + 1e-3)),
      strangeness: Float32Array.from({ length: 2 * CLASSES }, distance),
    };
  };
  const evidenceOf = (label, far) => ({
    dear: seen(label, 4, far),
    noisy: seen(-1, 0.01, 0),
    cheap: seen(label, 2.5, far),
  });
  const streams = Object.entries({ dear: 200, noisy: 50, cheap: 5 }).map(([name, cost]) => ({
    name,
    cost,
  }));
  const trials = Array.from({ length: 400 }, (_, i) => ({
    evidence: evidenceOf(i % CLASSES),
    label: i % CLASSES,
    weight: 1,
    typed: true,
  }));
  const steps = orderStreams(streams, trials, Array(CLASSES).fill(100), resolveSettings());

  async function run(stages, far) {
    const outcomes = [];
    for (let i = 0; i < 400; i++) {
      const [evidence, asked] = [evidenceOf(i % CLASSES, far), []];
      const verdict = await judgePage(async (name) => asked.push(name) && evidence[name], stages);
      outcomes.push({ ...verdict, asked, right: verdict.best === i % CLASSES });
    }
    return (measure) => mean(outcomes.map((outcome) => Number(measure(outcome))));
  }

  test("takes gain for cost first, and drops no stream", () => {
    expect(steps.map(({ stream }) => stream.name)).toEqual(["cheap", "dear", "noisy"]);
  });

  test("spares most pages the dear stream, at little loss", async () => {
    const share = await run(placeExits(steps, 1e-4, 0.8));
    expect(share(({ asked }) => asked.includes("dear"))).toBeLessThan(0.5);
    expect(share(({ right }) => right)).toBeGreaterThan(0.97);
  });

  test("lets no stranger out early, however sure the scores are", async () => {
    const share = await run(placeExits(steps, 1e-4, 0.8), 12);
    expect(share(({ confidence }) => confidence > 0.1)).toBe(0);
  });

  test("has no exit where time has no price", () => {
    expect(placeExits(steps, null, 0.8).map(({ exit }) => exit)).toEqual(Array(3).fill(NO_EXIT));
  });
});

test("a document's scores sum to 1, and it is read no further than needed", async () => {
  const unit = fc.double({ min: 0, max: 1, noNaN: true });
  const verdict = fc
    .tuple(unit, unit)
    .map(([p, known]) => toVerdict(Float64Array.of(p, 1 - p), known));
  const property = fc.asyncProperty(fc.array(verdict, { minLength: 1 }), async (verdicts) => {
    let read = 0;
    async function* pages() {
      while (read < verdicts.length) yield verdicts[read++];
    }
    const { scores, confidence } = await judgeDocument(pages(), 0.8, 3);
    expect(scores[0] + scores[1]).toBeCloseTo(1, 9);
    expect(confidence).toBeLessThanOrEqual(Math.max(...scores));
    if (confidence < 0.8) expect(read).toBe(Math.min(3, verdicts.length));
    if (verdicts[0].confidence >= 0.8) expect(read).toBe(1);
  });
  await fc.assert(property, { seed: 1 });
});
