import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  preview: async () => (await import("../server/review/looks.js")).previewJob,
  likeness: async () => (await import("../server/review/looks.js")).likenessJob,
};
