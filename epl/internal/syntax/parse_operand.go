package syntax

import "strings"

const currentTimestamp = "current_timestamp"

func (p *parser) operand() Expr {
	if literal := p.literal(); literal != nil {
		return literal
	}
	start := p.start()
	switch {
	case p.at("(", "select"), p.at("exists", "(", "select"):
		exists := p.accept("exists")
		query := p.subquery()
		return &Subquery{Span: p.since(start), Exists: exists, Query: query}
	case p.at("("):
		return enclosed(p, "(", p.expr)
	case p.at("{"):
		return p.array(start, p.expr)
	case p.at("case"):
		return p.caseExpr()
	case p.at("cast", "("):
		return p.cast()
	case p.at("instanceof", "("):
		return p.instanceOf()
	case p.at("new", "{"):
		p.advance()
		fields := enclosedList(p, "{", p.structField)
		return &Struct{Span: p.since(start), Fields: fields}
	case p.at("new") && p.peek(1).isFreeName() && units[p.peek(1).key] == "":
		return p.newArray()
	case p.at("grouping", "sets", "("):
		p.expect("grouping", "sets")
		return p.call(start, nil, Name{Span: p.since(start), Value: groupingSets})
	case p.at("?"):
		p.failLeftOut(p.here(), "substitution parameters", "write the value, or declare it with create constant variable")
	}
	return p.nameOrCall()
}

func (p *parser) nameOrCall() Expr {
	name := p.name("an expression")
	lower := strings.ToLower(name.Value)
	if lower == currentTimestamp {
		p.accept("(", ")")
		return &Ident{Name: Name{Span: p.since(name.Start), Value: lower}}
	}
	if !p.at("(") {
		return &Ident{Name: name}
	}
	if keywordFunctions[lower] {
		name.Value = lower
	}
	return p.call(name.Start, nil, name)
}

func (p *parser) call(start int, receiver Expr, name Name) *Call {
	call := &Call{Receiver: receiver, Name: name}
	argument := p.argument
	if receiver == nil && (name.Value == "rollup" || name.Value == "cube" || name.Value == groupingSets) {
		argument = p.groupKey
	}
	opener := p.open("(")
	if !p.at(")") {
		if call.Distinct = p.accept("distinct"); !call.Distinct {
			p.acceptPrefix("all")
		}
		call.Args = commaList(p, argument)
	}
	p.close(opener)
	call.Span = p.since(start)
	return call
}

// acceptPrefix takes a word that is a keyword only before an expression, and otherwise a name.
func (p *parser) acceptPrefix(word string) bool {
	next := p.peek(1)
	switch {
	case !p.at(word), next.kind == tokenEnd, p.at(word, "(", ")"):
		return false
	case next.kind == tokenSymbol && !strings.Contains("({*-", next.key):
		return false
	case reserved[next.key] && !operandWords[next.key]:
		return false
	}
	return p.accept(word)
}

// operandWords are the reserved words that an expression or a select list can start with.
var operandWords = wordSet("case distinct false not null true")

func (p *parser) arguments() []Expr { return enclosedOrEmpty(p, "(", p.argument) }

func (p *parser) argument() Expr {
	start := p.start()
	switch {
	case p.peek(0).isName() && p.peek(1).key == ":":
		name := p.anyName("")
		p.advance()
		x := p.tupleOr(p.starOrExpr)
		return &NamedArg{Span: p.since(start), Name: name, X: x}
	case p.atLambda():
		params := p.lambdaParams()
		body := p.expr()
		return &Lambda{Span: p.since(start), Params: params, Body: body}
	}
	x := p.starOrExpr()
	if direction := p.acceptOne("asc", "desc"); direction != "" {
		return &Ordered{Span: p.since(start), X: x, Descending: direction == "desc"}
	}
	return x
}

func (p *parser) atLambda() bool {
	arrow := p.afterBracket().key
	return (p.peek(0).isName() || p.at("(")) && (arrow == "=>" || arrow == "->")
}

// lambdaParams takes the parameters and the arrow.
func (p *parser) lambdaParams() []Name {
	param := func() Name { return p.name("a parameter's name") }
	var params []Name
	if p.at("(") {
		params = enclosedOrEmpty(p, "(", param)
	} else {
		params = []Name{param()}
	}
	p.expectOne("=>", "->")
	return params
}

func (p *parser) tupleOr(other func() Expr) Expr {
	if !p.at("(", ")") && (!p.at("(") || !p.peek(0).hasComma || p.at("(", "select")) {
		return other()
	}
	start := p.start()
	items := enclosedOrEmpty(p, "(", p.expr)
	return &Tuple{Span: p.since(start), Items: items}
}

func (p *parser) starOrExpr() Expr {
	ahead := 0
	for p.peek(ahead).isName() && p.peek(ahead+1).key == "." {
		ahead += 2
	}
	if p.peek(ahead).key != "*" {
		return p.expr()
	}
	star, start := &Star{}, p.start()
	if ahead > 0 {
		star.Stream = p.anyDottedName("")
		p.expect(".")
	}
	p.expect("*")
	star.Span = p.since(start)
	return star
}

func (p *parser) array(start int, item func() Expr) *Array {
	items := enclosedOrEmpty(p, "{", item)
	return &Array{Span: p.since(start), Items: items}
}

func (p *parser) newArray() Expr {
	start := p.advance().start
	if p.typeRef().Dimensions == 0 {
		p.failLeftOut(p.since(start), "Java classes", "write new {name = value} for a record, or {a, b} for an array")
	}
	return p.array(start, p.expr)
}

func (p *parser) structField() NamedArg {
	first := p.pos
	name := p.propertyName()
	if p.accept("=") {
		x := p.expr()
		return NamedArg{Span: p.since(name.Start), Name: name, X: x}
	}
	if !p.at(",") && !p.at("}") {
		p.failExpected(quote("="))
	}
	p.pos = first // the name is its own value
	return NamedArg{Span: name.Span, Name: name, X: p.postfix()}
}

func (p *parser) caseExpr() Expr {
	c, start := &Case{}, p.advance().start
	if !p.at("when") {
		c.Subject = p.expr()
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		condition := p.expr()
		p.expect("then")
		c.Whens = append(c.Whens, When{If: condition, Then: p.expr()})
	}
	c.Else = p.exprAfter("else")
	p.expect("end")
	c.Span = p.since(start)
	return c
}

func (p *parser) cast() Expr {
	start := p.advance().start
	opener := p.open("(")
	c := &Cast{X: p.expr()}
	p.expectOne(",", "as")
	c.Type = p.typeRef()
	if p.accept(",") {
		p.expect("dateformat", ":")
		c.Format = p.expr()
	}
	p.close(opener)
	c.Span = p.since(start)
	return c
}

func (p *parser) instanceOf() Expr {
	start := p.advance().start
	opener := p.open("(")
	x := p.expr()
	p.expect(",")
	types := commaList(p, p.typeRef)
	p.close(opener)
	return &InstanceOf{Span: p.since(start), X: x, Types: types}
}

func (p *parser) typeRef() TypeRef {
	p.enter()
	defer p.leave()
	if !p.at("null") {
		p.refuseReserved("a type")
	}
	name := p.anyDottedName("a type")
	t := TypeRef{Name: name.Value}
	if p.accept("<") {
		t.Params = commaList(p, p.typeRef)
		p.expect(">")
	}
	for p.accept("[", "]") || p.accept("[", "primitive", "]") {
		if t.Dimensions++; t.Dimensions > maxNesting {
			p.fail(p.since(name.Start), "", "this array has more than %d dimensions", maxNesting)
		}
	}
	t.Span = p.since(name.Start)
	return t
}

// calendar parses the fields of timer:at, `output at` and a context's schedule.
func (p *parser) calendar() []Expr { return enclosedList(p, "(", p.cronField) }

func (p *parser) cronField() Expr {
	p.enter()
	defer p.leave()
	start := p.start()
	field := func(form string, args ...Expr) Expr { return &CronField{Span: p.since(start), Form: form, Args: args} }
	switch {
	case p.accept("*", "/"):
		return field("step", p.expr())
	case p.accept("*"):
		return &Star{Span: p.since(start)}
	case p.at("["):
		return field("list", enclosedList(p, "[", p.cronField)...)
	case p.at("last"), p.at("lastweekday"):
		return field(p.advance().key)
	}
	x := p.expr()
	if p.accept(":") {
		return field("range", x, p.expr())
	}
	if form := p.acceptOne("last", "weekday"); form != "" {
		return field(form, x)
	}
	return x
}
