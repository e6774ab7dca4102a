package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/calendar"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// patternChecker checks one pattern.
type patternChecker struct {
	*statement
	*ir.Pattern
}

func newTagged() ir.Tagged { return ir.Tagged{Source: &ir.Source{Shape: &ir.Shape{}}} }

func (s *statement) pattern(x syntax.Pattern, outer *scope) *ir.Pattern {
	p := patternChecker{s, &ir.Pattern{Tagged: newTagged()}}
	p.Root = p.node(x, outer.inner("a pattern"))
	p.Tags = p.Root.Defines
	s.out.Patterns = append(s.out.Patterns, p.Pattern)
	return p.Pattern
}

func (s *statement) patternNotes(p *ir.Pattern, notes []*syntax.Annotation) {
	for _, note := range notes {
		switch strings.ToLower(note.Name.Value) {
		case "discardpartialsonmatch":
			p.Discard = true
		case "suppressoverlappingmatches":
			p.Suppress = true
		default:
			s.misspelt(note.Name, []string{"DiscardPartialsOnMatch", "SuppressOverlappingMatches"}, "a pattern has no annotation named %s", note.Name.Value)
		}
	}
	if p.Discard || p.Suppress {
		p.Root.Walk(func(n *ir.Node) {
			for _, tag := range n.Defines {
				p.Column(tag, ir.TagSerial)
			}
		})
	}
}

// seeing returns a scope in which some tags have been matched.
func (p patternChecker) seeing(tags []*ir.Tag, outer *scope) *scope {
	sc := outer.same()
	for _, tag := range tags {
		sc.define(tag.Name, p.tagOperand(&p.Tagged, tag))
	}
	return sc
}

func (p patternChecker) node(x syntax.Pattern, sc *scope) (n *ir.Node) {
	defer func() { n.Syntax = x }()
	switch x := x.(type) {
	case *syntax.EventPattern:
		return p.event(x, sc)
	case *syntax.TimerPattern:
		return p.timer(x, sc)
	case *syntax.NotPattern:
		return &ir.Node{Kind: ir.NodeNot, Children: []*ir.Node{p.node(x.X, sc)}}
	case *syntax.EveryPattern:
		return p.every(x, sc)
	case *syntax.GuardPattern:
		return p.guard(x, sc)
	case *syntax.RepeatPattern:
		return p.repeat(x, sc)
	default:
		return p.list(x.(*syntax.ListPattern), sc)
	}
}

func (p patternChecker) wrap(kind ir.NodeKind, x syntax.Pattern, sc *scope) *ir.Node {
	child := p.node(x, sc)
	return &ir.Node{Kind: kind, Children: []*ir.Node{child}, Defines: child.Defines}
}

func (p patternChecker) event(x *syntax.EventPattern, sc *scope) *ir.Node {
	n, alias := &ir.Node{Kind: ir.NodeEvent}, x.Tag.Value
	if n.Filter, _ = p.filter(x.Filter, alias, sc); len(x.Filter.Contained) > 0 {
		p.hintf(x.Filter.Contained[0], "insert them into a stream first", "a pattern cannot read contained events")
	} else if store := n.Filter.Schema.Store; store != nil && store.Table {
		p.errorf(x.Filter.Type, "a table is not a stream of events")
	}
	if x.Consume != nil {
		n.Consume = p.fixedCount(x.Consume, sc, 0, "the level of @consume")
	}
	if alias == "" {
		return n
	}
	i := slices.IndexFunc(p.Tags, func(tag *ir.Tag) bool { return tag.Name == alias })
	if i < 0 {
		i, p.Tags = len(p.Tags), append(p.Tags, &ir.Tag{Name: alias, Schema: n.Filter.Schema})
	} else if earlier := p.Tags[i].Schema; earlier != n.Filter.Schema && earlier.Name != "" && n.Filter.Schema.Name != "" {
		p.errorf(x.Tag, "the tag %s is already used for events of type %s", alias, earlier.Name)
	}
	n.Tag, n.Defines = p.Tags[i], []*ir.Tag{p.Tags[i]}
	return n
}

func (p patternChecker) timer(x *syntax.TimerPattern, sc *scope) *ir.Node {
	switch x.Name.Value {
	case "at":
		return &ir.Node{Kind: ir.NodeAt, Calendar: p.calendar(x, x.Args, sc)}
	case "schedule":
		return &ir.Node{Kind: ir.NodeSchedule, Schedule: p.schedule(x, sc)}
	}
	n := &ir.Node{Kind: ir.NodeInterval}
	if p.arity(x, "timer:interval", x.Args, 1, 1, "timer:interval(30 sec)") {
		n.Span = p.duration(x.Args[0], sc)
	}
	return n
}

func (p patternChecker) schedule(x *syntax.TimerPattern, sc *scope) *ir.Schedule {
	schedule := &ir.Schedule{}
	positional, options := splitArgs(x.Args)
	if len(positional) > 0 || len(options) == 0 {
		p.errorf(x, "timer:schedule takes iso:, or any of repetitions:, date: and period:")
	}
	for _, option := range options {
		switch strings.ToLower(option.Name.Value) {
		case "iso":
			if schedule.ISO = p.typed(option.X, sc, types.String, "iso"); schedule.ISO.Op == ir.OpConst && schedule.ISO.Type != invalidType {
				if _, err := calendar.ParseSchedule(schedule.ISO.Value.Str(), p.Zone); err != nil {
					p.errorf(option.X, "%v", err)
				}
			}
		case "repetitions":
			schedule.Repetitions = p.typed(option.X, sc, types.Long, "repetitions")
		case "period":
			schedule.Period = p.positiveDuration(option.X, sc)
		case "date":
			date := p.expr(option.X, sc)
			if date.Type == types.String {
				date = p.operation(option, ir.OpParseDate, "", types.Long, date, text("iso"))
			}
			if schedule.Date = p.as(date, types.Long, "date"); date.Op == ir.OpConst && date.Value.IsNull() && !p.failed {
				p.errorf(option.X, "this is not a date such as '2030-01-31T09:00:00Z'")
			}
		default:
			p.misspelt(option.Name, []string{"iso", "repetitions", "date", "period"}, "timer:schedule has no option named %s", option.Name.Value)
		}
	}
	return schedule
}

func (p patternChecker) every(x *syntax.EveryPattern, sc *scope) *ir.Node {
	n := p.wrap(ir.NodeEvery, x.X, sc)
	keys := x.Distinct
	if len(keys) > 1 {
		switch last := keys[len(keys)-1]; last.(type) {
		case *syntax.Period, *syntax.Literal:
			n.Span, keys = p.positiveDuration(last, sc), keys[:len(keys)-1]
		}
	}
	if len(keys) > 0 {
		n.Distinct = p.exprs(keys, p.seeing(n.Defines, sc))
	}
	return n
}

func (p patternChecker) guard(x *syntax.GuardPattern, sc *scope) *ir.Node {
	n := p.wrap(ir.NodeGuard, x.X, sc)
	switch name := x.Name.Value; {
	case name == "while" && p.arity(x, name, x.Args, 1, 1, "while (condition)"):
		n.While = p.condition(x.Args[0], p.seeing(n.Defines, sc))
	case name == "within" && p.arity(x, "timer:within", x.Args, 1, 1, "timer:within(30 sec)"):
		n.Span = p.duration(x.Args[0], sc)
	case name == "withinmax" && p.arity(x, "timer:withinmax", x.Args, 2, 2, "timer:withinmax(30 sec, 5)"):
		n.Span, n.Max = p.duration(x.Args[0], sc), p.typed(x.Args[1], sc, types.Long, "the number of matches")
	}
	return n
}

func (p patternChecker) repeat(x *syntax.RepeatPattern, sc *scope) *ir.Node {
	n := p.wrap(ir.NodeRepeat, x.X, sc)
	n.Low = p.typed(x.Low, sc, types.Long, "the bound of a repeat")
	if n.Max = n.Low; x.High != x.Low {
		n.Max = p.typed(x.High, sc, types.Long, "the bound of a repeat")
	}
	switch fixed := func(e *ir.Expr) bool { return e != nil && e.Op == ir.OpConst && e.Type != invalidType }; {
	case x.Until == nil && (n.Low == nil || !ir.Same(n.Low, n.Max)):
		p.errorf(x, "a repeat with a range needs until, to say when it ends")
	case fixed(n.Max) && n.Max.Value.Int() < 1, fixed(n.Low) && n.Low.Value.Int() < 0, fixed(n.Low) && fixed(n.Max) && n.Low.Value.Int() > n.Max.Value.Int():
		p.errorf(x, "the bounds of a repeat must be positive, the lower first")
	}
	for _, item := range n.Defines {
		n.Arrays = append(n.Arrays, &ir.Tag{Name: item.Name, Schema: item.Schema, Array: true, Item: item})
	}
	if n.Defines = n.Arrays; x.Until != nil {
		until := p.node(x.Until, sc)
		n.Children, n.Defines = append(n.Children, until), p.merge(x, n.Arrays, until.Defines)
	}
	return n
}

func (p patternChecker) merge(at syntax.Node, tags, more []*ir.Tag) []*ir.Tag {
	tags = slices.Clone(tags)
	for _, tag := range more {
		if i := slices.IndexFunc(tags, func(t *ir.Tag) bool { return t.Name == tag.Name }); i < 0 {
			tags = append(tags, tag)
		} else if tags[i] != tag {
			p.errorf(at, "the tag %s is repeated, so it cannot be used in another part of the pattern", tag.Name)
		}
	}
	return tags
}

func (p patternChecker) list(x *syntax.ListPattern, sc *scope) *ir.Node {
	n := &ir.Node{Kind: map[string]ir.NodeKind{"and": ir.NodeAnd, "or": ir.NodeOr, "->": ir.NodeSequence}[x.Op]}
	for i, item := range x.Items {
		inner := sc
		if n.Kind == ir.NodeSequence {
			inner = p.seeing(n.Defines, sc)
		}
		// A limited arrow ends a sequence of its own, which is then the first step of the rest.
		if i > 1 && x.Limits != nil && (x.Limits[i-1] != nil || n.Max != nil) {
			n = &ir.Node{Kind: ir.NodeSequence, Children: []*ir.Node{n}, Defines: n.Defines}
		}
		if i > 0 && x.Limits != nil {
			n.Max = p.typed(x.Limits[i-1], sc, types.Long, "the limit of an arrow")
		}
		child := p.node(item, inner)
		n.Children, n.Defines = append(n.Children, child), p.merge(item, n.Defines, child.Defines)
	}
	return n
}
