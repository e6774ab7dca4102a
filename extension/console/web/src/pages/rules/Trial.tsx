import { send } from "../../api/client";
import type { Row } from "../../api/schema";
import { count, plural } from "../../ui/format";
import { Badge, Card, Empty, Notice } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { Time } from "../../ui/values";
import { textColumn, timeColumn } from "../matches/columns";

const statementColumn: Column<Row> = { title: "Statement", value: (row) => row.rule };

/** What a draft would have matched lately. Each `round` runs it again. */
export function Trial({ name, text, round, stale }: { name: string; text: string; round: number; stale: boolean }) {
  const query = useQuery((signal) => send("post", "/rules/{name}/try", { name }, text, { signal }), [round]);
  return (
    <Card title="Tried on recent events, with no actions" actions={stale && <Badge tone="warn">edited since</Badge>}>
      <Loaded query={query}>
        {({ total, rows, events, types, from, until, notes }) => (
          <>
            <div class="toolbar">
              <p>
                <strong>{plural(total, "match", "matches")}</strong> in {plural(events, "event")}
                {from && (
                  <>
                    , from <Time at={from} /> to <Time at={until} />
                  </>
                )}
                {rows.length < total && `. These are the last ${count(rows.length)}`}
              </p>
              {types.map((type) => (
                <Badge key={type.type} tone={type.events ? "muted" : "warn"}>
                  {type.type}: {count(type.events)}
                </Badge>
              ))}
            </div>
            {notes.map((note) => (
              <Notice key={note} tone="info">
                {note}
              </Notice>
            ))}
            <Table
              columns={
                new Set(rows.map((row) => row.rule)).size > 1
                  ? [timeColumn, statementColumn, textColumn]
                  : [timeColumn, textColumn]
              }
              rows={rows.toReversed()}
              pageSize={20}
              empty={
                <Empty title="It would not have fired">
                  Loosen a condition or shorten a wait to see whether the rest of it works.
                </Empty>
              }
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
