import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import type { ErrorReport } from "../src/errors.js";

/** Calls the service. It throws an `ErrorReport`. Paths are relative, so a proxy may add a prefix. */
export async function call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  const token = sessionStorage.getItem("token");
  const json = body !== undefined && !(body instanceof FormData);
  const response = await fetch(path, {
    method,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(json && { "content-type": "application/json" }),
    },
    body: json ? JSON.stringify(body) : (body as FormData | undefined),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  throw (
    answer?.error ?? {
      code: "UNAVAILABLE",
      message: "the service does not answer",
      retryable: true,
    }
  );
}

export const documentPath = (id: string, rest: string) =>
  `v1/review/documents/${encodeURIComponent(id)}/${rest}`;

export interface Loaded<Value> {
  value?: Value;
  error?: ErrorReport;
}

/** What `load` gives for this key, and never what it gave for another. A null key loads nothing. */
export function useLoaded<Value>(
  key: string | null,
  load: (key: string) => Promise<Value>,
): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value> & { key?: string }>({});
  useEffect(() => {
    if (key === null) return;
    let wanted = true;
    load(key).then(
      (value) => wanted && setLoaded({ key, value }),
      (error) => wanted && setLoaded({ key, error }),
    );
    return () => {
      wanted = false;
    };
  }, [key]);
  return loaded.key === key ? loaded : {};
}

const POLL_EVERY = 1000;

/** Asks again and again while the page is in view. An answer never replaces that of a later request. */
export function usePolled<Value>(path: string) {
  const [polled, setPolled] = useState<Loaded<Value>>({});
  const turns = useRef({ asked: 0, shown: 0, path });
  turns.current.path = path;
  const reload = useCallback(async () => {
    const turn = ++turns.current.asked;
    const answer = await call<Value>("GET", turns.current.path).then(
      (value): Loaded<Value> => ({ value, error: undefined }),
      (error): Loaded<Value> => ({ error }),
    );
    if (turn < turns.current.shown) return;
    turns.current.shown = turn;
    setPolled((earlier) => ({ ...earlier, ...answer }));
  }, []);
  useEffect(() => {
    let wanted = true;
    const poll = async () => {
      if (!wanted) return;
      if (!document.hidden) await reload();
      setTimeout(poll, POLL_EVERY);
    };
    poll();
    return () => {
      wanted = false;
    };
  }, [path, reload]);
  return { ...polled, reload };
}
