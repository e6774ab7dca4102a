import { ChevronLeft, ChevronRight, Download, RotateCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, urlOf } from "../../api/client";
import type { Dataset, Row } from "../../api/schema";
import { Button, LinkButton } from "../../ui/buttons";
import { isRecord } from "../../ui/format";
import { Card, Empty, Page } from "../../ui/layout";
import { Loaded, useQuery } from "../../ui/query";
import { type Column, columnsOf, Table } from "../../ui/Table";
import { matchColumns, timeColumn } from "../matches/columns";
import { Filters } from "./Filters";
import { type Selection, useSelection } from "./selection";
import { Trend } from "./Trend";

const limit = 50;

const recordOf = ({ row }: Row) => (isRecord(row) ? row : {});

/** The rows of a rule's own table are all alike, so each of their columns gets its own. */
function tableColumns(rows: Row[]): Column<Row>[] {
  return [
    timeColumn,
    ...columnsOf(rows.map(recordOf)).map(({ title, kind }) => ({
      title,
      kind,
      sorts: false,
      value: (row: Row) => recordOf(row)[title],
    })),
  ];
}

function Results({ filter }: { filter: Selection["filter"] }) {
  const [places, setPlaces] = useState<string[]>([]);
  const after = places.at(-1);
  const query = useQuery((signal) => get("/history", { ...filter, after, limit }, signal), [after]);
  const next = query.data?.next;
  const empty = (
    <Empty title="No stored matches were found">
      Try a longer time, or fewer conditions. A rule's matches are stored if it has <code>@Action(to='{filter.exporter}')</code>.
    </Empty>
  );
  return (
    <Card>
      <Loaded query={query}>
        {({ rows }) => <Table columns={filter.table ? tableColumns(rows) : matchColumns} rows={rows} empty={empty} />}
      </Loaded>
      {(next || after) && (
        <div class="pager">
          <Button kind="quiet" icon={ChevronLeft} disabled={!after} onClick={() => setPlaces(places.slice(0, -1))}>
            Newer
          </Button>
          <Button kind="quiet" disabled={!next} onClick={() => next && setPlaces([...places, next])}>
            Older
            <ChevronRight />
          </Button>
        </div>
      )}
    </Card>
  );
}

function Search({ datasets }: { datasets: Dataset[] }) {
  const selection = useSelection(datasets);
  const [round, setRound] = useState(0);
  const actions = (
    <>
      <Button icon={RotateCw} onClick={() => setRound(round + 1)}>
        Refresh
      </Button>
      <LinkButton download icon={Download} href={urlOf("/history.csv", selection.filter)}>
        Export CSV
      </LinkButton>
    </>
  );
  return (
    <Page title="History" actions={actions}>
      <Filters datasets={datasets} selection={selection} />
      <Trend selection={selection} round={round} />
      <Results key={JSON.stringify([selection.filter, round])} filter={selection.filter} />
    </Page>
  );
}

export function History() {
  const query = useQuery((signal) => get("/history/datasets", {}, signal), []);
  if (query.data?.length) return <Search datasets={query.data} />;
  return (
    <Page title="History">
      <Loaded query={query}>
        {() => (
          <Card>
            <Empty title="No matches are being stored">
              Add the <code>sql</code> exporter to the pipeline, and <code>@Action(to='sql')</code> to the rules whose matches you
              want to keep.
            </Empty>
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
