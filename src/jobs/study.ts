import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  thumbnail: async () => (await import("../study/report/thumbnail.js")).thumbnailJob,
  views: async () => (await import("../study/stackings.js")).viewsJob,
  stack: async () => (await import("../study/stackings.js")).stackJob,
};
