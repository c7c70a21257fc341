import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  count: async () => (await import("../filing/jobs.js")).countJob,
  look: async () => (await import("../filing/look.js")).lookJob,
  cut: async () => (await import("../filing/jobs.js")).cutJob,
};
