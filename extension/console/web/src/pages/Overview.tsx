import { Plus } from "lucide-preact";
import { get } from "../api/client";
import type { Overview as Summary } from "../api/schema";
import { useSession } from "../app/session";
import { LinkButton } from "../ui/buttons";
import { amount, bytes, count, plural } from "../ui/format";
import { Card, Empty, Notice, Page, Stat } from "../ui/layout";
import { Loaded, live, useQuery } from "../ui/query";
import { Table } from "../ui/Table";
import { briefQueueColumns } from "./actions/Actions";
import { alertColumns } from "./matches/Alerts";
import { matchKey } from "./matches/columns";
import { LiveMatches } from "./matches/LiveMatches";
import { briefPeerColumns } from "./peers/Peers";
import { RateCharts } from "./RateCharts";

/** How many of each kind of trouble are named. */
const few = 5;

function Figures({ summary }: { summary: Summary }) {
  const { counts, stuck } = summary;
  const waiting = stuck.reduce((sum, queue) => sum + (queue.stuck ? queue.waiting : 0), 0);
  const dead = stuck.reduce((sum, queue) => sum + queue.dead_letters, 0);
  const tone = (trouble: number) => (trouble > 0 ? "bad" : "good");
  const paused = counts.paused ? `${count(counts.paused)} paused` : `${bytes(summary.state_bytes)} of state`;
  return (
    <div class="stats">
      <Stat label="Events a second" value={amount(summary.events_per_second)} note={plural(counts.nodes, "node")} href="/nodes" />
      <Stat label="Matches a second" value={amount(summary.matches_per_second)} note="over the last minute" href="/history" />
      <Stat label="Rules" value={count(counts.rules)} note={paused} href="/rules" />
      <Stat
        label="Firing alerts"
        value={count(counts.firing)}
        tone={tone(counts.firing)}
        note="not yet resolved"
        href="/alerts"
      />
      <Stat
        label="Suspected peers"
        value={count(counts.suspected)}
        tone={tone(counts.suspected)}
        note={`of ${count(counts.peers)}`}
        href="/peers"
      />
      <Stat
        label="Stuck actions"
        value={count(waiting)}
        tone={waiting === 0 && dead > 0 ? "warn" : tone(waiting)}
        note={plural(dead, "dead letter")}
        href="/actions"
      />
    </div>
  );
}

function Troubles({ summary: { alerts, suspected, stuck, counts } }: { summary: Summary }) {
  const all = (href: string, total: number) => (
    <a class="small" href={href}>
      {total > few ? `All ${count(total)}` : "Details"}
    </a>
  );
  return (
    <>
      {alerts.length > 0 && (
        <Card title="Firing alerts" actions={all("/alerts", counts.firing)}>
          <Table columns={alertColumns} rows={alerts.slice(0, few)} rowKey={matchKey} empty={null} />
        </Card>
      )}
      {suspected.length + stuck.length > 0 && (
        <div class="columns">
          {suspected.length > 0 && (
            <Card title="Suspected peers" actions={all("/peers", counts.suspected)}>
              <Table columns={briefPeerColumns} rows={suspected.slice(0, few)} empty={null} />
            </Card>
          )}
          {stuck.length > 0 && (
            <Card title="Stuck actions" actions={all("/actions", stuck.length)}>
              <Table columns={briefQueueColumns} rows={stuck.slice(0, few)} empty={null} />
            </Card>
          )}
        </div>
      )}
    </>
  );
}

export function NewRuleButton() {
  return useSession().operator ? (
    <LinkButton kind="primary" icon={Plus} href="/new-rule">
      New rule
    </LinkButton>
  ) : null;
}

export function NoRules() {
  return (
    <Empty title="There are no rules yet" action={<NewRuleButton />}>
      A rule finds windows, sequences and absences in events, and acts on them. Operators write them here, or list files under{" "}
      <code>processors::cep::rules</code>.
    </Empty>
  );
}

export function Overview() {
  const hasProcessor = useSession().processors.length > 0;
  const query = useQuery((signal) => get("/overview", {}, signal), [], live);
  return (
    <Page title="Overview">
      <Loaded query={query}>
        {(summary) => (
          <>
            {summary.problems.map((problem) => (
              <Notice key={problem} tone="warn">
                {problem}
              </Notice>
            ))}
            {hasProcessor ? (
              <>
                <Figures summary={summary} />
                <RateCharts trend={summary.trend} />
                <Troubles summary={summary} />
                {summary.counts.rules === 0 ? (
                  <Card>
                    <NoRules />
                  </Card>
                ) : (
                  <LiveMatches />
                )}
              </>
            ) : (
              <Card>
                <Empty title="This collector runs no rules">
                  Add the <code>cep</code> processor to a logs pipeline to run some. Its probes are under{" "}
                  <a href="/nodes">Nodes</a>.
                </Empty>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
