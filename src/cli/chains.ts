import type { Command } from "commander";
import { PagesortError } from "../errors.js";
import { percent } from "../study/report/wording.js";
import { print, visible } from "./terminal.js";

export function chainsCommand(program: Command): void {
  program
    .command("chains")
    .description("print the chains of words by which a model knows each class")
    .option("-m, --model <file>", "a model from `pagesort train` (default: the built-in one)")
    .option("--json", "print them as `train --chains` reads them")
    .action(async (flags: { model?: string; json?: boolean }) => {
      const { loadModel } = await import("../model/stored.js");
      const { describeChain, writeChain } = await import("../streams/keywords/chain.js");
      const { chainsOf } = await import("../streams/keywords/index.js");
      const { classes, learned } = (await loadModel(flags.model)).model;
      if (!learned.keywords) {
        throw new PagesortError("BAD_OPTION", `${flags.model ?? "the model"} has no chains`, {
          remedy: "train it with the keywords stream",
        });
      }
      const all = chainsOf(learned.keywords.state);
      const byClass = classes.map((name, c) => ({
        name,
        chains: all.filter(({ label }) => label === c),
      }));
      if (flags.json) {
        const written = byClass.map(({ name, chains }) => [name, chains.map(writeChain)]);
        return print(JSON.stringify(Object.fromEntries(written), null, 2));
      }
      const lines = byClass.flatMap(({ name, chains }) => [
        chains.length > 0 ? name : `${name}: none`,
        ...chains.map((chain) => {
          const origin = chain.origin === "user" ? "  (yours)" : "";
          return `${percent(chain.recall, 0).padStart(6)}  ${describeChain(chain)}${origin}`;
        }),
      ]);
      await print(visible(lines));
    });
}
