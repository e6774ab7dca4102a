import { useState } from "preact/hooks";
import { useSession } from "../../app/session";
import { Button } from "../../ui/buttons";
import { Dialog } from "../../ui/Dialog";
import { Form, Segments } from "../../ui/forms";
import { Badge, Card, Empty, Facts, Notice } from "../../ui/layout";
import { useParameter } from "../../ui/location";
import { Loaded, type Query, useQuery } from "../../ui/query";
import { type Column, Table } from "../../ui/Table";
import { toast } from "../../ui/toasts";
import { Ago, Time } from "../../ui/values";
import { type Governed, type Outcome, person, type Request } from "./api";
import { Lines, TextField, useConfirmation } from "./lines";

const tones = {
  pending: "warn",
  approved: "info",
  applied: "good",
  failed: "bad",
  rejected: "muted",
  withdrawn: "muted",
} as const;

const State = ({ of }: { of: Request }) => <Badge tone={tones[of.state]}>{of.state}</Badge>;

export function Requests({ governed, query }: { governed: Governed; query: Query<Request[]> }) {
  const [open, setOpen] = useParameter("request");
  const columns: Column<Request>[] = [
    {
      title: "Number",
      value: (request) => request.id,
      cell: ({ id, state }) => (
        <Button kind={state === "pending" ? undefined : "quiet"} onClick={() => setOpen(String(id))}>
          {`${state === "pending" ? "Review" : "Show"} #${id}`}
        </Button>
      ),
    },
    {
      title: "Request",
      kind: "wide",
      value: (request) => `${request.state} ${request.summary}`,
      cell: (request) => (
        <>
          <p class="value">
            <State of={request} /> {request.summary}
          </p>
          <p class="value muted">{request.reason}</p>
          {request.error && <p class="value bad">{request.error}</p>}
        </>
      ),
    },
    { title: "Filed by", value: (request) => person(request.requester) },
    { title: "Filed", value: (request) => request.filed, cell: (request) => <Ago at={request.filed} /> },
    { title: "Decided by", value: (request) => person(request.decider) },
  ];
  const empty = (
    <Empty title="No requests yet">
      To create, change or delete a queue, an exchange or a binding, file a new request. Someone else then approves it.
    </Empty>
  );
  return (
    <Card>
      <Loaded query={query}>{(rows) => <Table columns={columns} rows={rows} rowKey={(row) => row.id} empty={empty} />}</Loaded>
      {open && <Review governed={governed} id={open} onClose={() => setOpen("")} />}
    </Card>
  );
}

interface ReviewProps {
  governed: Governed;
  id: string;
  onClose: () => void;
}

function Review(props: ReviewProps) {
  const { governed, id, onClose } = props;
  const { operator } = useSession();
  const query = useQuery((signal) => governed.call("review", { id }, signal), [id]);
  return (
    <Dialog title={`Request #${id}`} onClose={onClose}>
      <Loaded query={query}>
        {(outcome) => {
          const { request, edits, steps, note } = outcome;
          if (!request) return null;
          const pending = request.state === "pending";
          return (
            <>
              <Facts
                of={{
                  State: <State of={request} />,
                  "Filed by": person(request.requester),
                  Filed: <Time at={request.filed} />,
                  Reason: <span class="value">{request.reason}</span>,
                  "Decided by": person(request.decider),
                  Comment: request.comment && <span class="value">{request.comment}</span>,
                }}
              />
              {request.error && <Notice tone="bad">{request.error}</Notice>}
              <Lines title="In the record" lines={edits} none="Nothing." />
              {pending && (steps.length > 0 || !note) && (
                <Lines title="On the broker" lines={steps} none="Nothing needs doing there." />
              )}
              {note && <Notice tone="warn">{note}</Notice>}
              {pending && operator && <Decision {...props} outcome={outcome} />}
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}

const verdicts = { approve: "Approve and apply", reject: "Reject the request", withdraw: "Withdraw the request" };

function Decision({ governed, id, onClose, outcome }: ReviewProps & { outcome: Outcome }) {
  const own = person(outcome.request?.requester ?? "") === useSession().name;
  const [verdict, setVerdict] = useState<keyof typeof verdicts>(own ? "withdraw" : "approve");
  const [reason, setReason] = useState("");
  const { field, confirm } = useConfirmation(outcome.steps);
  const submit = async () => {
    const parameters = { id, reason, ...(verdict === "approve" && { confirm }) };
    const { request, note } = await governed.call(verdict, parameters).finally(governed.refresh);
    toast(note ? "bad" : "good", `Request #${id} is ${request?.state}. ${note ?? ""}`);
    onClose();
  };
  return (
    <Form action={verdicts[verdict]} submit={submit} onCancel={onClose}>
      {own ? (
        <Notice tone="info">You filed this request, so someone else must approve or reject it.</Notice>
      ) : (
        <div class="row">
          <Segments
            label="Decision"
            options={[
              ["approve", "Approve"],
              ["reject", "Reject"],
            ]}
            value={verdict}
            onChange={(to) => setVerdict(to === "reject" ? to : "approve")}
          />
        </div>
      )}
      {verdict === "approve" && field}
      <TextField label="Comment" required={verdict === "reject"} value={reason} onChange={setReason} />
    </Form>
  );
}
