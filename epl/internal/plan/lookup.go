package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// lookup turns the conditions that compare a key, which the stored rows can be indexed by, with a probe.
func (p planner) lookup(conditions []*ir.Expr, isKey, isProbe func(*ir.Expr) bool) *ir.Lookup {
	l := &ir.Lookup{}
	var rest []*ir.Expr
	for _, condition := range conditions {
		if key, op, probe := sides(condition, isKey, isProbe); op == "=" && key.Type.Scalar() && p.may(KeyIndex) {
			l.Keys, l.Probes = append(l.Keys, key), append(l.Probes, probe)
		} else {
			rest = append(rest, condition)
		}
	}
	if l.Rest = ir.And(rest); len(l.Keys) == 0 && p.may(RangeIndex) {
		l.Range = bounds(rest, isKey, isProbe)
	}
	return l
}

// sides reads a condition as `key op probe`. The op is "" if it is no such thing.
func sides(e *ir.Expr, isKey, isProbe func(*ir.Expr) bool) (key *ir.Expr, op string, probe *ir.Expr) {
	if e.Op != ir.OpCompare {
		return nil, "", nil
	}
	x, y := unwidened(e.Args[0]), unwidened(e.Args[1])
	if isKey(x) && isProbe(y) {
		return x, e.Name, y
	} else if isKey(y) && isProbe(x) {
		return y, ir.Mirrored[e.Name], x
	}
	return nil, "", nil
}

// unwidened drops the conversion from int to long, which changes no value.
func unwidened(e *ir.Expr) *ir.Expr {
	if e.Op == ir.OpConvert && e.Type.Kind == types.KindLong && e.Args[0].Type.Integral() {
		return e.Args[0]
	}
	return e
}

func bounds(conditions []*ir.Expr, isKey, isProbe func(*ir.Expr) bool) *ir.Range {
	var r *ir.Range
	for _, condition := range conditions {
		var low, high *ir.Expr
		key, op, probe := sides(condition, isKey, isProbe)
		switch args := condition.Args; {
		case op == "<" || op == "<=":
			high = probe
		case op == ">" || op == ">=":
			low = probe
		case condition.Op == ir.OpRange && condition.Index == 0 && isKey(unwidened(args[0])) && isProbe(args[1]) && isProbe(args[2]):
			key = unwidened(args[0])
			low = &ir.Expr{Op: ir.OpExtreme, Name: "min", Type: args[1].Type, Args: args[1:]}
			high = &ir.Expr{Op: ir.OpExtreme, Name: "max", Type: args[1].Type, Args: args[1:]}
		default:
			continue
		}
		if r == nil && key.Type.Scalar() {
			r = &ir.Range{Key: key}
		}
		if r != nil && ir.Same(r.Key, key) {
			r.Low, r.High = firstOf(r.Low, low), firstOf(r.High, high)
		}
	}
	return r
}

func firstOf(a, b *ir.Expr) *ir.Expr {
	if a != nil {
		return a
	}
	return b
}

// rowLookup finds the rows of a window that the rule keeps itself.
func (p planner) rowLookup(conditions []*ir.Expr, rows *ir.Source) *ir.Lookup {
	return p.lookup(conditions, func(e *ir.Expr) bool { return e.Reads(rows) && e.Only(rows) }, probeFor(rows))
}

// storeLookup finds the rows of a named window or a table, whose indexes are of plain columns.
func (p planner) storeLookup(conditions []*ir.Expr, rows *ir.Source) *ir.Lookup {
	return p.lookup(conditions, func(e *ir.Expr) bool { return isPlainColumn(e, rows) }, probeFor(rows))
}

func isPlainColumn(e *ir.Expr, rows *ir.Source) bool {
	return e.Op == ir.OpColumn && e.Source == rows && e.Index >= 0 && !slices.Contains(rows.Computed, e.Index)
}

func probeFor(rows *ir.Source) func(*ir.Expr) bool {
	return func(e *ir.Expr) bool { return !e.Reads(rows) }
}

func (p planner) streamLookup(conditions []*ir.Expr, stream *ir.Stream) *ir.Lookup {
	if stream.Direct {
		return p.storeLookup(slices.Concat(conditions, stream.Filter.Conditions), stream.Source)
	}
	return p.rowLookup(conditions, stream.Source)
}
