import { useState } from "preact/hooks";
import { plural } from "../../ui/format";
import { Field } from "../../ui/forms";
import { Badge, Notice } from "../../ui/layout";
import { Pager } from "../../ui/Table";
import type { Line } from "./api";

export const tones = {
  missing: "bad",
  changed: "warn",
  unexpected: "info",
  create: "good",
  change: "warn",
  delete: "bad",
} as const;

const pageSize = 8;

/** Edits or steps, a few at a time. */
export function Lines({ title, lines, none }: { title: string; lines: Line[]; none: string }) {
  const [start, setStart] = useState(0);
  return (
    <div class="stack tight">
      <h3>{title}</h3>
      {lines.length === 0 && <p class="muted">{none}</p>}
      {lines.slice(start, start + pageSize).map((line) => (
        <div key={[line.kind, line.vhost, line.name].join()} class="topology-line">
          <Badge tone={tones[line.action ?? "create"]}>{line.action}</Badge>
          <div>
            <p class="value">
              {line.kind} <strong>{line.name}</strong> {line.kind !== "vhost" && <span class="muted">in {line.vhost}</span>}
            </p>
            {line.detail && <p class="value muted small">{line.detail}</p>}
            {line.confirm && <p class="bad small">{loss(line)}</p>}
          </div>
        </div>
      ))}
      <Pager start={start} size={pageSize} total={lines.length} onChange={setStart} />
    </div>
  );
}

function loss({ action, kind, messages, consumers }: Line): string {
  const some = (n: number | undefined, noun: string) => (n === undefined ? `any ${noun}s` : plural(n, noun));
  const load = kind === "queue" ? `, with ${some(messages, "message")} and ${some(consumers, "consumer")}` : "";
  return `Deletes it${load}${action === "change" ? ", then creates it again" : ""}.`;
}

/** Asks for the name of each object that the steps destroy. It gives the field, and the names that were typed. */
export function useConfirmation(steps: Line[]) {
  const [typed, setTyped] = useState("");
  const needed = steps.flatMap((step) => step.confirm ?? []);
  const field = needed.length > 0 && (
    <>
      <Notice tone="warn">
        What is deleted cannot be brought back. To go on, type {needed.length > 1 ? "these names, one a line" : "its name"}:
        <pre class="topology-names">{needed.join("\n")}</pre>
      </Notice>
      <Field label="Names to confirm">
        <textarea
          required
          rows={Math.min(needed.length, 5)}
          spellcheck={false}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </Field>
    </>
  );
  return { field, confirm: typed.split("\n") };
}

interface TextProps {
  label: string;
  help?: string;
  required?: boolean;
  value: string;
  onChange: (value: string) => void;
}

export function TextField({ label, help, required, value, onChange }: TextProps) {
  return (
    <Field label={label} help={help}>
      <input required={required} value={value} onInput={(event) => onChange(event.currentTarget.value)} />
    </Field>
  );
}
