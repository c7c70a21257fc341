import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  explain: async () => (await import("../study/explain/explain.js")).explainJob,
};
