package lint

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// sustainedFromOneSample finds `having min(x) > 90` over a window that need not be full.
func (q query) sustainedFromOneSample() bool {
	w, conditions := q.soleWindow("time", "ext_timed", "length"), ir.Conjuncts(q.Having)
	if w == nil || q.Alert != nil && q.Alert.For > 0 || slices.ContainsFunc(conditions, showsCoverage) ||
		q.Output != nil && (q.Output.After != nil || q.Output.AfterEvents != nil) {
		return false
	}
	for _, condition := range conditions {
		measure, op, _ := threshold(condition)
		if op == "" || aggregateIn(measure, map[byte]string{'>': "min", '<': "max"}[op[0]]) == nil || aggregateIn(measure).Filter != nil {
			continue
		}
		const message = "this is true from a group's very first event: %s covers what has come so far, not %s"
		a := aggregateIn(measure)
		if w.Span != nil {
			q.warn(condition.Span, "to wait until it has held that long, use @Alert(for=…)", q.heldFor(w.Span, a), message, a.Name, "a full "+w.Span.Text())
		} else if w.Size.Op == ir.OpConst && w.Size.Value.Int() > 1 && q.lastWindow() != nil {
			edits := append(and(q.x.Having, "count(*) = "+w.Size.Text()), q.windowForEachGroup()...)
			q.warn(condition.Span, "wait until the window is full", edits, message, a.Name, "all "+w.Size.Text()+" events")
		}
		return true
	}
	return false
}

// showsCoverage reports whether a condition may be there to ask for enough events, or old enough ones.
func showsCoverage(e *ir.Expr) bool {
	if _, op, _ := threshold(e); leastCount(e) == 1 || op != "" && e.Args[0].Op == ir.OpAggregate && hasAggregate(e, "min", "max", "avg", "last") && !e.HasOp(ir.OpNow) {
		return false
	}
	return hasAggregate(e) || e.HasOp(ir.OpNow) || e.HasOp(ir.OpPrevious) || e.HasOp(ir.OpPrev) || e.HasOp(ir.OpSubquery)
}

func (q query) heldFor(span *ir.Duration, a *ir.Aggregate) []edit {
	alert := "@Alert(for='" + span.Text() + "'"
	if q.Alert != nil && q.Alert.KeepFiringFor > 0 {
		alert += ", keep_firing_for='" + ir.PeriodText(q.Alert.KeepFiringFor) + "'"
	}
	edits := q.asAlert(alert + ")")
	if edits == nil || !span.Fixed() {
		return nil
	}
	q.calls([]string{a.Name}, func(call *syntax.Call, _ bool) {
		if len(call.Args) == 1 && syntax.Print(call.Args[0]) == printed(a.Args[0]) {
			edits = append(edits, replace(call.Name, "last"))
		}
	})
	return edits
}

func printed(e *ir.Expr) string {
	if x, errors := syntax.ParseExpr(&syntax.File{Text: e.Text()}); len(errors) == 0 {
		return syntax.Print(x)
	}
	return ""
}

// repeatedAction finds a threshold on a sliding window that acts on every change while it holds.
func (q query) repeatedAction() {
	if len(q.Actions) == 0 || q.Alert != nil || q.Output != nil || q.batched() || !hasAggregate(q.Having) || q.Having.HasOp(ir.OpPrevious) {
		return
	}
	// A row for each event is fair if it is about that event: a duplicate, or one beyond the rest of its group.
	conditions := ir.Conjuncts(q.Having)
	if !q.PerGroup && (q.Having.Reads(q.Sources()...) || slices.ContainsFunc(conditions, isOrdinal)) || len(windows(q.Streams[0])) == 0 && slices.ContainsFunc(conditions, isOrdinal) {
		return
	}
	q.warn(q.x.Having, "to act once when it becomes true, use @Alert", q.asAlert("@Alert"),
		"the action runs again for each event that enters or leaves the window while this is true")
}

// isOrdinal reports whether a condition picks events by their place: the nth, the first n, or all but the first.
func isOrdinal(e *ir.Expr) bool {
	measure, op, _ := threshold(e)
	return op != "" && aggregateIn(measure, "count") != nil && (op[0] != '>' || leastCount(e) == 2)
}

// outlierInBaseline finds an event that is measured against a deviation which includes it.
func (q query) outlierInBaseline() {
	if q.batched() || len(q.Previous) > 0 {
		return
	}
	for _, test := range append(ir.Conjuncts(q.Having), q.Columns...) {
		var spread *ir.Aggregate
		if !test.Has(func(e *ir.Expr) bool { spread = aggregateIn(e, "stddev", "avedev"); return spread != nil }) {
			continue
		}
		subject := bare(spread.Args[0])
		if !test.Has(func(e *ir.Expr) bool {
			last := aggregateIn(e, "last")
			return ir.Same(e, subject) || last != nil && ir.Same(last.Args[0], subject)
		}) {
			continue
		}
		var edits []edit
		q.calls([]string{"avg", "stddev", "avedev", "median"}, func(call *syntax.Call, _ bool) {
			edits = append(edits, replace(call, "previous("+call.Text()+")"))
		})
		q.warn(test.Span, "compare it with the baseline before it, using previous", edits,
			"the average and deviation include this event, so an outlier hides itself")
		return
	}
}

// silentOnNoTraffic finds a lower bound that goes quiet when it is needed most.
func (q query) silentOnNoTraffic() {
	w := q.soleWindow("time", "time_batch", "time_length_batch", "time_accum", "tumble")
	if w == nil || slices.ContainsFunc(ir.Conjuncts(q.Having), func(e *ir.Expr) bool { return leastCount(e) > 0 }) {
		return
	}
	handled := q.Having.Has(func(e *ir.Expr) bool {
		measure, op, _ := threshold(e)
		return e.Op == ir.OpIs || w.Name != "tumble" && op != "" && op[0] != '>' && aggregateIn(measure, "count") != nil
	})
	var tests []*ir.Expr
	for _, condition := range ir.Conjuncts(q.Having) {
		if tests = append(tests, condition); condition.Op == ir.OpOr {
			tests = append(tests, condition.Args...)
		}
	}
	for _, test := range tests {
		measure, op, limit := threshold(test)
		if handled || !holdsForZero(op, limit) {
			continue
		}
		for measure.Op == ir.OpArithmetic && (measure.Name == "/" || measure.Name == "*") && !hasAggregate(measure.Args[1]) {
			measure = bare(measure.Args[0])
		}
		var edits []edit
		if aggregateIn(measure, "sum") != nil {
			edits = append(edits, replace(measure.Span, "coalesce("+measure.Text()+", 0)"))
		}
		counted := edits != nil || aggregateIn(measure, "count") != nil || measure.Op == ir.OpCoalesce
		if w.Name == "tumble" && counted && q.lastWindow() != nil && len(q.GroupBy) == 0 {
			edits = append(edits, replace(q.lastWindow(), fmt.Sprintf("#time_batch(%s, 0L, 'FORCE_UPDATE, START_EAGER')", w.Span.Text())))
			if slices.ContainsFunc(q.Exprs(), func(e *ir.Expr) bool { return e.HasOp(ir.OpWindowBound) }) {
				edits = nil
			}
			q.warn(test.Span, "use a batch that is given even when it is empty, and coalesce for a sum", edits,
				"this is silent when traffic stops: #tumble gives no row for an empty period")
		} else if edits != nil && w.Name != "tumble" {
			q.warn(test.Span, "count it as 0, with coalesce", edits, "this is silent when traffic stops: the sum of no events is null, not 0")
		}
	}
}

func holdsForZero(op string, limit *ir.Expr) bool {
	if op == "" || limit.Op != ir.OpConst {
		return op == "<" || op == "<="
	}
	n := limit.Value.Number()
	return op == "<" && n > 0 || op == "<=" && n >= 0 || op == "=" && n == 0
}
