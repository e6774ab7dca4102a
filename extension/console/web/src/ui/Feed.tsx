import { Pause, Play } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { parseExactly } from "../api/client";
import { Button } from "./buttons";
import { count } from "./format";
import { Badge, Card } from "./layout";
import { live } from "./query";

const kept = 100;

type Stream<T> = { items?: T[]; dropped: number; connected: boolean };

/** The latest items of a stream, newest first. A hidden tab hangs up, since a browser has only six connections to a host. */
function useStream<T>(url: string, replays: boolean): Stream<T> {
  const [stream, setStream] = useState<Stream<T>>({ dropped: 0, connected: true });
  useEffect(() => {
    let source: EventSource | undefined;
    let timer: number | undefined;
    const hangUp = () => {
      source?.close();
      clearTimeout(timer);
    };
    const connect = () => {
      hangUp();
      if (document.hidden) return;
      let fresh = replays;
      source = new EventSource(url);
      source.onmessage = ({ data }) => {
        const news: { items: T[]; dropped: number } = parseExactly(data);
        const afresh = fresh;
        fresh = false;
        setStream((old) => ({
          items: [...news.items.toReversed(), ...(afresh ? [] : (old.items ?? []))].slice(0, kept),
          dropped: afresh ? 0 : old.dropped + news.dropped,
          connected: true,
        }));
      };
      source.onerror = () => {
        hangUp();
        setStream((old) => ({ ...old, connected: false }));
        timer = setTimeout(connect, live);
      };
    };
    setStream({ dropped: 0, connected: true });
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      hangUp();
      document.removeEventListener("visibilitychange", connect);
    };
  }, [url]);
  return stream;
}

interface Props<T> {
  title: string;
  url: string;
  /** The stream begins with the latest items, each time that it is opened. */
  replays?: boolean;
  actions?: ComponentChildren;
  children: (items: T[]) => ComponentChildren;
}

/** A card of live items. It holds still while the pointer moves in it, so that a link does not run away. */
export function Feed<T>({ title, url, replays = false, actions, children }: Props<T>) {
  const { items, dropped, connected } = useStream<T>(url, replays);
  const [paused, setPaused] = useState(false);
  const [pointed, setPointed] = useState(false);
  const rest = useRef<number>();
  const point = () => {
    setPointed(true);
    clearTimeout(rest.current);
    rest.current = setTimeout(() => setPointed(false), live);
  };
  const shown = useRef(items);
  const held = paused || (pointed && Boolean(shown.current?.length));
  if (!held || !items) shown.current = items;
  return (
    <Card
      title={title}
      actions={
        <>
          {dropped > 0 && <span class="muted small">{count(dropped)} came too fast to show</span>}
          <Badge tone={!connected ? "warn" : held ? "muted" : "good"}>
            {!connected ? "reconnecting" : held ? "held" : "live"}
          </Badge>
          {actions}
          <Button
            kind="quiet"
            icon={paused ? Play : Pause}
            label={paused ? "Follow the stream" : "Hold the stream"}
            onClick={() => setPaused(!paused)}
          />
        </>
      }
    >
      <div onPointerMove={point} onPointerLeave={() => setPointed(false)}>
        {shown.current ? children(shown.current) : <p class="loading">Loading…</p>}
      </div>
    </Card>
  );
}
