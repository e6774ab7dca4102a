package sqlexporter

import (
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// field is a value that a delivery gives to a column or to a statement's parameter.
type field struct {
	kind sqldialect.Kind
	of   func(match.Delivery) epl.Value
}

// The columns that Reflex adds to a rule's own.
const (
	uidColumn   = "reflex_uid"
	timeColumn  = "reflex_time"
	stateColumn = "reflex_state"
)

// matchFields are what every match has, by the name that a statement knows them by.
var matchFields = map[string]field{
	uidColumn:         {sqldialect.Text, func(d match.Delivery) epl.Value { return epl.String(d.Key()) }},
	timeColumn:        {sqldialect.Time, func(d match.Delivery) epl.Value { return epl.Int(d.Time.UnixMilli()) }},
	stateColumn:       {sqldialect.Text, func(d match.Delivery) epl.Value { return textOrNull(d.State) }},
	"reflex_rule":     {sqldialect.Text, func(d match.Delivery) epl.Value { return textOrNull(d.Name) }},
	"reflex_severity": {sqldialect.Text, func(d match.Delivery) epl.Value { return textOrNull(d.Severity) }},
	"reflex_message":  {sqldialect.Text, func(d match.Delivery) epl.Value { return textOrNull(d.Message) }},
}

func textOrNull(text string) epl.Value {
	if text == "" {
		return epl.Value{}
	}
	return epl.String(text)
}

// destination is a table or a statement, and how deliveries of one shape fill it.
type destination struct {
	sqldialect.Table        // a statement has only Columns: its parameters
	statement        string // with the dialect's placeholders
	upsert           bool
	values           []func(match.Delivery) epl.Value // one for each column

	// ledger, if not nil, is where a delivery's key is recorded. A table that gets a row for each
	// delivery needs none: there the key is the unique column.
	ledger  *destination
	ensured bool           // Table is as the database has it
	inserts map[int]string // by their number of rows
}

func (d *destination) add(name string, f field) {
	d.Columns, d.values = append(d.Columns, sqldialect.Column{Name: name, Kind: f.kind}), append(d.values, f.of)
}

// The columns of Reflex's own tables that the code looks for.
const (
	ledgerTable   = "reflex_delivered"
	ownUIDColumn  = "uid"
	ownTimeColumn = "time"
)

func newLedger() *destination {
	d := &destination{Table: sqldialect.Table{
		Name: ledgerTable, Own: true, Key: []string{ownUIDColumn}, Indexes: [][]string{{ownTimeColumn}},
	}}
	d.add(ownUIDColumn, matchFields[uidColumn])
	d.add(ownTimeColumn, field{sqldialect.Time, func(match.Delivery) epl.Value { return epl.Int(time.Now().UnixMilli()) }})
	return d
}

func newEvents(table string) *destination {
	d := &destination{Table: sqldialect.Table{
		Name: table, Own: true, Key: []string{ownUIDColumn}, Indexes: [][]string{{ownTimeColumn}, {"rule", ownTimeColumn}},
	}}
	for _, name := range []string{ownUIDColumn, ownTimeColumn, "rule", "severity", "state", "message"} {
		d.add(name, matchFields["reflex_"+name])
	}
	d.add("removed", field{sqldialect.Bool, func(d match.Delivery) epl.Value { return epl.Bool(d.Removed) }})
	d.add("data", field{sqldialect.JSON, func(d match.Delivery) epl.Value { return rowOf(d.Columns) }})
	return d
}

func rowOf(columns []match.Column) epl.Value {
	pairs := make([]epl.Value, 0, 2*len(columns))
	for _, column := range columns {
		pairs = append(pairs, epl.String(column.Name), column.Value)
	}
	return epl.Map(pairs...)
}

// maxDestinations is far above the rules of one collector. Only a processor that adds attributes
// with ever new names can reach it.
const maxDestinations = 10_000

// destinations remembers where deliveries of each shape go, and so what the database is known to have.
type destinations struct {
	events, ledger *destination
	byShape        map[string]*destination
	shape          wire.Writer
}

func newDestinations(config *Config) destinations {
	return destinations{events: newEvents(config.EventsTable), ledger: newLedger(), byShape: map[string]*destination{}}
}

func (t *target) destinationOf(d match.Delivery) (*destination, error) {
	if len(d.Action.Params) == 0 {
		return t.events, nil
	}
	t.shape = t.shape[:0]
	t.shape.Bool(d.State != "")
	t.shape.Len(len(d.Action.Params))
	for _, param := range d.Action.Params {
		t.shape.Text(param.Name)
		t.shape.Value(param.Value)
	}
	for _, column := range d.Columns {
		t.shape.Text(column.Name)
		t.shape.Uint(uint64(column.Type))
	}
	if known := t.byShape[string(t.shape)]; known != nil {
		return known, nil
	}
	made, err := t.newDestination(d)
	if err != nil {
		return nil, sqldialect.Unfitf("%w", err)
	}
	if len(t.byShape) >= maxDestinations {
		clear(t.byShape)
	}
	t.byShape[string(t.shape)] = made
	return made, nil
}

func (t *target) newDestination(d match.Delivery) (*destination, error) {
	r, err := t.readRequest(action.Arguments(d), action.ColumnNames(d))
	switch {
	case err != nil:
		return nil, err
	case r.statement != "":
		return t.newStatement(r.statement, d)
	case r.table == "":
		return t.events, nil
	}
	to := &destination{Table: sqldialect.Table{Name: r.table, Key: []string{uidColumn}}}
	if r.key != nil {
		to.Key, to.upsert, to.ledger = r.key, true, t.ledger
	} else {
		to.Indexes = [][]string{{timeColumn}} // for the console's history, since this table only grows
	}
	to.add(timeColumn, matchFields[timeColumn])
	for i, column := range d.Columns {
		to.add(column.Name, field{sqldialect.KindOf(column.Type), func(d match.Delivery) epl.Value { return d.Columns[i].Value }})
	}
	if d.State != "" {
		to.add(stateColumn, matchFields[stateColumn])
	}
	to.add(uidColumn, matchFields[uidColumn])
	return to, nil
}

func (t *target) newStatement(name string, d match.Delivery) (*destination, error) {
	text, names, err := t.dialect.BindNames(t.config.Statements[name])
	to := &destination{statement: text, ledger: t.ledger, ensured: true}
	for _, name := range names {
		if builtin, ok := matchFields[name]; ok {
			to.add(name, builtin)
			continue
		}
		if _, ok := d.Param(name); !ok {
			return nil, sqldialect.Unfitf("the statement needs :%s, which is neither in the annotation nor a column", name)
		}
		to.add(name, field{sqldialect.Dynamic, func(d match.Delivery) epl.Value {
			value, _ := d.Param(name)
			return value
		}})
	}
	return to, err
}

// keyOf returns what tells an upsert's rows apart.
func (d *destination) keyOf(delivery match.Delivery) (string, error) {
	var key []byte
	for i, column := range d.Columns {
		if !slices.Contains(d.Key, column.Name) {
			continue
		}
		value := d.values[i](delivery)
		if value.IsNull() {
			return "", sqldialect.Unfitf("the key column %q is null; coalesce it in the rule", column.Name)
		}
		key = append(matchtext.AppendValueJSON(key, value), ',')
	}
	return string(key), nil
}

// sql returns the statement that writes so many rows.
func (d *destination) sql(dialect *sqldialect.Dialect, rows int) string {
	if d.statement != "" {
		return d.statement
	}
	if d.inserts[rows] == "" {
		var key []string
		if d.upsert {
			key = d.Key
		}
		if d.inserts == nil {
			d.inserts = map[int]string{}
		}
		d.inserts[rows] = dialect.Insert(d.Name, d.ColumnNames(), rows, key)
	}
	return d.inserts[rows]
}
