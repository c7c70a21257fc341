// The program that each worker process runs: the one list of all jobs.
import { type JobTable, serveJobs } from "./run/serve-jobs.js";

const jobs: JobTable = {
  classify: async () => (await import("./model/classify.js")).classifyJob,
  read: async () => (await import("./model/corpus.js")).readJob,
  fit: async () => (await import("./model/fit.js")).fitJob,
  assemble: async () => (await import("./model/assemble.js")).assembleJob,
  thumbnail: async () => (await import("./study/report/thumbnail.js")).thumbnailJob,
  views: async () => (await import("./study/stackings.js")).viewsJob,
  stack: async () => (await import("./study/stackings.js")).stackJob,
  explain: async () => (await import("./study/explain/explain.js")).explainJob,
  permute: async () => (await import("./study/spatial/compare.js")).permuteJob,
  "spatial-cell": async () => (await import("./study/spatial/table.js")).cellJob,
  samplePage: async () => (await import("./study/resolutions/timing.js")).samplePageJob,
  timePage: async () => (await import("./study/resolutions/timing.js")).timePageJob,
  count: async () => (await import("./filing/jobs.js")).countJob,
  look: async () => (await import("./filing/look.js")).lookJob,
  cut: async () => (await import("./filing/jobs.js")).cutJob,
  transcode: async () => (await import("./filing/transcode.js")).transcodeJob,
  preview: async () => (await import("./server/preview.js")).previewJob,
  likeness: async () => (await import("./server/review/likeness.js")).likenessJob,
};

serveJobs(jobs, async () => {
  await jobs.classify!();
  (await import("./nn/runtime.js")).runtime();
});
