import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Event, Explanation } from "../../api/schema";
import { palette } from "../../ui/Chart";
import { duration, localTime, plural } from "../../ui/format";
import { Badge, Facts } from "../../ui/layout";
import { Pairs, Time, Value } from "../../ui/values";
import "./timeline.css";

const firstShown = 25;
const alarm = "var(--bad)";

function Step({ at, fired, color, children }: { at: string; fired: number; color: string; children: ComponentChildren }) {
  const before = (fired - Date.parse(at)) / 1000;
  return (
    <li>
      <div class="when">
        <Time at={at} precise />
        {before !== 0 && (
          <span class="muted small">
            {duration(Math.abs(before))} {before > 0 ? "before" : "after"}
          </span>
        )}
      </div>
      <span class="dot" style={{ color }} />
      <div class="stack tight">{children}</div>
    </li>
  );
}

function EventDetails({ event: { type, completes, ran_at, properties, record } }: { event: Event }) {
  return (
    <>
      <div class="row">
        <strong>{type}</strong>
        {completes && <Badge tone="info">completed the match</Badge>}
        {ran_at && (
          <Badge tone="warn">
            late: ran at <Time at={ran_at} />
          </Badge>
        )}
      </div>
      <Pairs of={properties} />
      {record && (
        <details>
          <summary class="muted small">The whole record</summary>
          <Facts
            of={{
              Body: record.body != null && <Value of={record.body} />,
              Attributes: <Pairs of={record.attributes} />,
              Resource: <Pairs of={record.resource} />,
            }}
          />
        </details>
      )}
    </>
  );
}

/** The events to scale, a lane for each type, and then one by one. */
export function Timeline({ explanation: { match, events, wait } }: { explanation: Explanation }) {
  const [all, setAll] = useState(false);
  const fired = Date.parse(match.time);
  const times = [fired, ...events.map((event) => Date.parse(event.time)), ...(wait ? [Date.parse(wait.from)] : [])];
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const percent = (time: string) => (end === start ? 100 : (100 * (Date.parse(time) - start)) / (end - start));
  const types = [...new Set(events.map((event) => event.type))];
  const colorOf = (type: string) => palette[types.indexOf(type) % palette.length] ?? alarm;
  const dot = (time: string, color: string) => (
    <span class="dot" title={localTime(time)} style={{ left: `${percent(time)}%`, color }} />
  );
  const hidden = all ? 0 : Math.max(0, events.length - firstShown);

  return (
    <>
      {end > start && (
        <div class="lanes" aria-hidden="true">
          {types.map((type) => (
            <div key={type}>
              <span>{type}</span>
              <div class="lane">
                {events.filter((event) => event.type === type).map((event) => dot(event.time, colorOf(type)))}
              </div>
            </div>
          ))}
          <div>
            <span>{wait ? "wait, then match" : "match"}</span>
            <div class="lane">
              {wait && (
                <span
                  class="wait"
                  style={{ left: `${percent(wait.from)}%`, right: `${Math.max(0, 100 - percent(wait.until))}%` }}
                />
              )}
              {dot(match.time, alarm)}
            </div>
          </div>
          <div>
            <span />
            <p class="row ends muted small">
              <Time at={start} />
              <span>{duration((end - start) / 1000)}</span>
              <Time at={end} />
            </p>
          </div>
        </div>
      )}
      {hidden > 0 && (
        <p class="toolbar">
          <button type="button" class="info" onClick={() => setAll(true)}>
            Show {plural(hidden, "earlier event")}
          </button>
        </p>
      )}
      <ol class="steps">
        {events.slice(hidden).map((event, index) => (
          <Step key={hidden + index} at={event.time} fired={fired} color={colorOf(event.type)}>
            <EventDetails event={event} />
          </Step>
        ))}
        {wait && (
          <Step at={wait.until} fired={fired} color="var(--warn)">
            <p>
              <strong>Waited {duration((Date.parse(wait.until) - Date.parse(wait.from)) / 1000)}</strong>
              {wait.text && ": "}
              <Value of={wait.text} />
            </p>
          </Step>
        )}
        <Step at={match.time} fired={fired} color={alarm}>
          <strong>
            {match.rule} {match.state === "resolved" ? "resolved" : "fired"}
          </strong>
        </Step>
      </ol>
    </>
  );
}
