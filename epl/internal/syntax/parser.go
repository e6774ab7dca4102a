package syntax

import (
	"fmt"
	"strings"
)

// Parse returns the statements of a file that are well formed, and an error for each of the others.
func Parse(file *File) ([]*Statement, []*Error) {
	if err := checkFile(file); err != nil {
		return nil, []*Error{err}
	}
	p := newParser(file)
	var statements []*Statement
	for p.lexer.offset < len(file.Text) && !p.gaveUp() {
		p.load()
		p.attempt(func() {
			for !p.atEnd() && !p.gaveUp() {
				if statement := p.statement(); statement != nil {
					statements = append(statements, statement)
				}
			}
		})
	}
	if p.gaveUp() {
		last := p.errors[len(p.errors)-1]
		p.errors = append(p.errors, &Error{Span: last.Span, Message: fmt.Sprintf("stopped after %d errors", maxErrors)})
	}
	return statements, p.errors
}

// ParseExpr parses a file that holds one expression and nothing else.
func ParseExpr(file *File) (Expr, []*Error) {
	if err := checkFile(file); err != nil {
		return nil, []*Error{err}
	}
	p := newParser(file)
	p.load()
	var result Expr
	p.attempt(func() {
		x := p.expr()
		if !p.atEnd() || p.here().Text() == ";" {
			p.failExpected("the end of the expression")
		}
		p.checkDepth(x)
		result = x
	})
	return result, p.errors
}

func checkFile(file *File) *Error {
	switch start := (Span{File: file}); {
	case len(file.Text) > MaxFileSize:
		return &Error{Span: start, Message: fmt.Sprintf("the file is larger than %d MiB", MaxFileSize>>20), Hint: "split it into several files"}
	case strings.HasPrefix(file.Text, "\xff\xfe"), strings.HasPrefix(file.Text, "\xfe\xff"),
		strings.Contains(file.Text[:min(2, len(file.Text))], "\x00"):
		return &Error{Span: start, Message: "the file is saved as UTF-16", Hint: "save it as UTF-8"}
	}
	return nil
}

// parser descends through one statement's tokens at a time. It looks ahead, over whole brackets where it must,
// and never backs up over an expression, so its time is linear. An error unwinds to attempt.
type parser struct {
	lexer   lexer
	tokens  []token // the last is a tokenEnd, which pos never passes
	pos     int
	nesting int
	errors  []*Error

	// For hints: what would have been taken at pos, and the index of the latest alias without `as`.
	tried     []string
	bareAlias int
}

func newParser(file *File) *parser { return &parser{lexer: lexer{file: file, text: file.Text}} }

func (p *parser) load() {
	p.tokens = p.lexer.statement(p.tokens[:0])
	p.pos, p.nesting, p.tried, p.bareAlias = 0, 0, p.tried[:0], -1
}

func (p *parser) gaveUp() bool { return len(p.errors) >= maxErrors }

func (p *parser) peek(ahead int) *token { return &p.tokens[min(p.pos+ahead, len(p.tokens)-1)] }

func (p *parser) atEnd() bool { return p.peek(0).kind == tokenEnd }

// at reports whether these keywords or symbols come next, in order.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

func (p *parser) advance() *token {
	t := p.peek(0)
	p.pos = min(p.pos+1, len(p.tokens)-1)
	p.tried = p.tried[:0]
	return t
}

// accept takes these keywords or symbols if all of them come next.
func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		p.tried = append(p.tried, keys[0])
		return false
	}
	for range keys {
		p.advance()
	}
	return true
}

// acceptOne takes one of the keys and returns it, or returns "".
func (p *parser) acceptOne(keys ...string) string {
	for _, key := range keys {
		if p.accept(key) {
			return key
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.failExpected(quote(key))
		}
	}
}

func (p *parser) expectOne(keys ...string) string {
	key := p.acceptOne(keys...)
	if key == "" {
		p.failExpected(alternatives(keys))
	}
	return key
}

// open takes an opening bracket, for close.
func (p *parser) open(bracket string) *token {
	opener := p.peek(0)
	p.expect(bracket)
	return opener
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

func (p *parser) close(opener *token) {
	if closer := closers[opener.key]; !p.accept(closer) {
		p.failUnclosed(opener, closer)
	}
}

// afterBracket returns the token behind the bracket that opens next.
func (p *parser) afterBracket() *token { return p.peek(p.peek(0).closer + 1) }

// commaList parses one item or more.
func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed parses one thing in brackets.
func enclosed[T any](p *parser, bracket string, content func() T) T {
	opener := p.open(bracket)
	result := content()
	p.close(opener)
	return result
}

// enclosedList parses one item or more in brackets.
func enclosedList[T any](p *parser, bracket string, item func() T) []T {
	return enclosed(p, bracket, func() []T { return commaList(p, item) })
}

// enclosedOrEmpty parses any number of items in brackets.
func enclosedOrEmpty[T any](p *parser, bracket string, item func() T) []T {
	if p.accept(bracket, closers[bracket]) {
		return nil
	}
	return enclosedList(p, bracket, item)
}

func (p *parser) start() int { return p.peek(0).start }

func (p *parser) here() Span { return p.spanOf(p.peek(0)) }

func (p *parser) spanOf(t *token) Span { return Span{File: p.lexer.file, Start: t.start, End: t.end} }

// since returns the span from start to the end of the last token taken.
func (p *parser) since(start int) Span {
	return Span{File: p.lexer.file, Start: start, End: p.tokens[p.pos-1].end}
}

// anyName takes a name where even a reserved word can be nothing else.
func (p *parser) anyName(what string) Name {
	if !p.peek(0).isName() {
		p.failExpected(what)
	}
	t := p.advance()
	span := p.spanOf(t)
	if t.kind == tokenBackquoted {
		return Name{Span: span, Value: strings.Trim(span.Text(), "`")}
	}
	return Name{Span: span, Value: strings.ReplaceAll(span.Text(), `\.`, ".")}
}

func (p *parser) name(what string) Name {
	p.refuseReserved(what)
	return p.anyName(what)
}

// anyDottedName is anyName for `a.b.c`. It stops before the `.win:` of a window.
func (p *parser) anyDottedName(what string) Name {
	name := p.anyName(what)
	parts := []string{name.Value}
	for p.at(".") && p.peek(1).isName() && p.peek(2).key != ":" {
		p.advance()
		parts = append(parts, p.anyName(what).Value)
	}
	return Name{Span: p.since(name.Start), Value: strings.Join(parts, ".")}
}

func (p *parser) dottedName(what string) Name {
	if p.peek(1).key != "." {
		p.refuseReserved(what)
	}
	return p.anyDottedName(what)
}

func (p *parser) eventType() Name { return p.dottedName("an event type") }

func (p *parser) propertyName() Name { return p.anyDottedName("a property's name") }

// lowered returns a name whose case does not matter in its one spelling.
func lowered(name Name) Name { return Name{Span: name.Span, Value: strings.ToLower(name.Value)} }

func (p *parser) refuseReserved(what string) {
	if reserved[p.peek(0).key] {
		p.failExpected(what)
	}
}

// alias takes `as name`, a bare name, or nothing.
func (p *parser) alias() Name {
	if p.accept("as") {
		return p.nameAfterAs()
	}
	if !p.peek(0).isFreeName() {
		return Name{}
	}
	p.bareAlias = p.pos
	return p.anyName("")
}

func (p *parser) nameAfterAs() Name {
	if next := p.peek(1).key; next != "," && next != "from" {
		return p.dottedName(`a name after "as"`)
	}
	return p.anyName(`a name after "as"`)
}

// exprAfter parses an expression if the keyword that introduces it comes next.
func (p *parser) exprAfter(keyword string) Expr {
	if p.accept(keyword) {
		return p.expr()
	}
	return nil
}
