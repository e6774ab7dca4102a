import { Plus } from "lucide-preact";
import { get } from "../../api/client";
import type { EventSchema } from "../../api/schema";
import { useSession } from "../../app/session";
import { LinkButton } from "../../ui/buttons";
import { Search } from "../../ui/forms";
import { Badge, Card, Empty, Page } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded, useQuery } from "../../ui/query";
import { type Column, figure, Table } from "../../ui/Table";
import { schemaPath } from "../links";
import { Columns } from "../rules/Faults";
import { schemasWith } from "./SchemaBrowser";

const origins = { builtin: "built in", rules: "in a rule's text", derived: "made by insert into", console: "written here" };

export function SchemaOrigin({ schema }: { schema: EventSchema }) {
  if (schema.diagnostics?.some((fault) => !fault.warning)) return <Badge tone="bad">set aside</Badge>;
  return <Badge tone={schema.origin === "builtin" ? "muted" : "info"}>{origins[schema.origin]}</Badge>;
}

const columns: Column<EventSchema>[] = [
  { title: "Type", value: (schema) => schema.name, cell: ({ name }) => <a href={schemaPath(name)}>{name}</a> },
  { title: "Origin", value: (schema) => origins[schema.origin], cell: (schema) => <SchemaOrigin schema={schema} /> },
  { title: "Properties", kind: "wide", cell: (schema) => <Columns of={schema.properties} /> },
  figure("Rules", (schema) => schema.read_by.length),
];

export function Schemas() {
  const { operator } = useSession();
  const query = useQuery((signal) => get("/schemas", {}, signal), []);
  const [search, setSearch] = useParameter("q");
  return (
    <Page
      title="Schemas"
      about="The types of event that rules can read."
      actions={
        operator && (
          <LinkButton kind="primary" icon={Plus} href="/new-schema">
            New schema
          </LinkButton>
        )
      }
    >
      <Card>
        <div class="toolbar">
          <Search label="Search types and properties" value={search} onChange={setSearch} />
        </div>
        <Loaded query={query}>
          {(schemas) => (
            <Table
              key={search}
              columns={columns}
              rows={schemasWith(search, schemas)}
              rowKey={(schema) => schema.name}
              sortParameter="sort"
              empty={<Empty title="No types match">Your own events need a schema before a rule can read their properties.</Empty>}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
