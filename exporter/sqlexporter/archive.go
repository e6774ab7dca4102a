package sqlexporter

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	// readers is how many queries run at once: a page's rows and its chart.
	readers = 2
	// maxBuckets is a hundred steps of 5,000 groups.
	maxBuckets = 500_000
)

// archive reads what was written, through connections of its own, so that no search holds up a write.
type archive struct {
	config  *Config
	dialect *sqldialect.Dialect
	db      *sql.DB
}

func newArchive(config *Config, dialect *sqldialect.Dialect) (*archive, error) {
	db, err := dialect.Open(config.dsn())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(readers)
	return &archive{config, dialect, db}, nil
}

// read gives work a query over the selection, unless nothing has been written to its table yet.
func (a *archive) read(ctx context.Context, selection registry.Selection, work func(context.Context, query) error) error {
	ctx, cancel := context.WithTimeout(ctx, a.config.Timeout)
	defer cancel()
	table, timeName, uidName := selection.Table, timeColumn, uidColumn
	if table == "" {
		table, timeName, uidName = a.config.EventsTable, ownTimeColumn, ownUIDColumn
	}
	q := query{Selection: selection, dialect: a.dialect, phrases: phrasesOf[a.config.Driver], table: a.dialect.Quote(table), quoted: map[string]string{}}
	names, err := a.columnsOf(ctx, q.table)
	if rejected, _ := a.dialect.Rejects(err); rejected {
		return nil
	}
	for _, name := range names {
		q.quoted[strings.ToLower(name)] = a.dialect.Quote(name)
	}
	q.time, q.uid = q.column(timeName), q.column(uidName)
	q.Columns = slices.DeleteFunc(slices.Clone(q.Columns), func(c epl.Column) bool { return q.column(c.Name) == "" })
	lacks := func(name string) bool { return q.column(name) == "" }
	if err == nil && !lacks(timeName) && !lacks(uidName) && (q.Table != "" || !slices.ContainsFunc(newEvents(table).ColumnNames(), lacks)) {
		err = work(ctx, q)
	}
	if err != nil && ctx.Err() != nil {
		return probe.Errorf(probe.Expired, "the search took longer than the exporter's timeout, %v; choose a rule or a shorter time", a.config.Timeout)
	}
	return err
}

func (a *archive) columnsOf(ctx context.Context, table string) ([]string, error) {
	rows, err := a.db.QueryContext(ctx, "SELECT * FROM "+table+" WHERE 1 = 0") //nolint:gosec // quoted
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if names, err := rows.Columns(); err != nil || rows.Err() == nil {
		return names, err
	}
	return nil, rows.Err()
}

// each scans every row of a statement into targets, and visits it.
func (a *archive) each(ctx context.Context, q *query, statement string, targets []any, visit func()) error {
	if q.err != nil {
		return q.err
	}
	rows, err := a.db.QueryContext(ctx, statement, q.arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// Search implements registry.Archive. A place is a row's time and key, so pages neither skip nor repeat while rows are added.
func (a *archive) Search(ctx context.Context, selection registry.Selection, after string, limit int) (found []registry.Row, next string, err error) {
	err = a.read(ctx, selection, func(ctx context.Context, q query) error {
		names := []string{"state", "rule", "severity", "message", "removed", "data"}
		if q.Table != "" {
			names = []string{stateColumn}
			for _, column := range q.Columns {
				names = append(names, column.Name)
			}
		}
		var millis int64
		var key sql.NullString
		cells, targets := make([]sql.NullString, len(names)), []any{&millis, &key}
		statement := "SELECT " + q.fill(q.phrases.millis, q.time, nil) + ", " + q.uid
		for i, name := range names {
			if q.column(name) != "" {
				statement, targets = statement+", "+q.column(name), append(targets, &cells[i])
			}
		}
		stamp, lastKey, _ := strings.Cut(after, ".")
		last, err := strconv.ParseInt(stamp, 10, 64)
		if after != "" && err != nil {
			return probe.Errorf(probe.Invalid, "after must be the next of an earlier page")
		} else if after != "" {
			q.Until = time.UnixMilli(last + 1)
		}
		if statement += q.from(); after != "" {
			statement += " AND (" + q.time + " < " + q.bindTime(time.UnixMilli(last)) + " OR " + q.uid + " < " + q.bind(lastKey) + ")"
		}
		statement += fmt.Sprintf(" ORDER BY %s DESC, %s DESC LIMIT %d", q.time, q.uid, limit)
		return a.each(ctx, &q, statement, targets, func() {
			row := q.rowOf(cells)
			row.Time = time.UnixMilli(millis).UTC()
			row.UID, _, _ = strings.Cut(key.String, "-") // the action's index follows
			if found = append(found, row); len(found) == limit {
				next = fmt.Sprintf("%d.%s", millis, key.String)
			}
		})
	})
	return found, next, err
}

func (q *query) rowOf(cells []sql.NullString) registry.Row {
	row := registry.Row{State: cells[0].String, Rule: q.Rule}
	if q.Table == "" {
		row.Rule, row.Severity, row.Message, row.Removed = cells[1].String, cells[2].String, cells[3].String, isTrue(cells[4].String)
		if row.Row = json.RawMessage(cells[5].String); !json.Valid(row.Row) {
			row.Row = json.RawMessage("{}")
		}
		return row
	}
	row.Row = []byte{'{'}
	for i, column := range q.Columns {
		if i > 0 {
			row.Row = append(row.Row, ',')
		}
		row.Row = append(matchtext.AppendQuoted(row.Row, column.Name), ':')
		switch cell, kind := cells[1+i], sqldialect.KindOf(column.Type.Kind); {
		case !cell.Valid:
			row.Row = append(row.Row, "null"...)
		case kind == sqldialect.Bool:
			row.Row = strconv.AppendBool(row.Row, isTrue(cell.String))
		case kind != sqldialect.Text && kind != sqldialect.Dynamic && json.Valid([]byte(cell.String)):
			row.Row = append(row.Row, cell.String...)
		default:
			row.Row = matchtext.AppendQuoted(row.Row, cell.String)
		}
	}
	row.Row = append(row.Row, '}')
	return row
}

func isTrue(cell string) bool { return cell == "1" || cell == "true" }

// Span implements registry.Archive.
func (a *archive) Span(ctx context.Context, selection registry.Selection) (first, last time.Time, err error) {
	err = a.read(ctx, selection, func(ctx context.Context, whole query) error {
		for order, end := range map[string]*time.Time{"ASC": &first, "DESC": &last} {
			var millis int64
			q := whole
			statement := "SELECT " + q.fill(q.phrases.millis, q.time, nil) + q.from() + " ORDER BY " + q.time + " " + order + " LIMIT 1"
			if err := a.each(ctx, &q, statement, []any{&millis}, func() { *end = time.UnixMilli(millis).UTC() }); err != nil {
				return err
			}
		}
		return nil
	})
	return first, last, err
}

// Summarize implements registry.Archive.
func (a *archive) Summarize(ctx context.Context, selection registry.Selection, s registry.Summary) (buckets []registry.Bucket, err error) {
	err = a.read(ctx, selection, func(ctx context.Context, q query) (err error) {
		if !a.dialect.Embedded || q.Table != "" {
			step := fmt.Sprintf("(%s - %d) %s %d", q.fill(q.phrases.millis, q.time, nil), s.Start.UnixMilli(), q.phrases.divide, s.Step.Milliseconds())
			buckets, err = a.summarize(ctx, q, s, step, nil)
			return err
		}
		// SQLite keeps times as text. To range over the index for each step is many times faster than to parse each time and sort.
		for n, from := 0, s.Start; err == nil && from.Before(selection.Until); n, from = n+1, from.Add(s.Step) {
			q.From, q.Until = slices.MaxFunc([]time.Time{from, selection.From}, time.Time.Compare), slices.MinFunc([]time.Time{from.Add(s.Step), selection.Until}, time.Time.Compare)
			buckets, err = a.summarize(ctx, q, s, strconv.Itoa(n), buckets)
		}
		return err
	})
	return buckets, err
}

func (a *archive) summarize(ctx context.Context, q query, s registry.Summary, step string, buckets []registry.Bucket) ([]registry.Bucket, error) {
	var keys []string
	if _, err := strconv.Atoi(step); err != nil {
		keys = append(keys, "1")
	}
	group, value := "''", "count(*)"
	if s.GroupBy == match.RuleKey && q.Table == "" {
		group, keys = q.column("rule"), append(keys, "2")
	} else if s.GroupBy != "" && s.GroupBy != match.RuleKey {
		group, keys = q.text(s.GroupBy), append(keys, "2")
	}
	if slices.Contains([]string{"avg", "min", "max", "sum"}, s.Function) {
		value = s.Function + "(" + q.number(s.Column) + ")"
	}
	statement := "SELECT " + step + ", " + group + ", count(*), " + value + q.from()
	if keys != nil {
		statement += " GROUP BY " + strings.Join(keys, ", ") + " LIMIT " + strconv.Itoa(maxBuckets+1)
	}
	var b registry.Bucket
	var name sql.NullString
	var number sql.NullFloat64
	err := a.each(ctx, &q, statement, []any{&b.Step, &name, &b.Count, &number}, func() {
		if b.Group, b.Value = name.String, number.Float64; !number.Valid {
			b.Value = math.NaN()
		}
		if b.Count > 0 {
			buckets = append(buckets, b)
		}
	})
	if len(buckets) > maxBuckets {
		return nil, probe.Errorf(probe.Invalid, "%s has too many values to chart each; add a condition", s.GroupBy)
	}
	return buckets, err
}
