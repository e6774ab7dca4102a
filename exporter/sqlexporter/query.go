package sqlexporter

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
	"github.com/otelcol-reflex/reflex/probe"
)

// phrases are the expressions that reading needs, and that differ by database. In each, @ is a column and # a bound value.
type phrases struct {
	millis, text, contains, divide string
	// A member of the general table's data, as text or as a number, or null. The value is its name, or with byPath its path.
	memberText, memberNumber string
	byPath                   bool
}

var phrasesOf = map[string]phrases{
	"sqlite": {
		millis: "CAST(round(unixepoch(@, 'subsec') * 1000) AS INTEGER)", text: "CAST(@ AS TEXT)", contains: "@ LIKE # ESCAPE '!'", divide: "/", byPath: true,
		memberText:   "CASE json_type(@, #) WHEN 'true' THEN 'true' WHEN 'false' THEN 'false' ELSE CAST(json_extract(@, #) AS TEXT) END",
		memberNumber: "CASE WHEN json_type(@, #) IN ('integer', 'real') THEN json_extract(@, #) END",
	},
	"postgres": {
		millis: "(extract(epoch FROM @) * 1000)::bigint", text: "@::text", contains: "@ ILIKE # ESCAPE '!'", divide: "/",
		memberText:   "(@ ->> #::text)",
		memberNumber: "CASE WHEN jsonb_typeof(@ -> #::text) = 'number' THEN (@ ->> #::text)::float8 END",
	},
	"mysql": {
		millis: "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', @) DIV 1000)", text: "(CONVERT(@ USING utf8mb4) COLLATE utf8mb4_bin)",
		contains: "LOWER(@) LIKE LOWER(#) ESCAPE '!'", divide: "DIV", byPath: true,
		memberText:   "CASE WHEN JSON_TYPE(JSON_EXTRACT(@, #)) <> 'NULL' THEN JSON_UNQUOTE(JSON_EXTRACT(@, #)) END",
		memberNumber: "CASE WHEN JSON_TYPE(JSON_EXTRACT(@, #)) IN ('INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL') THEN JSON_UNQUOTE(JSON_EXTRACT(@, #)) + 0e0 END",
	},
}

// query builds one statement over a selection. Its parts must be asked for in the order of the text,
// since each binds its values. Whatever a user typed is bound, or is a name that the table is known to have.
type query struct {
	registry.Selection
	dialect          *sqldialect.Dialect
	phrases          phrases
	table, time, uid string            // quoted
	quoted           map[string]string // the table's columns, by their names in lower case

	arguments []any
	err       error
}

func (q *query) column(name string) string { return q.quoted[strings.ToLower(name)] }

func (q *query) bind(value any) string {
	q.arguments = append(q.arguments, value)
	return q.dialect.Placeholder(len(q.arguments) - 1)
}

func (q *query) bindTime(t time.Time) string {
	value, _ := q.dialect.Argument(epl.Int(t.UnixMilli()), sqldialect.Column{Kind: sqldialect.Time}) // any time fits
	return q.bind(value)
}

func (q *query) fill(phrase, column string, value any) string {
	var text strings.Builder
	for _, c := range phrase {
		switch c {
		case '@':
			text.WriteString(column)
		case '#':
			text.WriteString(q.bind(value))
		default:
			text.WriteRune(c)
		}
	}
	return text.String()
}

func (q *query) member(phrase, name string) string {
	if q.phrases.byPath {
		name = "$." + string(matchtext.AppendQuoted(nil, name))
	}
	return q.fill(phrase, q.column("data"), name)
}

// kindOf returns the type of a column of a rule's table.
func (q *query) kindOf(name string) sqldialect.Kind {
	at := slices.IndexFunc(q.Columns, func(c epl.Column) bool { return c.Name == name })
	if at < 0 {
		q.err = probe.Errorf(probe.Invalid, "no rule has written a column %q to %s", name, q.Table)
		return sqldialect.Dynamic
	}
	return sqldialect.KindOf(q.Columns[at].Type.Kind)
}

func (q *query) text(name string) string {
	switch {
	case q.Table == "":
		return q.member(q.phrases.memberText, name)
	case q.kindOf(name) == sqldialect.Bool:
		return q.fill("CASE WHEN @ THEN 'true' WHEN NOT @ THEN 'false' END", q.column(name), nil)
	}
	return q.fill(q.phrases.text, q.column(name), nil)
}

// numeric reports whether a column may hold numbers.
func (q *query) numeric(name string) bool {
	return q.Table == "" || q.kindOf(name) == sqldialect.Integer || q.kindOf(name) == sqldialect.Double
}

func (q *query) number(name string) string {
	if q.Table == "" {
		return q.member(q.phrases.memberNumber, name)
	} else if !q.numeric(name) && q.err == nil {
		q.err = probe.Errorf(probe.Invalid, "%s does not hold numbers", name)
	}
	return "(" + q.column(name) + " + 0e0)"
}

var literally = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

func (q *query) contains(expression, text string) string {
	return q.fill(q.phrases.contains, expression, "%"+literally.Replace(text)+"%")
}

func (q *query) condition(c registry.Condition) string {
	number, err := strconv.ParseFloat(c.Value, 64)
	isNumber := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) && q.numeric(c.Column)
	switch c.Operator {
	case "~":
		return q.contains(q.text(c.Column), c.Value)
	case "=":
		equal := q.text(c.Column) + " = " + q.bind(c.Value)
		if isNumber && math.Abs(number) < 1<<53 { // beyond that, a neighbour would pass for it
			return "(" + equal + " OR " + q.number(c.Column) + " = " + q.bind(number) + ")"
		}
		return equal
	case "!=":
		c.Operator = "="
		return "(" + q.condition(c) + ") IS NOT TRUE"
	case "<", "<=", ">", ">=":
		if isNumber {
			return q.number(c.Column) + " " + c.Operator + " " + q.bind(number)
		}
		return q.text(c.Column) + " " + c.Operator + " " + q.bind(c.Value)
	}
	q.err = probe.Errorf(probe.Invalid, "there is no operator %q", c.Operator)
	return ""
}

func (q *query) search() string {
	if q.Table == "" {
		inJSON := string(matchtext.AppendQuoted(nil, q.Text))
		return "(" + q.contains(q.column("message"), q.Text) + " OR " + q.contains(q.fill(q.phrases.text, q.column("data"), nil), inJSON[1:len(inJSON)-1]) + ")"
	}
	alternatives := []string{"1 = 0"}
	for _, column := range q.Columns {
		alternatives = append(alternatives, q.contains(q.text(column.Name), q.Text))
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// from returns the FROM and WHERE clauses.
func (q *query) from() string {
	all := []string{q.time + " IS NOT NULL"} // as it is in rows that someone else wrote
	if !q.From.IsZero() {
		all[0] = q.time + " >= " + q.bindTime(q.From)
	}
	if !q.Until.IsZero() {
		all = append(all, q.time+" < "+q.bindTime(q.Until))
	}
	if q.Rule != "" && q.Table == "" {
		all = append(all, q.column("rule")+" = "+q.bind(q.Rule))
	}
	if q.Severity != "" && q.Table == "" {
		all = append(all, q.column("severity")+" = "+q.bind(q.Severity))
	} else if q.Severity != "" {
		q.err = probe.Errorf(probe.Invalid, "only the general table has severities")
	}
	for _, c := range q.Conditions {
		all = append(all, q.condition(c))
	}
	if q.Text != "" {
		all = append(all, q.search())
	}
	return " FROM " + q.table + " WHERE " + strings.Join(all, " AND ")
}
