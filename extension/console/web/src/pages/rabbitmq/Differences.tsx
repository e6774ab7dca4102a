import { Wrench } from "lucide-preact";
import { useState } from "preact/hooks";
import { useSession } from "../../app/session";
import { Button } from "../../ui/buttons";
import { Dialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import { Form, Segments } from "../../ui/forms";
import { Badge, Card, Empty, Notice } from "../../ui/layout";
import { Loaded, live, useQuery } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { toast } from "../../ui/toasts";
import type { Governed, Line, Outcome, Report } from "./api";
import { Lines, TextField, tones, useConfirmation } from "./lines";

export function Differences({ governed }: { governed: Governed }) {
  const query = useQuery((signal) => governed.call("diff", { cluster: governed.cluster, cached: true }, signal), [], live);
  const [chosen, setChosen] = useState<Line[]>();
  const refresh = () => {
    governed.refresh();
    query.reload();
  };
  const columns: Column<Line>[] = [
    { title: "Plan", cell: (line) => <Button onClick={() => setChosen([line])}>Repair</Button> },
    {
      title: "Difference",
      kind: "wide",
      value: (line) => `${line.change} ${line.name}`,
      cell: ({ change = "changed", name, detail }) => (
        <>
          <p class="value">
            <Badge tone={tones[change]}>{change}</Badge> {name}
          </p>
          <p class="value muted">{detail}</p>
        </>
      ),
    },
    { title: "Kind", value: (line) => line.kind },
    { title: "Vhost", value: (line) => line.vhost },
  ];
  const empty =
    governed.status === "in_sync" ? (
      <Empty title="No differences">The broker has just what the record says.</Empty>
    ) : (
      <Empty title="Nothing has been compared">That takes a record, and a broker that can be read.</Empty>
    );
  return (
    <Loaded query={query}>
      {([report]) =>
        report && (
          <>
            <Card
              title="How the broker differs from the record"
              actions={
                report.drift > 1 && (
                  <Button icon={Wrench} onClick={() => setChosen(report.differences)}>
                    Repair all
                  </Button>
                )
              }
            >
              <Table columns={columns} rows={report.differences} rowKey={(line) => line.id ?? ""} empty={empty} />
            </Card>
            {(report.status === "in_sync" || report.status === "drift") && <Bypasses report={report} />}
            {chosen && <Repair governed={{ ...governed, refresh }} chosen={chosen} onClose={() => setChosen(undefined)} />}
          </>
        )
      }
    </Loaded>
  );
}

function Bypasses({ report }: { report: Report }) {
  const columns: Column<Report["bypasses"][number]>[] = [
    { title: "Account", value: (bypass) => bypass.user },
    { title: "Vhost", value: (bypass) => bypass.vhost },
    { title: "May configure", value: (bypass) => bypass.configure },
    { title: "Such as", kind: "wide", value: (bypass) => bypass.example || "unknown: Reflex cannot evaluate the pattern" },
  ];
  const empty = report.grants_read ? (
    <Empty title="None">Only administrators and Reflex may configure recorded objects.</Empty>
  ) : (
    <Empty title="Unknown">To read permissions, Reflex's account needs the administrator tag.</Empty>
  );
  return (
    <Card title="Accounts that can bypass approval">
      <Table columns={columns} rows={report.bypasses} empty={empty} />
    </Card>
  );
}

interface RepairProps {
  governed: Governed;
  chosen: Line[];
  onClose: () => void;
}

function Repair(props: RepairProps) {
  const { governed, chosen, onClose } = props;
  const query = useQuery(
    (signal) => governed.call("plan", { cluster: governed.cluster, only: chosen.map((line) => line.id) }, signal),
    [],
  );
  return (
    <Dialog title={`Repair ${plural(chosen.length, "difference")}`} onClose={onClose}>
      <Loaded query={query}>{(plan) => <Remedies {...props} plan={plan} />}</Loaded>
    </Dialog>
  );
}

function Remedies({ governed, onClose, plan }: RepairProps & { plan: Outcome }) {
  const { operator } = useSession();
  const [remedy, setRemedy] = useState("restore");
  const [reason, setReason] = useState("");
  const { field, confirm } = useConfirmation(plan.steps);
  const restoring = remedy === "restore";
  const submit = async () => {
    const parameters = { cluster: governed.cluster, only: plan.differences, reason, ...(restoring && { confirm }) };
    await governed.call(remedy, parameters).finally(governed.refresh);
    toast("good", restoring ? "The broker is restored" : "The record is updated");
    onClose();
  };
  return (
    <>
      <div class="row">
        <Segments
          label="Remedy"
          options={[
            ["restore", "Restore the broker"],
            ["accept", "Accept into the record"],
          ]}
          value={remedy}
          onChange={setRemedy}
        />
      </div>
      <Lines
        key={remedy}
        title={restoring ? "On the broker" : "In the record"}
        lines={restoring ? plan.steps : plan.edits}
        none="Nothing."
      />
      {!restoring && plan.note && <Notice tone="warn">{plan.note}</Notice>}
      {operator && (
        <Form action={restoring ? "Take these steps" : "Make these edits"} submit={submit} onCancel={onClose}>
          {restoring && field}
          <TextField label="Reason" required value={reason} onChange={setReason} />
        </Form>
      )}
    </>
  );
}
