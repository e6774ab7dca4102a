package syntax

const (
	defaultSkip = "past last row"
	permute     = "match_recognize_permute"
)

func (p *parser) recognize(start int) *Recognize {
	r, opener := &Recognize{Skip: defaultSkip}, p.open("(")
	if p.accept("partition") {
		p.expect("by")
		r.PartitionBy = commaList(p, p.expr)
	}
	p.expect("measures")
	r.Measures = p.columns()
	if r.AllMatches = p.accept("all"); r.AllMatches {
		p.expect("matches")
	}
	if p.accept("after") {
		r.Skip = p.skip()
	}
	p.expect("pattern")
	r.Pattern = enclosed(p, "(", p.rowPattern)
	if p.accept("interval") {
		r.Interval = p.timePeriod()
		r.OrTerminated = p.accept("or", "terminated")
	}
	if p.accept("define") {
		r.Defines = commaList(p, p.define)
	}
	p.close(opener)
	r.Span = p.since(start)
	return r
}

func (p *parser) skip() string {
	p.expect("match", "skip")
	if p.expectOne("past", "to") == "past" {
		p.expect("last", "row")
		return defaultSkip
	}
	row := p.expectOne("next", "current")
	p.expect("row")
	return "to " + row + " row"
}

func (p *parser) define() Column {
	variable := p.name("a pattern variable")
	p.expect("as")
	return Column{Alias: variable, X: p.expr()}
}

func (p *parser) rowPattern() *RowPattern {
	p.enter()
	defer p.leave()
	return p.rowList("alternatives", p.rowSequence, func() bool { return p.accept("|") })
}

func (p *parser) rowSequence() *RowPattern {
	return p.rowList("sequence", p.rowRepeat, func() bool { return p.peek(0).isName() || p.at("(") })
}

func (p *parser) rowList(op string, item func() *RowPattern, more func() bool) *RowPattern {
	start := p.start()
	items := []*RowPattern{item()}
	for more() {
		items = append(items, item())
	}
	if len(items) == 1 {
		return items[0]
	}
	return &RowPattern{Span: p.since(start), Op: op, Items: items}
}

func (p *parser) rowRepeat() *RowPattern {
	start := p.start()
	item := p.rowAtom()
	repeat := &RowPattern{Op: "repeat", Items: []*RowPattern{item}}
	switch mark := p.here(); {
	case p.accept("*"):
		repeat.Min = impliedInt(mark, 0)
	case p.accept("+"):
		repeat.Min = impliedInt(mark, 1)
	case p.accept("?"):
		repeat.Min, repeat.Max = impliedInt(mark, 0), impliedInt(mark, 1)
	case p.at("{"):
		repeat.Min, repeat.Max = p.bounds(",")
	default:
		return item
	}
	repeat.Reluctant = p.accept("?")
	repeat.Span = p.since(start)
	return repeat
}

func (p *parser) rowAtom() *RowPattern {
	if p.at("(") {
		return enclosed(p, "(", p.rowPattern)
	}
	if start := p.start(); p.accept(permute) {
		items := enclosedList(p, "(", p.rowPattern)
		return &RowPattern{Span: p.since(start), Op: "permute", Items: items}
	}
	variable := p.name("a pattern variable")
	return &RowPattern{Span: variable.Span, Op: "variable", Variable: variable}
}
