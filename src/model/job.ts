import { PagesortError } from "../errors.js";

/** How far a long task has come. */
export interface Progress {
  /** What is being done, such as "reading" or "downloading model.safetensors". */
  task: string;
  done: number;
  /** Null while it is not known. */
  total: number | null;
}

/** What every long call takes. */
export interface Watching {
  onProgress?: (progress: Progress) => void;
  /** Stops the work; the call then fails with the code `ABORTED`. */
  signal?: AbortSignal;
}

export const stopped = () => new PagesortError("ABORTED", "the work was stopped");

/** What a running job may ask of whoever runs it. */
export interface JobContext {
  report(progress: Progress): void;
  /** Starts the time limit for one page afresh. Until this is called, a job has no time limit. */
  startPage(): void;
  /** The bytes that came with the job. They are sent only when asked for. */
  attachment(): Promise<Uint8Array>;
}

/** Work for another process, so its input and output are plain data. `src/worker.ts` lists all jobs. */
export interface Job<Input = never, Output = unknown> {
  name: string;
  run(input: Input, context: JobContext): Promise<Output>;
}

export interface RunOptions extends Watching {
  /** What the job works on, to name in an error if it crashes or hangs. */
  subject: string;
  attachment?: Uint8Array;
  /** Seconds that one page may take, in place of the executor's own limit. */
  timeout?: number;
}

/** Runs jobs somewhere else. A job that crashes or hangs fails alone, with a `PagesortError`. */
export interface Executor {
  /** How many jobs it takes to keep the workers busy. A queue's changes as workers come and go. */
  readonly width: number;
  run<Input, Output>(job: Job<Input, Output>, input: Input, options: RunOptions): Promise<Output>;
  /** Starts a worker now, to load its code while the caller loads a model. */
  warm?(): void;
  /** Fails the jobs in hand, and waits until every worker has gone. */
  close(): Promise<void>;
}

/**
 * Applies `work` to items as they come, `width` at a time, and yields each result as soon as it can:
 * in the items' order unless `unordered`. A slow item holds back no more than 256 results a
 * lane. A `width` that changes is given as a function.
 */
export async function* inParallel<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
  { width, unordered = false }: { width: number | (() => number); unordered?: boolean },
): AsyncGenerator<Result> {
  const settled = new Map<number, Promise<Result>>();
  const waiters: (() => void)[] = [];
  const change = () => new Promise<void>((resolve) => waiters.push(resolve));
  const wake = () => {
    for (const waiter of waiters.splice(0)) waiter();
  };
  let [started, finished, yielded, fed, left] = [0, 0, 0, false, false];
  const full = () => {
    const lanes = typeof width === "number" ? width : width();
    return started - finished >= lanes || started - yielded >= 256 * lanes;
  };

  const feeding = (async () => {
    for await (const item of items) {
      while (!left && full()) await change();
      if (left) return;
      const result = work(item);
      const index = started++;
      const settle = () => {
        settled.set(unordered ? finished : index, result);
        finished++;
        wake();
      };
      result.then(settle, settle);
    }
  })();
  const endOfItems = () => {
    fed = true;
    wake();
  };
  feeding.then(endOfItems, endOfItems);

  try {
    while (!fed || yielded < started) {
      const result = settled.get(yielded);
      if (result) {
        settled.delete(yielded++);
        wake();
        yield await result;
      } else await change();
    }
    await feeding;
  } finally {
    left = true;
    wake();
  }
}

/** Runs `work` on every item, keeping the executor busy, and counts them off as `task`. */
export async function runAll<Item, Result>(
  task: string,
  items: Item[],
  work: (item: Item) => Promise<Result>,
  executor: Executor,
  { onProgress }: Watching,
): Promise<Result[]> {
  const results = new Array<Result>(items.length);
  const place = async ([index, item]: [number, Item]) => {
    results[index] = await work(item);
  };
  let done = 0;
  onProgress?.({ task, done, total: items.length });
  const width = () => executor.width + 1;
  for await (const _ of inParallel(items.entries(), place, { width, unordered: true })) {
    onProgress?.({ task, done: ++done, total: items.length });
  }
  return results;
}
