package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// someTime stands in a suggestion where the rule gives no length of time to go by.
const (
	someTime  = "1 hour"
	someGuard = "where timer:within(" + someTime + ")"
)

// place is a node of a pattern, with what is known of the nodes around it.
type place struct {
	rule
	pattern *ir.Pattern
	*ir.Node
	guard *ir.Node // the nearest time limit around it
	ended bool     // something around it ends it
}

func (r rule) pattern(p *ir.Pattern) {
	root := place{rule: r, pattern: p, Node: p.Root, ended: r.Context.Ends() || r.tree.Context.Value == "" && r.Query == nil && r.On == nil}
	if isInstant(p.Root) && p.Root.Syntax != nil {
		root.atOnce([]*ir.Node{p.Root}, 0)
	}
	root.visit()
}

func (p place) visit() {
	switch {
	case p.Kind == ir.NodeEvery:
		p.oneAtATime()
		p.distinctForEver()
		if isInstant(p.Children[0]) {
			p.Node = p.Children[0]
			p.atOnce([]*ir.Node{p.Node}, 0)
			return
		}
	case isSequence(p.Node):
		if i := slices.IndexFunc(p.Children, isInstant); i >= 0 {
			p.atOnce(p.Children, i)
		} else if !p.lastStepTimed() {
			p.waitsForEver()
		}
		p.overlappingStarts()
	}
	if isTimeGuard(p.Node) {
		p.guard = p.Node
	}
	p.ended = p.ended || p.Kind == ir.NodeGuard || hasEnd(p.Node)
	for _, p.Node = range p.Children {
		p.visit()
	}
}

// hasEnd reports whether a node is `x and not y` or `x until y`.
func hasEnd(n *ir.Node) bool {
	negated := func(child *ir.Node) bool { return unguarded(child).Kind == ir.NodeNot }
	return n.Kind == ir.NodeAnd && slices.ContainsFunc(n.Children, negated) || n.Kind == ir.NodeRepeat && len(n.Children) > 1
}

// isInstant reports whether a node is true as soon as it starts.
func isInstant(n *ir.Node) bool {
	switch n = unguarded(n); n.Kind {
	case ir.NodeAnd:
		return !slices.ContainsFunc(n.Children, func(child *ir.Node) bool { return !isInstant(child) })
	case ir.NodeOr:
		return slices.ContainsFunc(n.Children, isInstant)
	default:
		return n.Kind == ir.NodeNot
	}
}

// atOnce reports step i, a `not` with nothing beside it to wait for.
func (p place) atOnce(steps []*ir.Node, i int) {
	var waits, absent []string
	var gather func(n *ir.Node)
	gather = func(n *ir.Node) {
		switch {
		case !isInstant(n):
			waits = append(waits, atom(n))
		case n.Kind == ir.NodeNot && isTimeGuard(n.Children[0]):
			waits = append(waits, "timer:interval("+limitOf(n.Children[0])+")")
			absent = append(absent, "not "+atom(n.Children[0].Children[0]))
		case n.Kind == ir.NodeNot:
			absent = append(absent, textOf(n.Syntax))
		default:
			if isTimeGuard(n) {
				waits = append(waits, "timer:interval("+limitOf(n)+")")
			}
			for _, child := range n.Children {
				gather(child)
			}
		}
	}
	gather(steps[i])
	var edits []edit
	texts, from, to := stepTexts(steps), i, i+1
	switch {
	case waits != nil:
	case i > 0 && steps[i-1].Kind == ir.NodeInterval:
		waits, from = []string{texts[i-1]}, i-1
	case to < len(steps) && !isInstant(steps[to]):
		waits, to = []string{texts[to]}, to+1
	case p.guard != nil:
		waits, edits = []string{"timer:interval(" + limitOf(p.guard) + ")"}, []edit{remove(guardOf(p.guard))}
	default:
		waits = []string{"timer:interval(" + someTime + ")"}
	}
	texts = slices.Replace(texts, from, to, "("+strings.Join(append(slices.Compact(waits), absent...), " and ")+")")
	p.warn(steps[i].Syntax, "join it by and to what it waits for", append(edits, replace(p.Syntax, arrows(texts...))),
		"this is true at once: not holds until its event comes, and nothing here waits for that")
}

// oneAtATime finds every (a -> b(key = a.key)).
func (p place) oneAtATime() {
	inner := p.Children[0]
	sequence := unguarded(inner)
	if !isSequence(sequence) || unguarded(sequence.Children[0]).Kind != ir.NodeEvent {
		return
	}
	first, rest := unguarded(sequence.Children[0]), sequence.Children[1:]
	keys := correlations(p.pattern, first, rest)
	if p.Query != nil {
		ir.Equalities(ir.Conjuncts(p.Query.Where), func(x, y *ir.Expr) {
			if columnOf(p.pattern, first, bare(x)) != nil && y.Reads(p.pattern.Source) {
				keys = append(keys, bare(x))
			}
		})
	}
	keys = slices.DeleteFunc(keys, func(key *ir.Expr) bool {
		column := columnOf(p.pattern, first, key)
		return column != nil && p.pinned(column, first.Filter)
	})
	if len(keys) == 0 {
		return
	}
	then := arrows(stepTexts(rest)...)
	if isTimeGuard(inner) {
		then = timed(rest, guardOf(inner).Text())
	} else if slices.ContainsFunc(rest, waitsUnbounded) {
		then = timed(rest, someGuard)
	}
	every := "every "
	if x := p.Syntax.(*syntax.EveryPattern); x.Distinct != nil {
		every = "every-distinct(" + x.File.Text[x.Distinct[0].Pos().Start:x.Distinct[len(x.Distinct)-1].Pos().End] + ") "
	}
	meant := arrows(every+atom(sequence.Children[0]), then)
	if p.Node != p.pattern.Root {
		meant = "(" + meant + ")"
	}
	p.warn(p.Syntax, "put every on the first step alone", []edit{replace(p.Syntax, meant)},
		"this follows one %s at a time, and misses the others until that one has finished", keys[0].Text())
}

// waitsUnbounded reports whether nothing but its own match can end a step.
func waitsUnbounded(n *ir.Node) bool {
	if n.Timed() || hasEnd(n) || n.Kind == ir.NodeGuard {
		return false
	} else if n.Kind == ir.NodeEvent || n.Kind == ir.NodeEvery {
		return true
	}
	return slices.ContainsFunc(n.Children, waitsUnbounded)
}

// lastStepTimed finds a -> b -> c where timer:within(…).
func (p place) lastStepTimed() bool {
	n := len(p.Children)
	last := p.Children[n-1]
	if n < 3 || p.guard != nil || !isTimeGuard(last) || !slices.ContainsFunc(p.Children[1:n-1], waitsUnbounded) {
		return false
	} else if last.Syntax.Pos().End != p.Syntax.Pos().End { // it has parentheses of its own, so it is meant
		return false
	}
	steps := append(slices.Clone(p.Children[1:n-1]), last.Children[0])
	meant := arrows(stepTexts(p.Children[:1])[0], timed(steps, guardOf(last).Text()))
	p.warn(guardOf(last), "put the steps that it covers in parentheses", []edit{replace(p.Syntax, meant)},
		"this limit covers only the last step; the steps before it may take any time")
	return true
}

// waitsForEver finds every a -> b, in which each a is kept until its b comes.
func (p place) waitsForEver() {
	i := slices.IndexFunc(p.Children, func(n *ir.Node) bool { return n.Kind == ir.NodeEvery && len(events(n)) > 0 })
	if i < 0 || p.ended {
		return
	}
	rest := p.Children[i+1:]
	j := slices.IndexFunc(rest, func(n *ir.Node) bool { return waitsUnbounded(n) && !p.isNextOfItsKind(p.Children[i], n) })
	if j >= 0 {
		meant := arrows(append(stepTexts(p.Children[:i+1]), timed(rest, someGuard))...)
		p.warn(rest[j].Syntax, "give it a time limit", []edit{replace(p.Syntax, meant)},
			"each match waits here for ever if its event never comes, so state grows without end")
	}
}

// isNextOfItsKind reports whether whatever starts a wait also ends the one before it, for a fixed number of keys.
func (p place) isNextOfItsKind(every, step *ir.Node) bool {
	first := startingEvent(every)
	if step.Kind == ir.NodeRepeat {
		step = step.Children[0]
	}
	if first == nil || step.Kind != ir.NodeEvent || !implies(first.Filter, step.Filter) {
		return false
	}
	_, dynamic := step.Filter.Split()
	keys := correlations(p.pattern, first, []*ir.Node{step})
	return len(keys) == len(dynamic) && !slices.ContainsFunc(keys, isOpenEnded)
}

func (p place) distinctForEver() {
	if i := slices.IndexFunc(p.Distinct, isOpenEnded); i >= 0 && p.Span == nil && !p.ended {
		keys := p.Syntax.(*syntax.EveryPattern).Distinct
		p.warn(p.Distinct[i].Span, "say how long a key is remembered", []edit{after(keys[len(keys)-1], ", "+someTime)},
			"each %s is remembered for ever, so state grows without end", p.Distinct[i].Text())
	}
}

// overlappingStarts finds every a -> [4] a, in which each event that is counted starts a count of its own.
func (p place) overlappingStarts() {
	every, rest := p.Children[0], p.Children[1:]
	first := startingEvent(every)
	if first == nil || every.Distinct != nil || p.pattern.Discard || p.pattern.Suppress || p.Query != nil && (p.Query.Output != nil || p.Query.Grouped()) {
		return
	}
	keys := correlations(p.pattern, first, rest)
	if repeats(first, len(keys), rest) < 2 {
		return
	}
	const message = "each of the repeated events starts a match of its own, so one run of them gives several matches"
	if len(keys) == 0 {
		meant := "every (" + arrows(append([]string{atom(every.Children[0])}, stepTexts(rest)...)...) + ")"
		p.warn(every.Syntax, "start again only when a match has ended", []edit{replace(p.Syntax, meant)}, message)
		return
	}
	limit := someTime
	p.Walk(func(n *ir.Node) {
		if isTimeGuard(n) && n.Span.Fixed() {
			limit = n.Span.Text()
		}
	})
	meant := fmt.Sprintf("every-distinct(%s, %s) %s", ir.Texts(keys), limit, atom(every.Children[0]))
	p.warn(every.Syntax, "start once for each key, with every-distinct", []edit{replace(every.Syntax, meant)}, message)
}

// repeats counts, up to two for a repeat, the events of some steps that would also start the pattern again.
// One that is compared with the first by more than its keys, as in a rising trend, is no mere repeat.
func repeats(first *ir.Node, keys int, steps []*ir.Node) (count int) {
	for _, step := range steps {
		switch step = unguarded(step); step.Kind {
		case ir.NodeEvent:
			if _, dynamic := step.Filter.Split(); len(dynamic) <= keys && implies(step.Filter, first.Filter) {
				count++
			}
		case ir.NodeRepeat:
			count += 2 * repeats(first, keys, step.Children[:1])
		case ir.NodeSequence, ir.NodeAnd:
			count += repeats(first, keys, step.Children)
		default:
		}
		count = min(count, 2)
	}
	return count
}
