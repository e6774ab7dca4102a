import { Card, Empty } from "../../ui/layout";
import { Loaded, live, useQuery } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/values";
import { type AuditEntry, type Governed, person } from "./api";

const limit = 500;

const columns: Column<AuditEntry>[] = [
  { title: "Time", value: (entry) => entry.id, cell: (entry) => <Time at={entry.time} /> },
  { title: "Who", value: (entry) => person(entry.actor) },
  { title: "Did", value: ({ action, request }) => (request ? `${action} #${request}` : action) },
  { title: "What", kind: "wide", value: (entry) => entry.subject },
  { title: "Why", value: (entry) => entry.reason },
];

export function Audit({ governed }: { governed: Governed }) {
  const query = useQuery((signal) => governed.call("audit", { cluster: governed.cluster, limit }, signal), [], live);
  const empty = <Empty title="Nothing has been done yet">Each request, decision and repair will be listed here.</Empty>;
  return (
    <Card title={query.data?.length === limit && `The latest ${limit}; reflex topology audit lists more`}>
      <Loaded query={query}>
        {(rows) => <Table columns={columns} rows={rows} rowKey={(row) => row.id} empty={empty} pageSize={25} />}
      </Loaded>
    </Card>
  );
}
