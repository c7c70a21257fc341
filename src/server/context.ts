import type { PagesortError } from "../errors.js";
import type { Filer } from "../filing/judge.js";
import type { CutOptions } from "../filing/split.js";
import type { Result } from "../model/classify.js";
import type { Engine } from "../model/sorter.js";
import type { Queue } from "./queue.js";
import type { receiving } from "./uploads.js";

/** What the routes share. */
export interface Context {
  /** Its model is replaced while it runs. It has none until a heap's first one is trained. */
  swappable: Filer;
  /** The model in use now, which a request keeps to its end. Throws while there is none. */
  engine(): Engine;
  /** The operator's options, which a request may change for itself. */
  defaults: CutOptions;
  queue: Queue;
  /** The hooks of a route that takes uploads. */
  upload: ReturnType<typeof receiving>;
  /** Counts a document for the metrics. */
  count(result: Result): void;
  onFault(error: PagesortError): void;
}
