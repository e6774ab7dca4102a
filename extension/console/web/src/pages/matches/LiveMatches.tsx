import { urlOf } from "../../api/client";
import type { Row } from "../../api/schema";
import { Feed } from "../../ui/Feed";
import { Empty } from "../../ui/layout";
import { Table } from "../../ui/Table";
import { matchColumns, matchKey, ruleColumn } from "./columns";

/** The matches of one rule, or of all. */
export function LiveMatches({ rule }: { rule?: string }) {
  const columns = matchColumns.filter((column) => !rule || column !== ruleColumn);
  const empty = (
    <Empty title="No matches yet">
      They appear here as they happen.{" "}
      {rule ? (
        "The Waiting tab shows what the rule holds meanwhile."
      ) : (
        <>
          <a href="/rules">Rules</a> shows whether events reach each rule.
        </>
      )}
    </Empty>
  );
  return (
    <Feed<Row> title="Live matches" url={urlOf("/matches/live", { rule })} replays>
      {(matches) => <Table columns={columns} rows={matches} rowKey={matchKey} pageSize={20} empty={empty} />}
    </Feed>
  );
}
