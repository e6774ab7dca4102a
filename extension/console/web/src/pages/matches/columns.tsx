import type { Row } from "../../api/schema";
import { Badge, type Tone } from "../../ui/layout";
import type { Column } from "../../ui/Table";
import { Pairs, Time, Value } from "../../ui/values";
import { isReport, RuleLink } from "../links";

const tones: Record<string, Tone> = { fatal: "bad", error: "bad", warn: "warn", info: "info" };

function Severity({ of }: { of: string | undefined }) {
  return of ? <Badge tone={tones[of.toLowerCase()]}>{of.toLowerCase()}</Badge> : null;
}

export function MatchBadges({ match }: { match: Row }) {
  return (
    <>
      {match.state && (
        <Badge tone={match.state === "firing" ? "bad" : "good"} title={match.reason}>
          {match.state}
        </Badge>
      )}
      {match.removed && <Badge>removed</Badge>}
      <Severity of={match.severity} />
    </>
  );
}

export function MatchText({ match }: { match: Row }) {
  const columns = Object.entries(match.row ?? {});
  return (
    <div class="row">
      <MatchBadges match={match} />
      {match.message && <Value of={match.message} />}
      <Pairs of={Object.fromEntries(columns.filter(([name, value]) => name !== "message" || value !== match.message))} />
    </div>
  );
}

export const timeColumn: Column<Row> = { title: "Time", cell: (match) => <Time at={match.time} /> };
export const ruleColumn: Column<Row> = { title: "Rule", cell: (match) => match.rule && <RuleLink name={match.rule} /> };
export const textColumn: Column<Row> = { title: "Match", kind: "wide", cell: (match) => <MatchText match={match} /> };
export const whyColumn: Column<Row> = {
  title: "Evidence",
  cell: ({ uid, rule }) => uid && !isReport(rule) && <a href={`/matches/${encodeURIComponent(uid)}`}>Why?</a>,
};

export const matchColumns = [timeColumn, ruleColumn, textColumn, whyColumn];
export const matchKey = (match: Row) => match.uid ?? JSON.stringify(match);
