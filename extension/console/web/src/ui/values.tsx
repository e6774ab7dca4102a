import { useState } from "preact/hooks";
import { count, duration, isRecord, localTime, text } from "./format";

/** A stack trace or a job's output would otherwise fill the screen. */
const shownCharacters = 300;

/** Any JSON value, always as text. */
export function Value({ of }: { of: unknown }) {
  const [whole, setWhole] = useState(false);
  if (of === null || of === undefined) return <span class="value muted">null</span>;
  if (typeof of === "number" && !Number.isInteger(of)) {
    return (
      <span class="value" title={String(of)}>
        {Number(Math.abs(of) < 1 ? of.toPrecision(3) : of.toFixed(3))}
      </span>
    );
  }
  const all = text(of);
  if (whole || all.length <= shownCharacters) return <span class="value">{all}</span>;
  return (
    <span class="value">
      {all.slice(0, shownCharacters)}…{" "}
      <button type="button" class="info" onClick={() => setWhole(true)}>
        show all {count(all.length)} characters
      </button>
    </span>
  );
}

/** A row or an event's properties, as name=value. */
export function Pairs({ of }: { of: unknown }) {
  return (
    <span class="pairs">
      {Object.entries(isRecord(of) ? of : {}).map(([name, value]) => (
        <span key={name}>
          <bdi class="muted">{name}=</bdi>
          <Value of={value} />
        </span>
      ))}
    </span>
  );
}

type Instant = string | number | null | undefined;

/** A time in the browser's zone, without the date if that is today's. */
export function Time({ at, precise }: { at: Instant; precise?: boolean }) {
  if (!at) return <span class="muted">–</span>;
  const local = localTime(at);
  const today = local.slice(0, 10) === localTime(Date.now()).slice(0, 10);
  return <time title={new Date(at).toString()}>{local.slice(today ? 11 : 0, precise ? 23 : 19)}</time>;
}

/** A time as its distance from now. */
export function Ago({ at }: { at: Instant }) {
  if (!at) return <span class="muted">–</span>;
  const seconds = Math.round((Date.now() - new Date(at).getTime()) / 1000);
  const words = seconds === 0 ? "now" : seconds > 0 ? `${duration(seconds)} ago` : `in ${duration(-seconds)}`;
  return <time title={localTime(at)}>{words}</time>;
}
