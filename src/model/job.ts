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
}

/** Runs jobs somewhere else. A job that crashes or hangs fails alone, with a `PagesortError`. */
export interface Executor {
  /** How many jobs run at once. */
  width: number;
  run<Input, Output>(job: Job<Input, Output>, input: Input, options: RunOptions): Promise<Output>;
  /** Fails the jobs in hand, and waits until every worker has gone. */
  close(): Promise<void>;
}

/**
 * Applies `work` to items as they come, `width` at a time, and yields each result as soon as it can:
 * in the items' order unless `unordered`. A slow item holds back no more than `ahead` results.
 */
export async function* inParallel<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
  { width, unordered = false }: { width: number; unordered?: boolean },
): AsyncGenerator<Result> {
  const ahead = 256 * width;
  const settled = new Map<number, Promise<Result>>();
  const waiters: (() => void)[] = [];
  const change = () => new Promise<void>((resolve) => waiters.push(resolve));
  const wake = () => {
    for (const waiter of waiters.splice(0)) waiter();
  };
  let [started, finished, yielded, fed, stopped] = [0, 0, 0, false, false];

  const feeding = (async () => {
    for await (const item of items) {
      while (!stopped && (started - finished >= width || started - yielded >= ahead))
        await change();
      if (stopped) return;
      const index = started++;
      const result = work(item);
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
    stopped = true;
    wake();
  }
}

/** Runs `work` on every item, keeping the executor busy, and counts them off as `task`. */
export async function runAll<Item, Result>(
  task: string,
  items: Item[],
  work: (item: Item) => Promise<Result>,
  { width }: Executor,
  { onProgress }: Watching,
): Promise<Result[]> {
  const results = new Array<Result>(items.length);
  const place = async ([index, item]: [number, Item]) => {
    results[index] = await work(item);
  };
  let done = 0;
  onProgress?.({ task, done, total: items.length });
  for await (const _ of inParallel(items.entries(), place, { width: width + 1, unordered: true })) {
    onProgress?.({ task, done: ++done, total: items.length });
  }
  return results;
}
