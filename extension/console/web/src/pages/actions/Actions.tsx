import { get } from "../../api/client";
import type { Queue } from "../../api/schema";
import { count, duration } from "../../ui/format";
import { Tabs } from "../../ui/forms";
import { Badge, Card, Empty, Page } from "../../ui/layout";
import { link } from "../../ui/location";
import { Loaded, live, useQuery } from "../../ui/query";
import { type Column, figure, Table } from "../../ui/Table";
import { Audit } from "./Audit";
import { DeadLetters } from "./DeadLetters";

function QueueState({ queue }: { queue: Queue }) {
  if (queue.stuck) return <Badge tone="bad">stuck</Badge>;
  if (queue.waiting) return <Badge tone="info">sending</Badge>;
  return queue.dead_letters ? <Badge tone="warn">gave some up</Badge> : <Badge tone="good">idle</Badge>;
}

export const briefQueueColumns: Column<Queue>[] = [
  { title: "Exporter", value: (queue) => queue.exporter },
  { title: "State", value: (queue) => queue.stuck, cell: (queue) => <QueueState queue={queue} /> },
  figure("Waiting", (queue) => queue.waiting),
  figure(
    "Oldest",
    (queue) => queue.oldest_seconds,
    (seconds) => (seconds ? duration(seconds) : "–"),
  ),
  {
    title: "Dead letters",
    kind: "number",
    value: (queue) => queue.dead_letters,
    cell: ({ exporter, dead_letters }) =>
      dead_letters ? (
        <a href={link("/actions", { tab: "dead", exporter })}>{count(dead_letters)}</a>
      ) : (
        <span class="muted">0</span>
      ),
  },
];

const columns: Column<Queue>[] = [
  ...briefQueueColumns,
  figure("Sent", (queue) => queue.sent),
  figure("Retries", (queue) => queue.retries),
  figure("Lost", (queue) => queue.dropped),
  { title: "Last error", kind: "wide", value: (queue) => queue.last_error ?? "" },
];

const none = (
  <Empty title="This collector has no action exporters">
    Add <code>log</code>, <code>sql</code>, <code>webhook</code> or <code>operation</code> to the pipeline, and name it in a
    rule's <code>@Action</code>.
  </Empty>
);

export function Actions() {
  const query = useQuery((signal) => get("/actions", {}, signal), [], live);
  return (
    <Page
      title="Actions"
      about="Each exporter delivers in order, and tries again until its target takes the action or refuses it for good."
    >
      <Loaded query={query}>
        {(queues) => (
          <Tabs
            tabs={[
              {
                id: "queues",
                title: "Queues",
                content: (
                  <Card>
                    <Table columns={columns} rows={queues} rowKey={(queue) => queue.exporter} empty={none} />
                  </Card>
                ),
              },
              queues.length > 0 && {
                id: "dead",
                title: "Dead letters",
                count: queues.reduce((sum, queue) => sum + queue.dead_letters, 0),
                content: <DeadLetters queues={queues} onChange={query.reload} />,
              },
              { id: "audit", title: "Audit trail", content: <Audit /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
