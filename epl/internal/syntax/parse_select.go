package syntax

import "slices"

const groupingSets = "grouping sets"

func (p *parser) selectStatement() *Select {
	s, start := &Select{}, p.start()
	if p.accept("into") {
		p.expect("table")
		s.IntoTable = p.dottedName("a table's name")
	}
	if p.at("insert") {
		s.Insert = p.insert()
	}
	p.query(s)
	if p.accept("for", "grouped_delivery") {
		p.arguments()
	}
	p.accept("for", "discrete_delivery")
	s.Span = p.since(start)
	return s
}

func (p *parser) subquery() *Select {
	return enclosed(p, "(", func() *Select {
		s, start := &Select{}, p.start()
		p.query(s)
		s.Span = p.since(start)
		return s
	})
}

// query parses from `select` to the limit.
func (p *parser) query(s *Select) {
	p.expect("select")
	s.Streams = streamsOf(p.acceptPrefix)
	s.Distinct = p.accept("distinct")
	s.Columns = p.columns()
	if p.accept("from") {
		s.From = p.from()
	}
	if start := p.start(); p.accept("match_recognize") {
		s.Recognize = p.recognize(start)
	}
	s.Where = p.exprAfter("where")
	p.grouping(s)
	if start := p.start(); p.accept("output") {
		s.Output = p.output(start)
	}
	p.ordering(s)
}

var streamsWords = [...]string{Inserted: "istream", Removed: "rstream", Both: "irstream"}

func streamsOf(accept func(word string) bool) Streams {
	for _, streams := range []Streams{Inserted, Removed, Both} {
		if accept(streamsWords[streams]) {
			return streams
		}
	}
	return Inserted
}

func (p *parser) grouping(s *Select) {
	if p.accept("group") {
		p.expect("by")
		s.GroupBy = commaList(p, p.groupKey)
	}
	s.Having = p.exprAfter("having")
}

func (p *parser) groupKey() Expr { return p.tupleOr(p.expr) }

func (p *parser) ordering(s *Select) {
	if p.accept("order") {
		p.expect("by")
		s.OrderBy = commaList(p, p.orderKey)
	}
	if s.Limit = p.exprAfter("limit"); s.Limit == nil {
		return
	}
	if p.accept(",") {
		s.Offset, s.Limit = s.Limit, p.expr()
	} else {
		s.Offset = p.exprAfter("offset")
	}
}

func (p *parser) orderKey() Ordered {
	start := p.start()
	key := Ordered{X: p.expr(), Descending: p.acceptOne("asc", "desc") == "desc"}
	key.Span = p.since(start)
	return key
}

func (p *parser) insert() *Insert {
	start := p.advance().start
	insert := &Insert{Streams: streamsOf(func(word string) bool { return p.accept(word) })}
	p.expect("into")
	insert.Target = p.eventType()
	return p.finishInsert(start, insert)
}

func (p *parser) finishInsert(start int, insert *Insert) *Insert {
	if p.at("(") {
		insert.Columns = enclosedOrEmpty(p, "(", p.propertyName)
	}
	if p.at("event", "-", "precedence") {
		p.failLeftOut(p.here(), "event-precedence", "inserted events run in the order of the statements that insert them")
	}
	insert.Span = p.since(start)
	return insert
}

func (p *parser) columns() []Column { return commaList(p, p.column) }

func (p *parser) column() Column {
	x := p.starOrExpr()
	p.accept("@", "eventbean") // asks Esper for events in place of their values, which are the same here
	return Column{X: x, Alias: p.alias()}
}

func (p *parser) from() []*Stream {
	streams := []*Stream{p.stream()}
	for {
		join := ""
		if !p.accept(",") {
			if join = p.join(); join == "" {
				return streams
			}
		}
		stream := p.stream()
		if stream.Join = join; join != "" {
			stream.On = p.exprAfter("on")
			stream.Span = p.since(stream.Start)
		}
		streams = append(streams, stream)
	}
}

// join takes the words of a join and returns its kind, or returns "".
func (p *parser) join() string {
	if p.accept("join") {
		return "inner"
	}
	kind := p.acceptOne("inner", "left", "right", "full")
	if kind == "" {
		return ""
	}
	if kind != "inner" {
		p.accept("outer")
	}
	p.expect("join")
	return kind
}

func (p *parser) stream() *Stream {
	s := p.source()
	s.Windows = p.windows(func() bool { return true })
	s.Alias = p.alias()
	s.Unidirectional = p.accept("unidirectional")
	s.RetainUnion = p.retainUnion()
	s.Span = p.since(s.Start)
	return s
}

// source parses the filter or pattern that a stream starts with.
func (p *parser) source() *Stream {
	s := &Stream{Span: p.here()}
	switch {
	case p.at("sql", ":"):
		p.failLeftOut(p.here(), "SQL streams", "send the rows as events, and keep them in a table or a named window")
	case p.at("method", ":"):
		p.failLeftOut(p.here(), "method streams, which call Java classes", "send the rows as events, and keep them in a table or a named window")
	case p.atPattern():
		p.advance()
		for p.at("@") {
			s.PatternNotes = append(s.PatternNotes, p.annotation())
		}
		s.Pattern = enclosed(p, "[", p.pattern)
	default:
		s.Filter = p.filter()
	}
	return s
}

func (p *parser) retainUnion() bool {
	return p.accept("retain", "-") && p.expectOne("union", "intersection") == "union"
}

func (p *parser) filter() *Filter {
	f := &Filter{Type: p.eventType()}
	if p.at("(") {
		f.Conditions = enclosedOrEmpty(p, "(", p.expr)
	}
	f.Contained = p.containedChain()
	f.Span = p.since(f.Type.Start)
	return f
}

func (p *parser) containedChain() []*Contained {
	var chain []*Contained
	for p.at("[") {
		c, opener := &Contained{}, p.advance()
		if p.accept("select") {
			c.Columns = p.columns()
			p.expect("from")
		}
		c.X = p.expr()
		c.Type = p.typeNote()
		c.Alias = p.alias()
		c.Where = p.exprAfter("where")
		p.close(opener)
		c.Span = p.since(opener.start)
		chain = append(chain, c)
	}
	return chain
}

// typeNote parses `@type(T)` or `@type('T')`, if it comes next.
func (p *parser) typeNote() Name {
	if !p.accept("@", "type") {
		return Name{}
	}
	return enclosed(p, "(", func() Name {
		if p.peek(0).kind == tokenString {
			if text := stringLiteral(p.here()); isDottedWord(text.Raw) {
				return Name{Span: p.spanOf(p.advance()), Value: text.Raw}
			}
		}
		return p.eventType()
	})
}

var windowNamespaces = []string{"win", "std", "ext", "stat"}

// windows parses a chain of windows. It asks areArgs about parentheses that may be a column list instead.
func (p *parser) windows(areArgs func() bool) []*Window {
	var windows []*Window
	for p.at("#") || p.at(".") {
		opener := p.advance()
		if opener.key == "." && !slices.Contains(windowNamespaces, p.peek(0).key) && p.peek(1).key != ":" {
			p.fail(p.spanOf(opener), "write a window as #time(1 min) or .win:time(1 min)", `unexpected "."`)
		}
		if opener.key == "." || p.peek(1).key == ":" {
			p.expectOne(windowNamespaces...)
			p.expect(":")
		}
		w := &Window{Name: lowered(p.anyName("a window's name"))}
		if p.at("(") && areArgs() {
			w.Args = p.arguments()
		}
		w.Span = p.since(opener.start)
		windows = append(windows, w)
	}
	return windows
}

func (p *parser) output(start int) *Output {
	o := &Output{}
	if p.accept("after") {
		o.After, o.AfterEvents = p.periodOrEvents()
	}
	o.Mode = p.acceptOne("all", "first", "last", "snapshot")
	switch {
	case p.accept("when", "terminated"):
		p.terminated(o)
	case p.outputRate(o):
		if p.accept("and") {
			p.expect("when", "terminated")
			p.terminated(o)
		}
	case o.After == nil && o.AfterEvents == nil:
		p.failExpected(alternatives([]string{"every", "at", "when"}))
	}
	o.Span = p.since(start)
	return o
}

func (p *parser) outputRate(o *Output) bool {
	switch p.acceptOne("every", "at", "when") {
	case "every":
		o.Every, o.EveryEvents = p.periodOrEvents()
	case "at":
		o.At = p.calendar()
	case "when":
		o.When = p.expr()
		o.Then = p.thenSet()
	default:
		return false
	}
	return true
}

func (p *parser) terminated(o *Output) {
	o.Terminated = true
	o.TerminatedIf = p.exprAfter("and")
	o.TerminatedThen = p.thenSet()
}

func (p *parser) periodOrEvents() (period, events Expr) {
	x := p.period()
	if p.accept("events") {
		return nil, x
	}
	if _, ok := x.(*Period); !ok {
		p.failExpected(`a unit of time or "events"`)
	}
	return x, nil
}

func (p *parser) thenSet() []Assignment {
	if !p.accept("then") {
		return nil
	}
	return p.set()
}

func (p *parser) set() []Assignment {
	p.expect("set")
	return commaList(p, func() Assignment {
		target := p.postfix()
		if call, ok := target.(*Call); ok && !p.at("=") {
			p.failLeftOut(call.Span, "methods that change a value, such as reset", "assign a value, or delete the row to start its aggregates again")
		}
		p.expect("=")
		return Assignment{Target: target, Value: p.expr()}
	})
}
