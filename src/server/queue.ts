import { PagesortError } from "../errors.js";

/** One request's place in the queue. */
export interface Place {
  /** Counts bytes as they arrive. Throws if the service holds too many. */
  hold(bytes: number): void;
  /** Runs `work` in its turn, unless the client has gone by then. */
  run<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Hands over the bytes held, to be given back by calling the result. */
  keep(): () => void;
  /** The client has been answered, or has gone. Work that has started still holds the place. */
  leave(): void;
}

export interface Queue {
  /** Throws if the queue is full or closed. */
  enter(): Place;
  /** Refuses all further work. */
  close(): void;
  readonly closed: boolean;
  readonly length: number;
  /** The requests whose client is still there. */
  readonly awaited: number;
}

export const busy = (what: string) =>
  new PagesortError("BUSY", `the service has too ${what} in hand`);

/**
 * Bounds the requests and bytes in hand. Requests wait here rather than in the executor, so that one
 * whose client gives up costs nothing, and ends no worker.
 */
export function boundedQueue(limits: { places(): number; width(): number; bytes: number }): Queue {
  const waiting = new Set<() => void>();
  let [length, awaited, running, bytes, closed] = [0, 0, 0, 0, false];
  const advance = () => {
    for (const start of waiting) {
      if (running >= limits.width()) return;
      waiting.delete(start);
      start();
    }
  };

  function enter(): Place {
    if (closed) {
      throw new PagesortError("UNAVAILABLE", "the service is stopping", { remedy: "try again" });
    }
    if (length >= limits.places()) throw busy("many requests");
    length++;
    awaited++;
    let [held, users, left] = [0, 1, false];
    let giveUp = () => {};
    const release = () => {
      if (--users > 0) return;
      length--;
      bytes -= held;
    };
    const gone = () => new PagesortError("ABORTED", "the client has gone");
    return {
      hold(more) {
        if (left) throw gone();
        if (bytes + more > limits.bytes) throw busy("many bytes");
        held += more;
        bytes += more;
      },
      run: (work) =>
        new Promise((resolve, reject) => {
          if (left) throw gone();
          const start = async () => {
            running++;
            users++;
            await Promise.resolve().then(work).then(resolve, reject);
            running--;
            release();
            advance();
          };
          giveUp = () => waiting.delete(start) && reject(gone());
          waiting.add(start);
          advance();
        }),
      keep() {
        const kept = held;
        if (left) throw gone();
        held = 0;
        return () => {
          bytes -= kept;
        };
      },
      leave() {
        left = true;
        awaited--;
        giveUp();
        release();
      },
    };
  }

  return {
    enter,
    close() {
      closed = true;
    },
    get closed() {
      return closed;
    },
    get length() {
      return length;
    },
    get awaited() {
      return awaited;
    },
  };
}
