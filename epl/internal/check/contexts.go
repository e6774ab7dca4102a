package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// context is a checked context, with what `context.` offers the statements in it.
type context struct {
	*ir.Context
	facts   []fact
	aliases []fact // `partition by k from A as a` also gives a
}

// fact is a property of a context. It is resolved by the statement that reads it.
type fact struct {
	name string
	t    *types.Type
	read func(*statement) operand
}

func bag(s *statement, facts []fact) operand {
	row := types.RowOf("context", nil)
	for _, f := range facts {
		row.Fields = append(row.Fields, types.Field{Name: f.name, Type: f.t})
	}
	return operand{row: row, member: func(i int) operand { return facts[i].read(s) }}
}

// enterContext returns the outermost scope of a statement.
func (s *statement) enterContext() *scope {
	top := &scope{place: "this statement"}
	if s.tree.Context.Value == "" {
		return top
	}
	declaring := s.declaration(contexts, s.tree.Context.Value)
	if declaring == nil || !declaring.checked || declaring.failed {
		if s.failed = true; declaring == nil || !declaring.checked {
			s.unknown(contexts, s.tree.Context)
		}
		top.define("context", plain(invalid))
		return top
	}
	s.out.Context = declaring.context.Context
	return declaring.context.scope(s, top)
}

func (c *context) scope(s *statement, outer *scope) *scope {
	sc := outer.same()
	sc.define("context", bag(s, c.facts))
	for _, alias := range c.aliases {
		sc.define(alias.name, alias.read(s))
	}
	return sc
}

func (s *statement) createContext(x *syntax.CreateContext) {
	c := &context{Context: &ir.Context{Name: x.Name.Value, Parts: s.out}}
	c.facts = []fact{{"name", types.String, func(*statement) operand { return plain(text(c.Name)) }}}
	s.context = c
	for _, level := range x.Levels {
		facts := s.level(c, level)
		if len(x.Levels) == 1 && level.Name.Value == "" {
			c.facts = append(c.facts, facts...)
		} else {
			c.facts = append(c.facts, fact{level.Name.Value, bag(s, facts).row, func(s *statement) operand { return bag(s, facts) }})
		}
	}
	if len(x.Levels) > 1 {
		c.facts = append(c.facts, columnFact(c.Levels[len(c.Levels)-1].Facts, ir.FactID))
	}
	c.Version = s.version()
}

func columnFact(source *ir.Source, i int) fact {
	return fact{source.Columns[i].Name, source.Columns[i].Type, func(s *statement) operand { return plain(s.column(source, i)) }}
}

func tagFacts(s *statement, tagged *ir.Tagged) (facts []fact) {
	for i, field := range s.taggedEvent(tagged).row.Fields {
		facts = append(facts, fact{field.Name, field.Type, func(s *statement) operand { return s.tagOperand(tagged, tagged.Tags[i]) }})
	}
	return facts
}

func (c *context) newLevel(kind ir.LevelKind, name string) *ir.Level {
	level := &ir.Level{Kind: kind, Name: name, Facts: &ir.Source{Shape: ir.NewShape([]types.Field{
		{Name: "id", Type: types.Int}, {Name: "startTime", Type: types.Long}, {Name: "endTime", Type: types.Long}, {Name: "label", Type: types.String},
	})}}
	c.Levels = append(c.Levels, level)
	return level
}

// level adds a level, or two for keys with a start or an end, and returns its facts.
func (s *statement) level(c *context, x *syntax.ContextLevel) []fact {
	sc := c.scope(s, &scope{place: "a context"})
	switch x.Kind {
	case "category":
		level := c.newLevel(ir.Category, x.Name.Value)
		var event operand
		level.From, event = s.filter(x.From, "", sc)
		for _, category := range x.Categories {
			level.Labels = append(level.Labels, category.Alias.Value)
			level.Categories = append(level.Categories, s.condition(category.X, sc.inner("a category").show("", event)))
		}
		return []fact{columnFact(level.Facts, ir.FactID), columnFact(level.Facts, ir.FactLabel)}
	case "keyed", "hash":
		level := c.newLevel(ir.Keyed, x.Name.Value)
		facts := s.levelKeys(c, level, x, sc)
		if level.Transient = len(x.Starts) > 0 || x.End != nil; level.Transient {
			timed := s.timedLevel(c.newLevel(ir.Spanning, x.Name.Value), x, c.scope(s, sc))
			c.aliases = append(c.aliases, timed[3:]...)
			facts = append(facts, timed[1:]...)
		}
		return facts
	case "span":
		return s.timedLevel(c.newLevel(ir.Spanning, x.Name.Value), x, sc)
	default:
		return s.timedLevel(c.newLevel(ir.Overlap, x.Name.Value), x, sc)
	}
}

func (s *statement) levelKeys(c *context, level *ir.Level, x *syntax.ContextLevel, sc *scope) []fact {
	facts := []fact{columnFact(level.Facts, ir.FactID)}
	for _, item := range x.Keys {
		filter, event := s.filter(item.Filter, item.Alias.Value, sc)
		key, inner := &ir.LevelKey{Filter: filter}, sc.inner("partition by").show(item.Alias.Value, event)
		if x.Kind == "hash" {
			key.Keys = []*ir.Expr{s.hashKey(item.Keys[0], x.Granularity, inner)}
		} else {
			key.Keys = s.exprs(item.Keys, inner)
		}
		if len(level.Keys) > 0 && len(key.Keys) != len(level.Keys[0].Keys) {
			s.errorf(item, "each type must have the same number of keys")
			continue
		} else if slices.ContainsFunc(level.Keys, func(k *ir.LevelKey) bool { return k.Filter.Schema == filter.Schema }) {
			s.errorf(item, "%s is listed twice", filter.Schema.Name)
		}
		if item.Alias.Value != "" {
			tagged := newTagged()
			tagged.Tags, key.Tagged = []*ir.Tag{{Name: item.Alias.Value, Schema: filter.Schema}}, &tagged
			c.aliases = append(c.aliases, tagFacts(s, &tagged)...)
			facts = append(facts, tagFacts(s, &tagged)...)
		}
		level.Keys = append(level.Keys, key)
	}
	for i := range level.Keys[0].Keys {
		var column []*ir.Expr
		for _, key := range level.Keys {
			column = append(column, key.Keys[i])
		}
		t, column := s.unify(x, column, "the keys in one place")
		for j, key := range level.Keys {
			key.Keys[i] = column[j]
		}
		facts = append(facts, columnFact(level.Facts, level.Facts.Add("key"+strconv.Itoa(i+1), t)))
	}
	return facts
}

func (s *statement) hashKey(x, granularity syntax.Expr, sc *scope) *ir.Expr {
	call, _ := x.(*syntax.Call)
	var code *ir.Expr
	if call != nil && len(call.Args) > 0 && slices.Contains([]string{"consistent_hash_crc32", "hash_code"}, strings.ToLower(call.Name.Value)) {
		of := s.expr(call.Args[0], sc)
		if len(call.Args) > 1 {
			of = s.list(call, s.exprs(call.Args, sc))
		}
		code = s.operation(x, ir.OpHash, strings.ToLower(call.Name.Value), types.Long, of)
	} else {
		code = s.typed(x, sc, types.Long, "a hash")
	}
	return s.arithmetic(x, "%", code, long(int64(s.fixedCount(granularity, sc, 1, "the granularity"))))
}

// timedLevel returns the facts id, startTime and endTime, and then the tags.
func (s *statement) timedLevel(level *ir.Level, x *syntax.ContextLevel, sc *scope) []fact {
	facts := []fact{columnFact(level.Facts, ir.FactID), columnFact(level.Facts, ir.FactStartTime), columnFact(level.Facts, ir.FactEndTime)}
	if level.Now = x.Now || len(x.Starts) == 0; len(x.Starts) > 0 {
		level.Start = s.contextCondition(x.Starts, sc)
		level.Inclusive, level.Patterned = x.Starts[0].Filter != nil, x.Starts[0].Pattern != nil
		if level.Patterned && (x.Starts[0].Inclusive || level.Kind == ir.Overlap) { // which in Esper is always inclusive
			s.includeTagged(level)
		}
		facts = append(facts, tagFacts(s, &level.Start.Tagged)...)
		sc = patternChecker{s, level.Start}.seeing(level.Start.Tags, sc)
		if x.Distinct != nil {
			keys := sc.same()
			if len(level.Start.Tags) == 1 {
				keys.show("", s.tagOperand(&level.Start.Tagged, level.Start.Tags[0]))
			}
			level.Distinct = s.exprs(x.Distinct, keys)
		}
	}
	if x.End != nil {
		level.End = s.contextCondition([]*syntax.ContextCondition{x.End}, sc)
		facts = append(facts, tagFacts(s, &level.End.Tagged)...)
	}
	return facts
}

// includeTagged makes the tagged events of a level's start pattern part of the partition that they start.
func (s *statement) includeTagged(level *ir.Level) {
	root := level.Start.Root
	if root.Kind == ir.NodeEvery {
		root = root.Children[0]
	}
	if level.Inclusive = root.Tag != nil; level.Inclusive {
		return // it is the event in hand, so nothing need be kept
	}
	for _, tag := range level.Start.Tags {
		events := s.tagOperand(&level.Start.Tagged, tag).value()
		if !tag.Array {
			events = s.list(s.tree, []*ir.Expr{events})
		}
		if tag.Schema == s.log {
			s.hintf(s.tree.Body, "give the records a type of their own, with @Match", "a Log event cannot be kept for the partition that its pattern starts")
		}
		level.Replayed = append(level.Replayed, ir.Replayed{Schema: tag.Schema, Events: events})
	}
}

// contextCondition writes each way of starting or ending as the pattern that means the same.
func (s *statement) contextCondition(xs []*syntax.ContextCondition, sc *scope) *ir.Pattern {
	var ways []syntax.Pattern
	for _, x := range xs {
		switch {
		case x.Filter != nil:
			tag := x.Alias
			if tag.Value == "" {
				tag = syntax.Name{Span: x.Span, Value: "@" + x.Filter.Type.Value} // so that distinct can read it
			}
			ways = append(ways, &syntax.EventPattern{Span: x.Span, Tag: tag, Filter: x.Filter})
		case x.Pattern != nil:
			ways = append(ways, x.Pattern)
		case x.After != nil:
			ways = append(ways, &syntax.TimerPattern{Span: x.Span, Name: syntax.Name{Value: "interval"}, Args: []syntax.Expr{x.After}})
		}
		for _, fields := range x.Calendars {
			ways = append(ways, &syntax.TimerPattern{Span: x.Span, Name: syntax.Name{Value: "at"}, Args: fields})
		}
	}
	whole := ways[0]
	if len(ways) > 1 {
		whole = &syntax.ListPattern{Span: xs[0].Span, Op: "or", Items: ways}
	}
	p := s.pattern(whole, sc)
	p.Root.Elapses = xs[0].After != nil
	return p
}
