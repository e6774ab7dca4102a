package syntax

import "strings"

var statementWords = wordSet("@ context create expression insert into on select update")

// statement parses one statement. It returns nil for `module` and `uses`, which mean nothing to Reflex.
func (p *parser) statement() *Statement {
	if p.accept("module") || p.accept("uses") {
		p.anyDottedName("a module's name")
		p.accept(".", "*")
		p.endStatement()
		return nil
	}
	s, start := &Statement{}, p.start()
	for {
		if at := p.start(); p.accept("expression") {
			s.Expressions = append(s.Expressions, p.declared(at))
		} else if p.at("@") {
			s.Annotations = append(s.Annotations, p.annotation())
		} else {
			break
		}
	}
	if p.accept("context") {
		s.Context = p.name("a context's name")
	}
	s.Body = p.body()
	s.Span = p.since(start)
	p.checkDepth(s)
	p.endStatement()
	return s
}

// endStatement reports a missing semicolon without giving up the statement that follows.
func (p *parser) endStatement() {
	if p.atEnd() {
		return
	}
	last, next := p.tokens[p.pos-1], p.peek(0)
	if !statementWords[next.key] || !strings.ContainsAny(p.lexer.text[last.end:next.start], "\r\n") {
		p.failExpected(`the end of the statement`)
	}
	p.errors = append(p.errors, &Error{
		Span:    Span{File: p.lexer.file, Start: last.end, End: last.end},
		Message: `missing ";" at the end of this statement`,
	})
}

func (p *parser) body() Body {
	start := p.start()
	switch {
	case p.at("select"), p.at("insert"), p.at("into"):
		return p.selectStatement()
	case p.accept("create"):
		return p.create(start)
	case p.accept("on"):
		return p.on(start)
	case p.accept("update"):
		return p.updateStream(start)
	case p.at("import"):
		p.failLeftOut(p.here(), "Java imports", "Math and the usual string, enumeration and date-time methods need none")
	case p.at("inlined_class"):
		p.refuseInlinedClass()
	}
	p.tried = append(p.tried, "select", "insert")
	p.failExpected("a statement")
	return nil
}

func (p *parser) annotation() *Annotation {
	start := p.advance().start
	a := &Annotation{Name: p.anyDottedName("an annotation's name")}
	if p.at("(") {
		a.Args = enclosedOrEmpty(p, "(", p.annotationArg)
	}
	a.Span = p.since(start)
	return a
}

func (p *parser) annotationArg() NamedArg {
	arg, start := NamedArg{}, p.start()
	ahead := 1
	for p.peek(ahead).key == "." {
		ahead += 2
	}
	if p.peek(ahead).key == "=" {
		arg.Name = p.anyDottedName("a parameter's name")
		p.expect("=")
	}
	arg.X = p.annotationValue()
	arg.Span = p.since(start)
	return arg
}

func (p *parser) annotationValue() Expr {
	p.enter()
	defer p.leave()
	if p.at("{") {
		return p.array(p.start(), p.annotationValue)
	}
	literal := p.literal()
	if literal == nil {
		return &Ident{Name: p.dottedName("a string, a number, a name or an array")}
	}
	if units[p.peek(0).key] != "" {
		p.advance()
		period := p.since(literal.Start)
		p.fail(period, "write '"+literal.Text()+" "+p.tokens[p.pos-1].key+"'", "in an annotation, a time period is a string")
	}
	return literal
}

// declared parses what follows the word `expression`.
func (p *parser) declared(start int) *Declared {
	if p.peek(1).key != "{" && p.peek(1).key != "alias" {
		p.refuseScript(start)
	}
	d := &Declared{Name: p.name("the expression's name")}
	if d.Alias = p.accept("alias"); d.Alias {
		p.expect("for")
	}
	opener := p.open("{")
	if !d.Alias && p.atLambda() {
		d.Params = p.lambdaParams()
	}
	d.Body = p.expr()
	p.close(opener)
	d.Span = p.since(start)
	return d
}

// refuseScript fails if a script, `[type] [dialect:]name(params) [text]`, comes next.
func (p *parser) refuseScript(start int) {
	for ahead := 1; p.peek(ahead).kind != tokenEnd && p.peek(ahead).key != "{"; ahead++ {
		if p.peek(ahead).key != "[" || p.peek(ahead+1).key == "]" {
			continue
		}
		span := Span{File: p.lexer.file, Start: start, End: p.peek(ahead - 1).end}
		end := p.peek(ahead).end
		for depth := 1; depth > 0 && end < len(p.lexer.text); end++ {
			switch p.lexer.text[end] {
			case '[':
				depth++
			case ']':
				depth--
			}
		}
		p.skipForeignText(end)
		p.failLeftOut(span, "scripts", "write it in EPL: expression name { x => … }")
	}
}

func (p *parser) refuseInlinedClass() {
	const fence = `"""`
	span := p.here()
	if body, ok := strings.CutPrefix(p.lexer.text[p.peek(1).start:], fence); ok {
		_, rest, _ := strings.Cut(body, fence)
		p.skipForeignText(len(p.lexer.text) - len(rest))
	}
	p.failLeftOut(span, "Java classes", "write it in EPL: expression name { x => … }")
}

// skipForeignText drops the statement that goes on at end, behind code whose semicolons are its own.
func (p *parser) skipForeignText(end int) {
	p.lexer.offset = end
	p.lexer.statement(nil)
}

func (p *parser) updateStream(start int) Body {
	p.expect("istream")
	u := &UpdateStream{Type: p.eventType(), Alias: p.alias(), Set: p.set(), Where: p.exprAfter("where")}
	u.Span = p.since(start)
	return u
}
