import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

export type Tone = "good" | "warn" | "bad" | "info" | "muted";

interface PageProps {
  title: string;
  parent?: { title: string; href: string };
  badges?: ComponentChildren;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, parent, badges, about, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Reflex`;
  }, [title]);
  return (
    <div class="stack">
      <header class="page-header">
        <div>
          {parent && (
            <p class="small muted">
              <a href={parent.href}>{parent.title}</a> /
            </p>
          )}
          <div class="row">
            <h1>{title}</h1>
            {badges}
          </div>
          {about && <p class="muted value">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

/** Its children reach its edges, as tables want; wrap others in the class "padded". */
export function Card({
  title,
  actions,
  children,
}: {
  title?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>{title}</h2>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

export function Stat({
  label,
  value,
  note,
  tone,
  href,
}: {
  label: string;
  value: string;
  note?: string;
  tone?: Tone;
  href?: string;
}) {
  const Tag = href ? "a" : "div";
  return (
    <Tag class="card stat" href={href}>
      <span class="muted small">{label}</span>
      <strong class={tone}>{value}</strong>
      {note && <span class="muted small">{note}</span>}
    </Tag>
  );
}

export function Badge({ tone = "muted", title, children }: { tone?: Tone; title?: string; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

const icons = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, info: Info, muted: Info };

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  const Icon = icons[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** Says that there is nothing, and what to do next. */
export function Empty({ title, action, children }: { title: string; action?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h3>{title}</h3>
      {children && <div>{children}</div>}
      {action}
    </div>
  );
}

/** Labelled values. Those that are undefined, false or empty are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
