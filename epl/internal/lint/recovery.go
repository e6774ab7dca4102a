package lint

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// filterHidesRecovery finds Probe(not ok)#unique(url), in which nothing ever replaces a bad report.
func (q query) filterHidesRecovery(stream *ir.Stream) {
	i := slices.IndexFunc(stream.Windows, func(w *ir.Window) bool {
		return w.Name == "unique" || w.Name == "length" && w.Size.Op == ir.OpConst && w.Size.Value.Int() == 1 && stream.GroupWin != nil
	})
	if i < 0 || stream.Filter == nil || len(stream.Filter.Contained) > 0 || len(stream.Windows) > 1 && !endsIn(stream.Filter.Schema.Name, reports) {
		return // with a time window, #unique is also the way to count distinct failures
	}
	keys := slices.Concat(stream.Windows[i].Keys, stream.GroupWin)
	var kept, moved []string
	var first *ir.Expr
	for _, condition := range stream.Filter.Conditions {
		onKey := condition.Has(func(e *ir.Expr) bool {
			return slices.ContainsFunc(keys, func(key *ir.Expr) bool { return ir.Same(key, e) })
		})
		if onKey || !condition.Only(stream.Source) || !isBadState(condition) {
			kept = append(kept, condition.Text())
		} else if moved = append(moved, q.qualified(condition, stream)); first == nil {
			first = condition
		}
	}
	if first == nil {
		return
	}
	x := stream.Syntax.Filter
	filter := x.Type.Text()
	if kept != nil {
		filter += "(" + strings.Join(kept, ", ") + ")"
	}
	q.warn(first.Span, "filter after the window", append([]edit{replace(x, filter)}, q.addWhere(strings.Join(moved, " and "))...), neverRecovers)
}

const neverRecovers = "the window never sees the recovery: an event that fails this filter cannot replace one that passed it"

// insertHidesRecovery finds the same where the #unique is a named window's, and no other rule could mend it.
func (q query) insertHidesRecovery() {
	if q.Insert == nil || q.Streams[0].Filter == nil {
		return
	}
	store := q.Insert.Target.Store
	if store == nil || store.Table || q.writers[store] > 1 || len(store.Stream.Windows) != 1 || store.Stream.Windows[0].Name != "unique" {
		return
	}
	conditions := append(ir.Conjuncts(q.Where), q.Streams[0].Filter.Conditions...)
	if i := slices.IndexFunc(conditions, isBadState); i >= 0 {
		q.warn(conditions[i].Span, "insert every event, and test this in the rules that read "+store.Schema.Name, nil, neverRecovers)
	}
}

// isBadState tells `not ok` and `pct > 90` from `region = 'eu'`, and from `ok`, whose last event is a fair thing to keep.
func isBadState(e *ir.Expr) bool {
	named := func(e *ir.Expr, words []string) bool { return isColumn(bare(e)) && endsIn(columnName(bare(e)), words) }
	switch e.Op {
	case ir.OpOr, ir.OpAnd:
		return slices.ContainsFunc(e.Args, isBadState)
	case ir.OpNot:
		return isColumn(e.Args[0]) && !named(e.Args[0], badFlags)
	case ir.OpAny, ir.OpAll, ir.OpRange:
		return named(e.Args[0], states)
	case ir.OpCompare:
		subject, other := bare(e.Args[0]), e.Args[1]
		switch equal := e.Name == "="; {
		case !equal && e.Name != "!=":
			return subject.Type.Numeric() && (other.Op != ir.OpConst || other.Value.Number() != 0) // `bytes > 0` drops what is not valid
		case subject.Type == types.Bool && other.Op == ir.OpConst:
			return (other.Value.Bool() == equal) == named(subject, badFlags)
		default:
			return named(subject, states) && other.Op == ir.OpConst && slices.Contains(goodStates, strings.ToLower(string(other.Value.AppendText(nil)))) != equal
		}
	default:
		return named(e, badFlags)
	}
}

// qualified returns a filter's condition as a where clause must write it.
func (q query) qualified(condition *ir.Expr, stream *ir.Stream) string {
	text := condition.Text()
	if len(q.Streams) > 1 {
		text = renamed(condition, stream.Source, stream.Name)
	}
	if condition.Op == ir.OpOr {
		return "(" + text + ")"
	}
	return text
}

// renamed returns an expression's text with a source's columns read through an alias.
func renamed(e *ir.Expr, source *ir.Source, alias string) string {
	var edits []edit
	e.Has(func(part *ir.Expr) bool {
		if isColumn(part) && part.Source == source && part.Span.File != nil {
			edits = append(edits, replace(part.Span, alias+"."+columnName(part)))
		}
		return false
	})
	if e.Span.File != nil {
		if text, ok := rewrite(e.Span, edits); ok {
			return text
		}
	}
	return e.Text()
}
