import { Copy, Download, Pause, Pencil, Play, Trash2 } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { get, send, urlOf } from "../../api/client";
import type { RuleDetail } from "../../api/schema";
import { useSession } from "../../app/session";
import { Code } from "../../editor/Code";
import { LinkButton, RequestButton } from "../../ui/buttons";
import { amount, bytes, count, localTime, plural } from "../../ui/format";
import { Tabs } from "../../ui/forms";
import { Card, Facts, Page, Stat } from "../../ui/layout";
import { link } from "../../ui/location";
import { Loaded, live, useQuery } from "../../ui/query";
import { Links, rulePath, schemaPath } from "../links";
import { AlertList } from "../matches/Alerts";
import { LiveMatches } from "../matches/LiveMatches";
import { RateCharts } from "../RateCharts";
import { Columns, Faults } from "./Faults";
import { RuleStatus } from "./Rules";
import { Versions } from "./Versions";
import { Waiting } from "./Waiting";

function Controls({ rule, onChange }: { rule: RuleDetail; onChange: () => void }) {
  const { operator } = useSession();
  const { route } = useLocation();
  const { name, stored_as: stored, status } = rule;
  const download = stored && (
    <LinkButton download icon={Download} href={urlOf("/rules.epl", { name: [stored] })}>
      Export
    </LinkButton>
  );
  if (!operator) return <>{download}</>;
  const change = (verb: "pause" | "resume") => () => send("post", `/rules/{name}/${verb}`, { name }).then(onChange);
  return (
    <>
      {status === "paused" && (
        <RequestButton icon={Play} run={change("resume")} done={`${name} is running.`}>
          Resume
        </RequestButton>
      )}
      {status === "running" && rule.plan && (
        <RequestButton
          icon={Pause}
          run={change("pause")}
          done={`${name} is paused.`}
          confirm={`Pausing ${name} makes it forget what it holds, and resolves its alerts.`}
        >
          Pause
        </RequestButton>
      )}
      {download}
      <LinkButton icon={Copy} href={link("/new-rule", { text: rule.text.replace(/@Name\s*\([^)]*\)\s*/i, "") })}>
        Copy
      </LinkButton>
      {stored && (
        <>
          <RequestButton
            kind="danger"
            icon={Trash2}
            run={() => send("delete", "/rules/{name}", { name: stored, if_version: rule.version }).then(() => route("/rules"))}
            done={`${stored} is deleted.`}
            confirm={`Deleting ${stored} stops every statement in its text. Its versions are kept.`}
          >
            Delete
          </RequestButton>
          <LinkButton kind="primary" icon={Pencil} href={`${rulePath(stored)}/edit`}>
            Edit
          </LinkButton>
        </>
      )}
    </>
  );
}

function Plan({ rule }: { rule: RuleDetail }) {
  const facts = {
    Reads: rule.reads.length > 0 && <Links names={rule.reads} path={schemaPath} />,
    Columns: rule.columns.length > 0 && <Columns of={rule.columns} />,
  };
  return (
    <Card>
      <div class="padded stack">
        <Facts of={facts} />
        <pre class="plan">{rule.plan}</pre>
      </div>
    </Card>
  );
}

function Details({ rule }: { rule: RuleDetail }) {
  const { name, status, stored_as: stored } = rule;
  const runs = status === "running" && rule.plan !== "";
  return (
    <>
      <Faults of={rule.diagnostics} />
      <Card>
        <Code text={rule.text} />
      </Card>
      {runs && (
        <div class="stats">
          <Stat label="Events a second" value={amount(rule.events_per_second)} note={`${count(rule.events)} in all`} />
          <Stat label="Matches a second" value={amount(rule.matches_per_second)} note={`${count(rule.matches)} in all`} />
          <Stat
            label="Late events"
            value={count(rule.late)}
            tone={rule.late ? "warn" : undefined}
            note="came after the clock had passed"
          />
          <Stat
            label="State"
            value={bytes(rule.state_bytes)}
            tone={rule.shed ? "warn" : undefined}
            note={rule.shed ? `${plural(rule.shed, "item")} shed at its limit` : "nothing shed"}
          />
        </div>
      )}
      <Tabs
        tabs={[
          rule.emits && { id: "matches", title: "Matches", content: <LiveMatches rule={name} /> },
          runs && rule.alert && { id: "firing", title: "Firing", count: rule.firing, content: <AlertList rule={name} /> },
          runs && { id: "waiting", title: "Waiting", content: <Waiting name={name} /> },
          runs && { id: "rates", title: "Rates", content: <RateCharts trend={rule.trend} /> },
          rule.plan !== "" && { id: "plan", title: "Plan", content: <Plan rule={rule} /> },
          stored !== undefined && {
            id: "versions",
            title: "Versions",
            content: <Versions kind="rules" name={stored} current={rule.version} />,
          },
        ]}
      />
    </>
  );
}

function origin({ file, line, version, changed_by, changed_at }: RuleDetail) {
  return file
    ? `From ${file}, line ${line}. Change it there.`
    : `Version ${version}, saved by ${changed_by} at ${localTime(changed_at ?? 0).slice(0, 16)}`;
}

export function Rule() {
  const { name = "" } = useRoute().params;
  const query = useQuery((signal) => get("/rules/{name}", { name }, signal), [name], live);
  const rule = query.data;
  return (
    <Page
      title={name}
      parent={{ title: "Rules", href: "/rules" }}
      about={rule && origin(rule)}
      badges={rule && <RuleStatus rule={rule} />}
      actions={rule && <Controls rule={rule} onChange={query.reload} />}
    >
      <Loaded query={query}>{(loaded) => <Details rule={loaded} />}</Loaded>
      {!rule && query.error !== undefined && <Versions kind="rules" name={name} />}
    </Page>
  );
}
