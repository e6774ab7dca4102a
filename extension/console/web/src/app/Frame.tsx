import { LogOut, Moon, Sun, SunMoon } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { exec, Route, Router, useLocation } from "preact-iso/router";
import { processor } from "../api/client";
import { Button, RequestButton } from "../ui/buttons";
import { Select } from "../ui/forms";
import { Card, Empty, Page } from "../ui/layout";
import { link, useSetParameters } from "../ui/location";
import { details, sections } from "./routes";
import { logOut, useSession } from "./session";
import { applyTheme, savedTheme, themes } from "./theme";

function ThemeButton() {
  const [theme, setTheme] = useState(savedTheme);
  const next = themes[(themes.indexOf(theme) + 1) % themes.length] ?? "system";
  const change = () => {
    applyTheme(next);
    setTheme(next);
  };
  return (
    <Button kind="quiet" icon={{ system: SunMoon, light: Sun, dark: Moon }[theme]} label={`Theme: ${theme}`} onClick={change} />
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <Card>
        <Empty title="The console has no such page">
          <a href="/">Go to the overview</a>
        </Empty>
      </Card>
    </Page>
  );
}

function focusSearch(event: KeyboardEvent) {
  const typing = event
    .composedPath()
    .some((node) => node instanceof HTMLElement && node.matches("input, textarea, select, dialog, .editor"));
  const search = document.querySelector<HTMLElement>("input[type=search]");
  if (event.key === "/" && !typing && search) {
    event.preventDefault();
    search.focus();
  }
}

export function Frame() {
  const session = useSession();
  const { path, query } = useLocation();
  const setParameters = useSetParameters();
  const section = details.find((detail) => exec(path, detail.path))?.under ?? path;
  const main = useRef<HTMLElement>(null);
  useEffect(() => addEventListener("keydown", focusSearch), []);
  // Every address says which processor it is about, so that it can be shared.
  useEffect(() => {
    if (processor && query.processor !== processor) setParameters({ processor });
  });

  return (
    <div class="frame">
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <aside class="sidebar">
        <a class="brand" href="/">
          <img src="/icon.svg" alt="" width={26} height={26} />
          Reflex
        </a>
        {session.processors.length > 1 && (
          <Select
            label="Processor"
            options={session.processors}
            value={processor || (session.processors[0] ?? "")}
            onChange={(id) => location.assign(link("/", { processor: id }))}
          />
        )}
        <nav aria-label="Pages">
          {sections
            .filter(({ shown }) => shown?.(session) ?? true)
            .map(({ path: href, title, icon: Icon }) => (
              <a key={href} href={href} aria-current={href === section ? "page" : undefined}>
                <Icon />
                {title}
              </a>
            ))}
        </nav>
        <div class="account">
          <p class="small muted">
            {session.name}
            {!session.operator && " (viewer)"} on {session.node}
          </p>
          <ThemeButton />
          <RequestButton kind="quiet" icon={LogOut} label="Log out" run={logOut} />
        </div>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Router onRouteChange={() => main.current?.focus({ preventScroll: true })}>
          {[...sections, ...details].map(({ path, component }) => (
            <Route key={path} path={path} component={component} />
          ))}
          <Route default component={NotFound} />
        </Router>
      </main>
    </div>
  );
}
