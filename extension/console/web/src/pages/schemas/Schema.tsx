import { Pencil, Plus, Trash2 } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { get, send } from "../../api/client";
import type { EventSchema, Column as Property } from "../../api/schema";
import { useSession } from "../../app/session";
import { LinkButton, RequestButton } from "../../ui/buttons";
import { Card, Empty, Page } from "../../ui/layout";
import { link } from "../../ui/location";
import { Loaded, useQuery } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { Links, rulePath, schemaPath } from "../links";
import { Faults } from "../rules/Faults";
import { Versions } from "../rules/Versions";
import { SchemaOrigin } from "./Schemas";

const columns: Column<Property>[] = [
  { title: "Name", value: (property) => property.name },
  { title: "Type", value: (property) => property.type },
  { title: "Meaning", kind: "wide", value: (property) => property.doc ?? "", sorts: false },
];

function Controls({ schema: { name, version } }: { schema: EventSchema }) {
  const { route } = useLocation();
  const remove = () => send("delete", "/schemas/{name}", { name, if_version: version }).then(() => route("/schemas"));
  return (
    <>
      <LinkButton icon={Plus} href={link("/new-rule", { text: `select * from ${name};` })}>
        Write a rule on it
      </LinkButton>
      {version && (
        <>
          <RequestButton
            kind="danger"
            icon={Trash2}
            run={remove}
            confirm={`Rules will no longer know ${name}.`}
            done={`${name} is deleted.`}
          >
            Delete
          </RequestButton>
          <LinkButton kind="primary" icon={Pencil} href={`${schemaPath(name)}/edit`}>
            Edit
          </LinkButton>
        </>
      )}
    </>
  );
}

export function Schema() {
  const { operator } = useSession();
  const { name = "" } = useRoute().params;
  const query = useQuery((signal) => get("/schemas/{name}", { name }, signal), [name]);
  const schema = query.data;
  return (
    <Page
      title={name}
      parent={{ title: "Schemas", href: "/schemas" }}
      about={schema?.doc}
      badges={schema && <SchemaOrigin schema={schema} />}
      actions={operator && schema && <Controls schema={schema} />}
    >
      <Loaded query={query}>
        {({ diagnostics, properties, read_by }) => (
          <>
            <Faults of={diagnostics} />
            <Card title="Properties">
              <Table columns={columns} rows={properties} empty={<Empty title="It has none" />} />
            </Card>
            <Card title="Read by">
              <p class="padded value">
                {read_by.length ? <Links names={read_by} path={rulePath} /> : <span class="muted">No rule reads it yet.</span>}
              </p>
            </Card>
          </>
        )}
      </Loaded>
      {(schema?.version || query.error !== undefined) && <Versions kind="schemas" name={name} current={schema?.version} />}
    </Page>
  );
}
