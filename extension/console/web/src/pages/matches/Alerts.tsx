import { list } from "../../api/client";
import type { Row } from "../../api/schema";
import { Listing } from "../../ui/Listing";
import { Empty, Page } from "../../ui/layout";
import type { Column } from "../../ui/Table";
import { Ago } from "../../ui/values";
import { MatchText, matchKey, ruleColumn, whyColumn } from "./columns";

export const alertColumns: Column<Row>[] = [
  { title: "Since", cell: (alert) => <Ago at={alert.time} /> },
  ruleColumn,
  { title: "Alert", kind: "wide", cell: (alert) => <MatchText match={{ ...alert, state: undefined }} /> },
  whyColumn,
];

export function AlertList({ rule }: { rule?: string }) {
  return (
    <Listing
      noun="alerts"
      load={(page, signal) => list("/alerts", { ...page, rule }, signal)}
      of={rule}
      columns={alertColumns}
      rowKey={matchKey}
      empty={
        <Empty title="No alert is firing">
          A rule with <code>@Alert</code> is listed here for as long as its condition holds.
        </Empty>
      }
    />
  );
}

export const Alerts = () => (
  <Page title="Firing alerts" parent={{ title: "Overview", href: "/" }}>
    <AlertList />
  </Page>
);
