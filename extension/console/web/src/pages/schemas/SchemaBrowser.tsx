import { useState } from "preact/hooks";
import type { EventSchema } from "../../api/schema";
import { searchFor } from "../../ui/format";
import { Search } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { Columns } from "../rules/Faults";

const shown = 100;

/** Those that a search finds, with the ones that this site declares or reads ahead of the many built in. */
export function schemasWith(search: string, schemas: EventSchema[]): EventSchema[] {
  const found = searchFor(search);
  const unused = (schema: EventSchema) => Number(schema.origin === "builtin" && schema.read_by.length === 0);
  return schemas
    .filter((schema) => found([schema.name, ...schema.properties.map((property) => property.name)].join(" ")))
    .sort((a, b) => unused(a) - unused(b));
}

/** The types of event, to look up while writing. */
export function SchemaBrowser({ schemas }: { schemas: EventSchema[] }) {
  const [search, setSearch] = useState("");
  const found = schemasWith(search, schemas);
  return (
    <Card title="Types of event">
      <div class="toolbar">
        <Search label="Search types and properties" value={search} onChange={setSearch} />
      </div>
      <div class="schema-browser">
        {found.slice(0, shown).map(({ name, doc, properties }) => (
          <details key={name}>
            <summary title={doc}>{name}</summary>
            <Columns of={properties} />
          </details>
        ))}
        {found.length > shown && <p class="muted">Search to see the rest.</p>}
      </div>
    </Card>
  );
}
