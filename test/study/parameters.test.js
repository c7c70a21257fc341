import { expect, test } from "vitest";
import { settingsFor } from "../../dist/model/learn.js";
import { streamsOf } from "../../dist/model/settings.js";
import { tensor } from "../../dist/nn/tensor.js";
import { countParameters } from "../../dist/study/parameters.js";

/** The recipe's streams, as if each had learned ten numbers. */
function count(fineTune) {
  const streams = streamsOf(settingsFor({ recipe: "duhan", fineTune }));
  const byName = (value) => Object.fromEntries(streams.map((each) => [each.name, value(each)]));
  const state = { weight: tensor(new Float32Array(10)), trainedOn: tensor(new Uint8Array(600)) };
  return countParameters({
    streams: byName(({ extractor }) => ({ extractor })),
    learned: byName(() => ({ state })),
    summary: { runs: {} },
  });
}

test("a frozen backbone counts once, however many streams stand on it", () => {
  const { pretrained, total } = count(false);
  expect(pretrained).toEqual({ "efficientnet-b0": 4_007_548, distilbert: 66_362_880 });
  expect(total).toBe(4_007_548 + 66_362_880 + 60);
});

test("a network that a stream holds whole is not counted again", () => {
  expect(count(true).total).toBe(60);
});
