import { RotateCw, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { list, send } from "../../api/client";
import type { DeadLetter, LetterChoice, Queue } from "../../api/schema";
import { useSession } from "../../app/session";
import { RequestButton } from "../../ui/buttons";
import { count, plural } from "../../ui/format";
import { Select } from "../../ui/forms";
import { Listing } from "../../ui/Listing";
import { Empty } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import type { Column } from "../../ui/Table";
import { Time, Value } from "../../ui/values";
import { RuleLink } from "../links";
import { MatchText } from "../matches/columns";

export function DeadLetters({ queues, onChange }: { queues: Queue[]; onChange: () => void }) {
  const { operator } = useSession();
  // The first choice stays, or the list would turn to another exporter under the user's hand.
  const [first] = useState((queues.find((queue) => queue.dead_letters > 0) ?? queues[0])?.exporter);
  const [chosen, setExporter] = useParameter("exporter");
  const exporter = chosen || (first ?? "");
  const held = queues.find((queue) => queue.exporter === exporter)?.dead_letters ?? 0;
  const settle = (verb: "resend" | "discard", choice: LetterChoice) => () =>
    send("post", `/actions/{exporter}/dead-letters/${verb}`, { exporter }, choice).then(onChange);

  const columns: Column<DeadLetter>[] = [
    { title: "Given up", cell: (letter) => <Time at={letter.died_at} /> },
    { title: "Rule", cell: (letter) => <RuleLink name={letter.match.rule} /> },
    {
      title: "Match and cause",
      kind: "wide",
      cell: (letter) => (
        <div class="stack tight">
          <MatchText match={letter.match} />
          <p class="bad">
            <Value of={letter.cause} />
          </p>
        </div>
      ),
    },
  ];
  const controls: Column<DeadLetter> = {
    title: "Settle",
    cell: ({ key }) => (
      <div class="row">
        <RequestButton icon={RotateCw} run={settle("resend", { keys: [key] })} done="It is back in the queue.">
          Resend
        </RequestButton>
        <RequestButton
          kind="danger"
          icon={Trash2}
          label="Discard"
          run={settle("discard", { keys: [key] })}
          confirm="This action will never be delivered."
          done="Discarded."
        />
      </div>
    ),
  };
  const every = `All that ${exporter} has given up (${plural(held, "action")}), whatever the search shows,`;
  return (
    <Listing
      noun="dead letters"
      load={(page, signal) => list("/actions/{exporter}/dead-letters", { ...page, exporter }, signal)}
      of={exporter}
      changes={held}
      columns={operator ? [...columns, controls] : columns}
      rowKey={(letter) => letter.key}
      toolbar={
        <>
          <Select
            label="Exporter"
            options={queues.map((queue) => [queue.exporter, `${queue.exporter} (${count(queue.dead_letters)})`] as const)}
            value={exporter}
            onChange={setExporter}
          />
          {operator && held > 0 && (
            <>
              <RequestButton
                run={settle("resend", { all: true })}
                confirm={`${every} will be sent again.`}
                done="They are back in the queue."
              >
                Resend all
              </RequestButton>
              <RequestButton
                kind="danger"
                run={settle("discard", { all: true })}
                confirm={`${every} will never be delivered.`}
                done="Discarded."
              >
                Discard all
              </RequestButton>
            </>
          )}
        </>
      }
      empty={
        <Empty title="No dead letters">
          An action that its target refuses for good waits here, to be sent again once the cause is mended.
        </Empty>
      }
    />
  );
}
