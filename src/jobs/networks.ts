import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {};
