import { Search as Magnifier } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { Button } from "./buttons";
import { count } from "./format";
import { Badge, Notice } from "./layout";
import { link } from "./location";
import { messageOf } from "./toasts";

export function Search({ label, value, onChange }: { label: string; value: string; onChange: (value: string) => void }) {
  return (
    <div class="search">
      <Magnifier />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </div>
  );
}

export function Field({
  label,
  help,
  children,
}: {
  label: ComponentChildren;
  help?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the children are the control
    <label class="field">
      <span>{label}</span>
      {children}
      {help && <span class="muted small">{help}</span>}
    </label>
  );
}

interface Choice {
  label: string;
  /** Each is a value, or a value and its title. */
  options: readonly (string | readonly [string, string])[];
  value: string;
  onChange: (value: string) => void;
}

const titled = (options: Choice["options"]) =>
  options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));

export function Select({ label, options, value, onChange }: Choice) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {titled(options).map(([option, title]) => (
        <option key={option} value={option}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** A choice among a few, all in sight. */
export function Segments({ label, options, value, onChange }: Choice) {
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset cannot wrap as a flex row does
    <div class="segments" role="group" aria-label={label}>
      {titled(options).map(([option, title]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </div>
  );
}

export interface Tab {
  id: string;
  title: string;
  count?: number;
  content: ComponentChildren;
}

/** Shows the tab that the URL names, else the first. */
export function Tabs({ tabs }: { tabs: (Tab | false)[] }) {
  const { path, query } = useLocation();
  const offered = tabs.filter((tab) => tab !== false);
  const current = offered.find((tab) => tab.id === query.tab) ?? offered[0];
  return (
    <>
      <nav class="tabs" aria-label="Sections">
        {offered.map((tab) => (
          <a key={tab.id} href={link(path, { ...query, tab: tab.id })} aria-current={tab === current ? "page" : undefined}>
            {tab.title}
            {tab.count ? <Badge>{count(tab.count)}</Badge> : null}
          </a>
        ))}
      </nav>
      <div class="stack" key={current?.id}>
        {current?.content}
      </div>
    </>
  );
}

interface FormProps {
  /** The submit button's text. */
  action: string;
  submit: () => Promise<unknown>;
  onCancel?: () => void;
  children?: ComponentChildren;
}

/** A form that keeps what was typed when its request fails, and says why. */
export function Form({ action, submit, onCancel, children }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState("");
  const send = async (event: Event) => {
    event.preventDefault();
    setBusy(true);
    setFailure("");
    await submit().catch((error) => setFailure(messageOf(error)));
    setBusy(false);
  };
  return (
    <form class="stack" onSubmit={send}>
      {children}
      {failure && <Notice tone="bad">{failure}</Notice>}
      <div class="row">
        <Button submit kind="primary" disabled={busy}>
          {action}
        </Button>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
      </div>
    </form>
  );
}
