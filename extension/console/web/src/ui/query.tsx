import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Notice } from "./layout";
import { messageOf } from "./toasts";

export interface Query<T> {
  data?: T;
  error?: unknown;
  reload: () => void;
}

/** How often a page that shows the present asks again, in milliseconds. */
export const live = 3000;

/**
 * Loads data, and again whenever `key` changes. With `every`, it also asks again that long after each answer, while the
 * tab is in sight, so a slow collector never has requests pile up. Data outlives a failed refresh, but not its key.
 */
export function useQuery<T>(load: (signal: AbortSignal) => Promise<T>, key: readonly unknown[], every?: number): Query<T> {
  const id = JSON.stringify(key);
  const [state, setState] = useState<{ id: string; data?: T; error?: unknown }>({ id });
  const [round, setRound] = useState(0);
  const latest = useRef(load);
  latest.current = load;

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    const ask = async () => {
      try {
        const data = await latest.current(signal);
        if (!signal.aborted) setState({ id, data });
      } catch (error) {
        if (!signal.aborted) setState((old) => ({ id, data: old.id === id ? old.data : undefined, error }));
      }
      if (every && !signal.aborted) timer = setTimeout(askWhenVisible, every);
    };
    const askWhenVisible = () =>
      document.hidden ? document.addEventListener("visibilitychange", ask, { once: true, signal }) : ask();
    ask();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [id, round, every]);

  return { ...(state.id === id && state), reload: () => setRound((n) => n + 1) };
}

/** Draws a query's data, or that it is on its way, or why it failed. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = query;
  return (
    <>
      {error !== undefined && (
        <Notice tone={data === undefined ? "bad" : "warn"}>
          {data !== undefined && "This may be out of date: "}
          {messageOf(error)}{" "}
          <button type="button" class="info" onClick={query.reload}>
            Try again
          </button>
        </Notice>
      )}
      {data !== undefined ? children(data) : error === undefined && <p class="loading">Loading…</p>}
    </>
  );
}

/** The value, once it has stopped changing. */
export function useSettled<T>(value: T, milliseconds = 250): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
