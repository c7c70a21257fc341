import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  thumbnail: async () => (await import("../study/report/thumbnail.js")).thumbnailJob,
};
