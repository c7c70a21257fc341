import type { JobTable } from "../run/serve-jobs.js";

export const jobs: JobTable = {
  samplePage: async () => (await import("../study/resolutions/timing.js")).samplePageJob,
  timePage: async () => (await import("../study/resolutions/timing.js")).timePageJob,
  transcode: async () => (await import("../filing/transcode.js")).transcodeJob,
};
