// The program that each worker process runs: the one list of all jobs.
import { serveJobs } from "./run/serve-jobs.js";

serveJobs({
  classify: async () => (await import("./model/classify.js")).classifyJob,
  read: async () => (await import("./model/corpus.js")).readJob,
  fit: async () => (await import("./model/fit.js")).fitJob,
});
