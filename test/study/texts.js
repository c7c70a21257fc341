// Small labelled sets of plain text, which cost almost nothing to read.
import { writeFileSync } from "node:fs";
import { stringify } from "csv-stringify/sync";
import { seeded, shuffled } from "../../dist/stats/random.js";

const WORDS = {
  invoice: "invoice total due amount payable tax quantity price account remit",
  letter: "dear sincerely regards thank pleased writing kindly enclosed reply yours",
  recipe: "flour butter sugar oven stir bake minutes eggs salt whisk",
};

/** `count` rows of each class. Each has six of its class's ten words, among nonsense of its own. */
export function rows(count, seed = 0) {
  const random = seeded(seed);
  const nonsense = () => shuffled("abcdefghiklmnoprstu", random).slice(0, 5).join("");
  return Object.entries(WORDS).flatMap(([label, words]) =>
    Array.from({ length: count }, () => {
      const own = shuffled(words.split(" "), random).slice(0, 6);
      return { label, text: own.map((word) => `${word} ${nonsense()}`).join(" ") };
    }),
  );
}

/** Writes a manifest, and gives its path. */
export function manifest(path, records) {
  writeFileSync(path, stringify(records, { header: true, columns: ["label", "text", "path"] }));
  return path;
}
