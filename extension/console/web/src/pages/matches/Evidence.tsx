import { useRoute } from "preact-iso";
import { get, hasStatus } from "../../api/client";
import type { Explanation } from "../../api/schema";
import { Code } from "../../editor/Code";
import { count, plural } from "../../ui/format";
import { Badge, Card, Empty, Facts, Notice, Page } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";
import { Pairs, Time, Value } from "../../ui/values";
import { RuleLink, rulePath } from "../links";
import { MatchBadges } from "./columns";
import { Timeline } from "./Timeline";

function RuleText({ name }: { name: string }) {
  const { data } = useQuery((signal) => get("/rules/{name}", { name }, signal), [name]);
  return data ? (
    <Card title="The rule, as it is now">
      <Code text={data.text} />
    </Card>
  ) : null;
}

function Explained({ explanation }: { explanation: Explanation }) {
  const { match, events, total, complete, notes } = explanation;
  const facts = {
    Rule: <RuleLink name={match.rule} />,
    Time: <Time at={match.time} precise />,
    Message: match.message && <Value of={match.message} />,
    Reason: match.reason,
    Columns: <Pairs of={match.row} />,
    Trace: match.trace_id && <code>{match.trace_id}</code>,
  };
  return (
    <>
      <div class="columns">
        <Card title="The match" actions={<MatchBadges match={match} />}>
          <div class="padded">
            <Facts of={facts} />
          </div>
        </Card>
        <RuleText name={match.rule} />
      </div>
      {notes.map((note) => (
        <Notice key={note} tone={complete ? "info" : "warn"}>
          {note}
        </Notice>
      ))}
      <Card
        title={
          events.length < total
            ? `The last ${count(events.length)} of ${plural(total, "event")} behind it`
            : `${plural(total, "event")} behind it`
        }
        actions={!complete && <Badge tone="warn">may be incomplete</Badge>}
      >
        <Timeline explanation={explanation} />
      </Card>
    </>
  );
}

export function Evidence() {
  const { uid = "" } = useRoute().params;
  const query = useQuery((signal) => get("/matches/{uid}/evidence", { uid }, signal), [uid]);
  const rule = query.data?.match.rule;
  return (
    <Page title="Why did it fire?" parent={rule ? { title: rule, href: rulePath(rule) } : { title: "Overview", href: "/" }}>
      {hasStatus(query.error, "not_found") ? (
        <Card>
          <Empty title="The evidence for this match is not kept">
            Only recent matches have it, and a restart forgets it. <a href="/history">History</a> has the matches that were
            stored.
          </Empty>
        </Card>
      ) : (
        <Loaded query={query}>{(explanation) => <Explained explanation={explanation} />}</Loaded>
      )}
    </Page>
  );
}
