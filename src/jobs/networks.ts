import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  assemble: async () => (await import("../model/assemble.js")).assembleJob,
};
