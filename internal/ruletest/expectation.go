package ruletest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// expectation describes one row. What it leaves out may be anything.
type expectation struct {
	rowItem
	line    int
	millis  int64
	columns []expectedColumn
}

type expectedColumn struct {
	name  string
	index int
	value epl.Value
}

func (l *loader) expectation(item rowItem, testLine int) expectation {
	x := expectation{rowItem: item, line: cmp.Or(item.At.line, item.Rule.line, item.State.line, item.Message.line, testLine)}
	if item.At.given() {
		x.millis = l.instant(item.At)
	}
	if item.State.given() && item.State.text != epl.Firing && item.State.text != epl.Resolved {
		l.fail(item.State.line, "%s", unknown("state", item.State.text, []string{epl.Firing, epl.Resolved}))
	}
	rule := l.rule(item.Rule, x.line)
	if rule == nil {
		return x
	}
	x.Rule.text = rule.Name
	known := make([]string, len(rule.Columns))
	for i, column := range rule.Columns {
		known[i] = column.Name
		if node, ok := item.Row[column.Name]; ok {
			x.columns = append(x.columns, expectedColumn{column.Name, i, l.value(&node, column.Type)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(item.Row)) {
		if !slices.Contains(known, name) {
			l.fail(item.Row[name].Line, "%s", unknown("column of "+rule.Name, name, known))
		}
	}
	return x
}

// rule returns the emitting rule of that name. If there is only one, it need not be named.
func (l *loader) rule(name scalar, line int) *epl.Rule {
	emitting := slices.DeleteFunc(slices.Clone(l.program.Rules()), func(r *epl.Rule) bool { return !r.Emits })
	known := make([]string, len(emitting))
	for i, rule := range emitting {
		if known[i] = rule.Name; rule.Name == name.text || !name.given() && len(emitting) == 1 {
			return rule
		}
	}
	if name.given() {
		l.fail(line, "%s", unknown("rule", name.text, known))
	} else {
		l.fail(line, `%d rules emit rows, so an expected row needs "rule"`, len(emitting))
	}
	return nil
}

// differences lists how a row of the expected rule departs from x.
func (x *expectation) differences(m *epl.Match, start int64) (found []string) {
	differ := func(what string, got, want any) {
		found = append(found, fmt.Sprintf("%s is %v, not %v", what, got, want))
	}
	if at := m.Time.UnixMilli(); x.At.given() && at != x.millis {
		differ("the time", offset(at-start), offset(x.millis-start))
	}
	if x.State.given() && m.State != x.State.text {
		differ("the state", cmp.Or(m.State, "empty"), x.State.text)
	}
	if m.Removed != x.Removed {
		differ("removed", m.Removed, x.Removed)
	}
	if x.Message.given() && m.Message() != x.Message.text {
		differ("the message", show(epl.String(m.Message())), show(epl.String(x.Message.text)))
	}
	for _, column := range x.columns {
		if got := m.Values[column.index]; !same(column.value, got) {
			differ(column.name, show(got), show(column.value))
		}
	}
	return found
}

func (x *expectation) describe(start int64) string {
	parts := []string{"any time", x.Rule.text, x.State.text}
	if x.At.given() {
		parts[0] = offset(x.millis - start)
	}
	if x.Removed {
		parts = append(parts, "(removed)")
	}
	for _, column := range x.columns {
		parts = append(parts, column.name+"="+show(column.value))
	}
	if x.Message.given() {
		parts = append(parts, " # "+x.Message.text)
	}
	return join(parts...)
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func show(v epl.Value) string { return string(matchtext.AppendValueJSON(nil, v)) }

// tolerance lets 0.333333 stand for a third. Larger doubles must agree to nine digits.
const tolerance = 1e-6

func same(want, got epl.Value) bool {
	switch kind := got.Kind(); {
	case kind == epl.KindFloat && (want.Kind() == epl.KindInt || want.Kind() == epl.KindFloat),
		kind == epl.KindInt && want.Kind() == epl.KindFloat:
		return near(want.Number(), got.Number())
	case kind != want.Kind():
		return false
	case kind == epl.KindList:
		return slices.EqualFunc(want.Items(), got.Items(), same)
	case kind == epl.KindMap:
		pairs := want.Items()
		for i := 0; i < len(pairs); i += 2 {
			if !same(pairs[i+1], got.Lookup(pairs[i])) {
				return false
			}
		}
		return true
	}
	return want.String() == got.String()
}

func near(want, got float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return cmp.Compare(want, got) == 0
	}
	return math.Abs(want-got) <= max(tolerance, math.Abs(want)*1e-9)
}
