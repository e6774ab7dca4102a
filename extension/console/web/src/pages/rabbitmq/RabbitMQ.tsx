import { Plus, RefreshCw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useSession } from "../../app/session";
import { Button, RequestButton } from "../../ui/buttons";
import { count, plural } from "../../ui/format";
import { Select, Tabs } from "../../ui/forms";
import { Badge, Card, Empty, Notice, Page, Stat, type Tone } from "../../ui/layout";
import { link, useParameter, useSetParameters } from "../../ui/location";
import { Loaded, live, useQuery } from "../../ui/query";
import { Ago } from "../../ui/values";
import { Audit } from "./Audit";
import { type Governed, isTopology, type Overview, receiver } from "./api";
import { Differences } from "./Differences";
import { NewRequest } from "./NewRequest";
import { Requests } from "./Requests";
import { Routing } from "./Routing";
import "./topology.css";

const statuses: Record<Overview["status"], [Tone, string]> = {
  unchecked: ["muted", "not checked yet"],
  in_sync: ["good", "as recorded"],
  drift: ["bad", "drifted"],
  no_record: ["warn", "no record"],
  unreadable: ["bad", "unreadable"],
};

export function RabbitMQ() {
  const probes = useSession().probes.filter(isTopology);
  const [node] = useParameter("node", "local");
  const [probe] = useParameter("probe", probes[0] ?? "rabbitmq_topology");
  const [name] = useParameter("cluster");
  const setParameters = useSetParameters();
  const { id, clusters, call } = receiver(node, probe);
  const query = useQuery(clusters, id, live);
  const [tab] = useParameter("tab");
  useEffect(query.reload, [tab]); // a tab's data is fresh, and the heading must not contradict it
  const overview = query.data?.find(({ cluster }) => cluster === name) ?? query.data?.[0];
  if (!query.data || !overview) {
    return (
      <Page title="RabbitMQ">
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  }

  const anew = { vhost: undefined, request: undefined, filter: undefined };
  const choices = (
    <>
      {probes.length > 1 && (
        <Select
          label="Receiver"
          options={probes}
          value={probe}
          onChange={(to) => setParameters({ ...anew, probe: to, cluster: undefined })}
        />
      )}
      {query.data.length > 1 && (
        <Select
          label="Cluster"
          options={query.data.map(({ cluster, status }) => [cluster, `${cluster} (${statuses[status][1]})`] as const)}
          value={overview.cluster}
          onChange={(to) => setParameters({ ...anew, cluster: to })}
        />
      )}
      {query.error !== undefined && <Badge tone="warn">out of date</Badge>}
    </>
  );
  return (
    <Cluster key={[...id, overview.cluster].join()} governed={{ ...overview, call, refresh: query.reload }} choices={choices} />
  );
}

function Cluster({ governed: given, choices }: { governed: Governed; choices: ComponentChildren }) {
  const { operator } = useSession();
  const [asking, setAsking] = useState(false);
  const { cluster, status, call } = given;
  const requests = useQuery((signal) => call("requests", { cluster }, signal), [], live);
  const refresh = () => {
    given.refresh();
    requests.reload();
  };
  const governed = { ...given, refresh };
  const pending = requests.data?.filter(({ state }) => state === "pending").length ?? 0;
  const [tone, standing] = statuses[status];
  const tab = (id: string) => link(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), tab: id });
  const compared = status === "in_sync" || status === "drift";

  return (
    <Page
      title="RabbitMQ"
      badges={<Badge tone={tone}>{standing}</Badge>}
      about={
        <>
          Cluster {cluster}
          {given.checked && (
            <>
              , checked <Ago at={given.checked} />
            </>
          )}
        </>
      }
      actions={
        <>
          {choices}
          <RequestButton icon={RefreshCw} run={() => call("diff", { cluster }).then(refresh)}>
            Check now
          </RequestButton>
          {operator && (
            <Button kind="primary" icon={Plus} onClick={() => setAsking(true)}>
              New request
            </Button>
          )}
        </>
      }
    >
      {given.error && <Notice tone="bad">{given.error}</Notice>}
      {status === "no_record" ? (
        <Card>
          <Empty
            title="This cluster has no record yet"
            action={
              operator && (
                <RequestButton kind="primary" run={() => call("adopt", { cluster }).then(refresh)} done="The broker is adopted">
                  Adopt the broker
                </RequestButton>
              )
            }
          >
            Adopt the broker to record the queues, exchanges and bindings that it has now, or load a definitions file with{" "}
            <code>reflex topology import</code>.
          </Empty>
        </Card>
      ) : (
        <div class="stats">
          <Stat label="Pending requests" value={count(pending)} tone={pending ? "warn" : undefined} href={tab("requests")} />
          <Stat
            label="Differences"
            value={compared ? count(given.drift) : "unknown"}
            tone={given.drift ? "bad" : undefined}
            href={tab("differences")}
          />
          <Stat
            label="Recorded queues"
            value={count(given.queues)}
            note={`in ${plural(given.vhosts.length, "vhost")}`}
            href={tab("routing")}
          />
          <Stat
            label="Recorded exchanges"
            value={count(given.exchanges)}
            note={plural(given.bindings, "binding")}
            href={tab("routing")}
          />
        </div>
      )}
      <Tabs
        tabs={[
          { id: "requests", title: "Requests", count: pending, content: <Requests governed={governed} query={requests} /> },
          { id: "differences", title: "Differences", count: given.drift, content: <Differences governed={governed} /> },
          { id: "routing", title: "Routing", content: <Routing governed={governed} /> },
          { id: "audit", title: "Audit trail", content: <Audit governed={governed} /> },
        ]}
      />
      {asking && <NewRequest governed={governed} onClose={() => setAsking(false)} />}
    </Page>
  );
}
