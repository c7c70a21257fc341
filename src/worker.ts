// The program that each worker process runs: the one list of all jobs.
import { jobs as filing } from "./jobs/filing.js";
import { jobs as networks } from "./jobs/networks.js";
import { jobs as server } from "./jobs/server.js";
import { jobs as spatial } from "./jobs/spatial.js";
import { jobs as study } from "./jobs/study.js";
import { jobs as wavelet } from "./jobs/wavelet.js";
import { serveJobs } from "./run/serve-jobs.js";

serveJobs({
  ...filing,
  ...study,
  ...spatial,
  ...wavelet,
  ...server,
  ...networks,
  classify: async () => (await import("./model/classify.js")).classifyJob,
  read: async () => (await import("./model/corpus.js")).readJob,
  fit: async () => (await import("./model/fit.js")).fitJob,
});
