package syntax

// patternOps join patterns, loosest first. Repeats bind tighter, then every and not, then guards.
var patternOps = []string{"->", "or", "and"}

func (p *parser) atPattern() bool { return p.at("pattern", "[") || p.at("pattern", "@") }

func (p *parser) pattern() Pattern {
	p.enter()
	defer p.leave()
	return p.patternList(0)
}

func (p *parser) patternList(level int) Pattern {
	if level == len(patternOps) {
		return p.repeatPattern()
	}
	start := p.start()
	list := &ListPattern{Op: patternOps[level], Items: []Pattern{p.patternList(level + 1)}}
	var limits []Expr
	for {
		var limit Expr
		if list.Op == "->" && p.at("-", "[") {
			p.advance()
			limit = enclosed(p, "[", p.expr)
			p.expect(">")
		} else if !p.accept(list.Op) {
			break
		}
		if limits = append(limits, limit); limit != nil || list.Limits != nil {
			list.Limits = limits
		}
		list.Items = append(list.Items, p.patternList(level+1))
	}
	if len(list.Items) == 1 {
		return list.Items[0]
	}
	list.Span = p.since(start)
	return list
}

func (p *parser) repeatPattern() Pattern {
	start := p.start()
	repeat := p.repeatBounds()
	repeat.X = p.unaryPattern()
	if p.accept("until") {
		repeat.Until = p.unaryPattern()
	}
	return p.finishRepeat(start, repeat)
}

// repeatBounds parses `[n]` or `[low:high]`, if it comes next.
func (p *parser) repeatBounds() RepeatPattern {
	var repeat RepeatPattern
	if p.at("[") {
		repeat.Low, repeat.High = p.bounds(":")
	}
	return repeat
}

// bounds parses, in the brackets that come next, a lone count or two bounds of which one may be absent.
func (p *parser) bounds(separator string) (low, high Expr) {
	opener := p.advance()
	if !p.at(separator) {
		low = p.expr()
	}
	if !p.accept(separator) {
		high = low
	} else if low == nil || !p.at(closers[opener.key]) {
		high = p.expr()
	}
	p.close(opener)
	return low, high
}

func (p *parser) finishRepeat(start int, repeat RepeatPattern) Pattern {
	if repeat.Low == nil && repeat.High == nil && repeat.Until == nil {
		return repeat.X
	}
	repeat.Span = p.since(start)
	return &repeat
}

func (p *parser) unaryPattern() Pattern {
	start := p.start()
	var distinct []Expr
	switch {
	case p.accept("not"):
		x := p.unaryOperand()
		return &NotPattern{Span: p.since(start), X: x}
	case p.accept("every", "-"):
		p.expect("distinct")
		distinct = enclosedList(p, "(", p.expr)
	case !p.accept("every"):
		return p.guardPattern()
	}
	x := p.unaryOperand()
	return &EveryPattern{Span: p.since(start), Distinct: distinct, X: x}
}

// unaryOperand parses what every and not apply to: `every [2] a` is `every ([2] a)`.
func (p *parser) unaryOperand() Pattern {
	start := p.start()
	repeat := p.repeatBounds()
	repeat.X = p.guardPattern()
	return p.finishRepeat(start, repeat)
}

func (p *parser) guardPattern() Pattern {
	start := p.start()
	x := p.atomPattern()
	var guard *GuardPattern
	switch keyword := p.here(); {
	case p.accept("where"):
		if !p.at("timer") && p.peek(1).key != ":" && p.peek(0).kind != tokenBad {
			p.fail(p.here(), "put a condition on an event in parentheses after its type, as in a=Login(failed)",
				`in a pattern, "where" takes timer:within or timer:withinmax`)
		}
		guard = &GuardPattern{X: x, Name: p.timerName("within", "withinmax"), Args: p.arguments()}
	case p.accept("while"):
		guard = &GuardPattern{X: x, Name: Name{Span: keyword, Value: "while"}, Args: []Expr{enclosed(p, "(", p.expr)}}
	default:
		return x
	}
	guard.Span = p.since(start)
	return guard
}

func (p *parser) timerName(names ...string) Name {
	p.expect("timer", ":")
	span := p.here()
	return Name{Span: span, Value: p.expectOne(names...)}
}

func (p *parser) atomPattern() Pattern {
	start := p.start()
	switch {
	case p.at("("):
		return enclosed(p, "(", p.pattern)
	case p.peek(0).isName() && p.peek(1).key == ":":
		timer := &TimerPattern{Name: p.timerName("interval", "at", "schedule")}
		if timer.Name.Value == "at" {
			timer.Args = p.calendar()
		} else {
			timer.Args = p.arguments()
		}
		timer.Span = p.since(start)
		return timer
	case p.at("every"), !p.peek(0).isName():
		p.failExpected("an event type, a timer or a pattern in parentheses")
	}
	return p.eventPattern()
}

func (p *parser) eventPattern() Pattern {
	event, start := &EventPattern{}, p.start()
	if p.peek(1).key == "=" {
		event.Tag = p.name("a tag")
		p.advance()
	}
	event.Filter = p.filter()
	if at := p.start(); p.accept("@") {
		p.expect("consume")
		event.Consume = impliedInt(p.since(at), 1)
		if p.at("(") {
			event.Consume = enclosed(p, "(", p.expr)
		}
	}
	event.Span = p.since(start)
	// In `evry a=A` the misspelt keyword reads as an event type, and the mistake shows one token later.
	if t := event.Filter.Type; t.Span == event.Span && p.peek(0).isFreeName() && Nearest(t.Value, []string{"every"}) != "" {
		p.fail(t.Span, didYouMean("every"), "unexpected %s", quote(t.Value))
	}
	return event
}
