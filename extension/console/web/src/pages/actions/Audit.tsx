import { list } from "../../api/client";
import type { AuditEntry } from "../../api/schema";
import { Segments } from "../../ui/forms";
import { Listing } from "../../ui/Listing";
import { Badge, Empty } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import type { Column } from "../../ui/Table";
import { Time, Value } from "../../ui/values";

const columns: Column<AuditEntry>[] = [
  { title: "Time", cell: (entry) => <Time at={entry.time} /> },
  { title: "Who", value: (entry) => entry.caller },
  { title: "Did", value: (entry) => entry.action },
  { title: "To", value: (entry) => entry.target + (entry.node ? ` on ${entry.node}` : "") },
  { title: "Outcome", cell: (entry) => <Badge tone={entry.status === "ok" ? "good" : "bad"}>{entry.status}</Badge> },
  {
    title: "Details",
    kind: "wide",
    cell: ({ detail, error }) => (
      <>
        {error && (
          <p class="bad">
            <Value of={error} />
          </p>
        )}
        {detail && (
          <code class="muted">
            <Value of={detail} />
          </code>
        )}
      </>
    ),
  },
];

const kinds = [
  ["", "all"],
  ["rule.", "rules"],
  ["schema.", "schemas"],
  ["operation", "operations"],
  ["dead_letters.", "dead letters"],
] as const;

export function Audit() {
  const [action, setAction] = useParameter("action");
  return (
    <Listing
      noun="entries"
      load={(page, signal) => list("/audit", { ...page, action }, signal)}
      of={action}
      columns={columns}
      toolbar={<Segments label="Kind" options={kinds} value={action} onChange={setAction} />}
      empty={
        <Empty title="Nothing is on the record">
          Each edit of a rule, and each operation that changes something, is listed here with who asked for it.
        </Empty>
      }
    />
  );
}
