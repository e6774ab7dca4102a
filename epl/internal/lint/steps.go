package lint

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// events lists the nodes of a pattern that take events.
func events(root *ir.Node) (found []*ir.Node) {
	root.Walk(func(n *ir.Node) {
		if n.Kind == ir.NodeEvent {
			found = append(found, n)
		}
	})
	return found
}

// unguarded returns what is inside a node's guards.
func unguarded(n *ir.Node) *ir.Node {
	for n.Kind == ir.NodeGuard {
		n = n.Children[0]
	}
	return n
}

// isSequence is false for one with a limited arrow, whose author has thought about its state.
func isSequence(n *ir.Node) bool {
	x, ok := n.Syntax.(*syntax.ListPattern)
	return ok && n.Kind == ir.NodeSequence && x.Limits == nil
}

// startingEvent returns the a of `every a`, or nil.
func startingEvent(n *ir.Node) *ir.Node {
	if n.Kind != ir.NodeEvery || unguarded(n.Children[0]).Kind != ir.NodeEvent {
		return nil
	}
	return unguarded(n.Children[0])
}

// correlations lists what the events below some nodes must equal, of one earlier event.
func correlations(p *ir.Pattern, earlier *ir.Node, later []*ir.Node) (keys []*ir.Expr) {
	for _, step := range later {
		for _, n := range events(step) {
			ir.Equalities(n.Filter.Conditions, func(x, y *ir.Expr) {
				same := func(key *ir.Expr) bool { return ir.Same(key, bare(y)) }
				if x.Reads(n.Filter.Source) && y.Has(func(e *ir.Expr) bool { return columnOf(p, earlier, e) != nil }) && !slices.ContainsFunc(keys, same) {
					keys = append(keys, bare(y))
				}
			})
		}
	}
	return keys
}

// columnOf returns the column of an event's filter that e reads through its tag, or nil.
func columnOf(p *ir.Pattern, event *ir.Node, e *ir.Expr) *ir.Expr {
	if event.Tag == nil || !isColumn(e) || e.Source != p.Source {
		return nil
	}
	i := slices.IndexFunc(event.Tag.Columns, func(c ir.TagColumn) bool { return c.At == e.Index && c.From >= 0 })
	if i < 0 {
		return nil
	}
	return event.Filter.Source.Column(event.Tag.Columns[i].From)
}

// implies reports whether every event that one filter takes also passes the other's own conditions.
func implies(narrow, wide *ir.Filter) bool {
	has, _ := narrow.Split()
	needs, _ := wide.Split()
	keys := map[string]bool{}
	for _, condition := range has {
		keys[condition.Key()] = true
	}
	return narrow.Schema == wide.Schema && !slices.ContainsFunc(needs, func(e *ir.Expr) bool { return !keys[e.Key()] })
}

// atom returns a node's text so that it can stand anywhere.
func atom(n *ir.Node) string {
	if len(n.Children) == 0 {
		return textOf(n.Syntax)
	}
	return "(" + textOf(n.Syntax) + ")"
}

// stepTexts returns the nodes' texts so that they can stand beside an arrow or an and.
func stepTexts(nodes []*ir.Node) []string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		if _, isList := n.Syntax.(*syntax.ListPattern); isList {
			texts[i] = atom(n)
		} else {
			texts[i] = textOf(n.Syntax)
		}
	}
	return texts
}

func arrows(steps ...string) string { return strings.Join(steps, " -> ") }

// timed returns steps under one time limit.
func timed(steps []*ir.Node, guard string) string {
	if len(steps) == 1 {
		return atom(steps[0]) + " " + guard
	}
	return "(" + arrows(stepTexts(steps)...) + ") " + guard
}

// guardOf returns the `where timer:within(…)` of a guard.
func guardOf(n *ir.Node) syntax.Span {
	x := n.Syntax.(*syntax.GuardPattern)
	span := keywordBefore("where", x.Name)
	span.End = x.End
	return span
}

func isTimeGuard(n *ir.Node) bool { return n.Kind == ir.NodeGuard && n.Span != nil }

func limitOf(guard *ir.Node) string { return textOf(guard.Syntax.(*syntax.GuardPattern).Args[0]) }
