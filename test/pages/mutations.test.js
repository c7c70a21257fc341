import { expect, test } from "vitest";
import { scratch } from "../support/command.js";
import { tryMutations } from "../support/mutations.js";

test("seeded mutations of files, manifests and models each give a result or a clear error", async () => {
  const { outcomes, faults } = await tryMutations(scratch(), 80);
  expect(faults).toEqual([]);
  expect(outcomes.files.result).toBeGreaterThan(5);
  expect(outcomes.files.DAMAGED).toBeGreaterThan(5);
  expect(outcomes.manifests.BAD_DATA).toBeGreaterThan(0);
  expect(outcomes.models.BAD_MODEL).toBeGreaterThan(5);
});
