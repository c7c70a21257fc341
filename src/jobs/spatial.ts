import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  explain: async () => (await import("../study/explain/explain.js")).explainJob,
  permute: async () => (await import("../study/spatial/compare.js")).permuteJob,
  "spatial-cell": async () => (await import("../study/spatial/table.js")).cellJob,
};
