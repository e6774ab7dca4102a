package syntax

func (p *parser) createContext(start int) Body {
	c := &CreateContext{Name: p.name("the context's name")}
	p.accept("as")
	if p.at("context") {
		c.Levels = commaList(p, p.nestedLevel)
	} else {
		c.Levels = []*ContextLevel{p.contextLevel()}
	}
	c.Span = p.since(start)
	return c
}

func (p *parser) nestedLevel() *ContextLevel {
	start := p.start()
	p.expect("context")
	name := p.name("the nested context's name")
	p.accept("as")
	level := p.contextLevel()
	level.Name, level.Start = name, start
	return level
}

// levelList is commaList, but leaves the comma before the next nested context.
func levelList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for !p.atNextLevel() && p.accept(",") {
		items = append(items, item())
	}
	return items
}

func (p *parser) atNextLevel() bool {
	return p.at(",", "context") && p.peek(2).isName() && !reserved[p.peek(2).key]
}

func (p *parser) contextLevel() *ContextLevel {
	level, start := &ContextLevel{}, p.start()
	switch p.expectOne("partition", "coalesce", "group", "start", "initiated") {
	case "partition":
		p.keyedLevel(level)
	case "coalesce":
		p.hashLevel(level)
	case "group":
		p.categoryLevel(level)
	case "start":
		p.spanLevel(level)
	case "initiated":
		p.overlapLevel(level)
	}
	level.Span = p.since(start)
	return level
}

func (p *parser) keyedLevel(level *ContextLevel) {
	level.Kind = "keyed"
	p.accept("by")
	level.Keys = levelList(p, p.contextKey)
	if p.accept("initiated") {
		p.accept("by")
		level.Starts = levelList(p, p.contextCondition)
	}
	level.End = p.terminatedBy()
}

func (p *parser) hashLevel(level *ContextLevel) {
	level.Kind = "hash"
	p.accept("by")
	level.Keys = levelList(p, p.contextKey)
	for _, key := range level.Keys {
		if _, ok := key.Keys[0].(*Call); !ok || len(key.Keys) > 1 {
			p.fail(key.Keys[0].Pos(), "write consistent_hash_crc32(key) or hash_code(key)", "coalesce takes one hash function")
		}
	}
	p.expect("granularity")
	level.Granularity = p.period()
	level.Preallocate = p.accept("preallocate")
}

func (p *parser) categoryLevel(level *ContextLevel) {
	level.Kind = "category"
	for {
		p.accept("by")
		condition := p.expr()
		p.expect("as")
		level.Categories = append(level.Categories, Column{X: condition, Alias: p.nameAfterAs()})
		if !p.accept(",") {
			break
		}
		p.expect("group")
	}
	p.expect("from")
	level.From = p.filter()
}

func (p *parser) spanLevel(level *ContextLevel) {
	level.Kind = "span"
	if level.Now = p.accept("@", "now"); !level.Now {
		level.Starts = []*ContextCondition{p.contextCondition()}
	}
	if p.accept("end") {
		level.End = p.contextCondition()
	}
}

func (p *parser) overlapLevel(level *ContextLevel) {
	level.Kind = "overlap"
	p.accept("by")
	if p.accept("distinct") {
		level.Distinct = enclosedList(p, "(", p.expr)
	}
	if level.Now = p.accept("@", "now"); !level.Now || p.accept("and") {
		level.Starts = []*ContextCondition{p.contextCondition()}
	}
	level.End = p.terminatedBy()
}

func (p *parser) terminatedBy() *ContextCondition {
	if !p.accept("terminated") {
		return nil
	}
	p.accept("by")
	return p.contextCondition()
}

func (p *parser) contextKey() *ContextKey {
	key, start := &ContextKey{}, p.start()
	for more := true; more; more = p.acceptOne("and", ",") != "" {
		key.Keys = append(key.Keys, p.binary(precAnd+1))
	}
	p.expect("from")
	key.Filter = p.filter()
	key.Alias = p.alias()
	key.Span = p.since(start)
	return key
}

func (p *parser) contextCondition() *ContextCondition {
	c, start := &ContextCondition{}, p.start()
	switch {
	case p.at("("):
		for more := true; more; more = p.at(",", "(") && p.accept(",") {
			c.Calendars = append(c.Calendars, p.calendar())
		}
	case p.accept("after"):
		c.After = p.timePeriod()
	case p.at("pattern", "["):
		p.advance()
		c.Pattern = enclosed(p, "[", p.pattern)
		c.Inclusive = p.accept("@", "inclusive")
		c.Alias = p.alias()
	default:
		c.Filter = p.filter()
		c.Alias = p.alias()
	}
	c.Span = p.since(start)
	return c
}
