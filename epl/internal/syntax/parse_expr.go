package syntax

import "slices"

// precedence orders Esper's operators, loosest first. Unlike C's, its bitwise operators share one level.
type precedence uint8

const (
	precNone precedence = iota
	precOr
	precAnd
	precBitwise
	precNot
	precEquality
	precRelation // also in, between, like and regexp
	precConcat
	precSum
	precProduct
	precPeriod
	precMinus
	precOperand
)

var precedences = map[string]precedence{
	"or": precOr, "and": precAnd, "&": precBitwise, "|": precBitwise, "^": precBitwise,
	"=": precEquality, "!=": precEquality, "is": precEquality, "is not": precEquality,
	"<": precRelation, "<=": precRelation, ">": precRelation, ">=": precRelation,
	"in": precRelation, "between": precRelation, "like": precRelation, "regexp": precRelation, "not": precRelation,
	"||": precConcat, "+": precSum, "-": precSum, "*": precProduct, "/": precProduct, "%": precProduct,
}

func (p *parser) expr() Expr { return p.binary(precOr) }

// binary parses an expression whose operators bind at least as tightly as loosest.
func (p *parser) binary(loosest precedence) Expr {
	p.enter()
	defer p.leave()
	start := p.start()
	var x Expr
	if loosest <= precNot && p.at("not") {
		p.advance()
		operand := p.binary(precNot)
		x = &Unary{Span: p.since(start), Op: "not", X: operand}
	} else {
		x = p.period()
	}
	// `and when terminated` belongs to an output clause.
	for precedences[p.peek(0).key] >= loosest && !p.at("and", "when") {
		x = p.infix(start, x)
	}
	if loosest == precOr {
		p.tried = append(p.tried, "and", "between", "like", "regexp")
	}
	return x
}

// infix parses an operator and whatever stands to its right.
func (p *parser) infix(start int, x Expr) Expr {
	op := p.advance().key
	not := op == "not"
	if not {
		op = p.expectOne("in", "between", "like", "regexp")
	}
	level := precedences[op]
	switch op {
	case "in":
		return p.in(start, x, not)
	case "between":
		low := p.binary(precConcat)
		p.expect("and")
		high := p.binary(precConcat)
		return &Range{Span: p.since(start), X: x, Low: low, High: high, Not: not}
	case "like", "regexp":
		match := &TextMatch{Regexp: op == "regexp", Not: not, X: x, Pattern: p.binary(precConcat)}
		if op == "like" && p.accept("escape") {
			match.Escape = p.binary(precConcat)
		}
		match.Span = p.since(start)
		return match
	case "is":
		if p.accept("not") {
			op = "is not"
		}
	case "=", "!=", "<", "<=", ">", ">=":
		if p.at("any", "(") || p.at("some", "(") || p.at("all", "(") {
			return p.quantified(start, &Quantified{Op: op, All: p.advance().key == "all", X: x})
		}
	}
	y := p.binary(level + 1)
	return &Binary{Span: p.since(start), Op: op, X: x, Y: y}
}

func (p *parser) quantified(start int, q *Quantified) Expr {
	if p.at("(", "select") {
		q.Query = p.subquery()
	} else {
		q.List = enclosedList(p, "(", p.expr)
	}
	q.Span = p.since(start)
	return q
}

// in parses a subquery, a list or a range. Only a colon tells the last two apart.
func (p *parser) in(start int, x Expr, not bool) Expr {
	q := &Quantified{Op: "=", In: true, X: x}
	if not {
		q.Op, q.All = "!=", true
	}
	if p.at("(", "select") {
		return p.quantified(start, q)
	}
	opener := p.peek(0)
	p.expectOne("(", "[")
	q.List = commaList(p, p.expr)
	if len(q.List) == 1 && p.accept(":") {
		r := &Range{X: x, Low: q.List[0], High: p.expr(), LowOpen: opener.key == "(", Not: not}
		r.HighOpen = p.expectOne(")", "]") == ")"
		r.Span = p.since(start)
		return r
	}
	p.close(opener)
	q.Span = p.since(start)
	return q
}

// period parses an operand, and makes it the first amount of a time period if a unit follows.
func (p *parser) period() Expr {
	start := p.start()
	amount := p.signed()
	if units[p.peek(0).key] == "" {
		return amount
	}
	parts := []PeriodPart{{Amount: amount, Unit: units[p.advance().key]}}
	for p.atPeriodPart() {
		amount = p.signed()
		unit := units[p.peek(0).key]
		if slices.Index(unitOrder, unit) <= slices.Index(unitOrder, parts[len(parts)-1].Unit) {
			p.fail(p.here(), "", "a time period names each unit once, from the largest to the smallest")
		}
		p.advance()
		parts = append(parts, PeriodPart{Amount: amount, Unit: unit})
	}
	return &Period{Span: p.since(start), Parts: parts}
}

// atPeriodPart reports whether an operand and a unit come next.
func (p *parser) atPeriodPart() bool {
	ahead := 0
	if t := p.peek(0); t.kind == tokenNumber || t.isFreeName() {
		ahead++
	} else if t.key != "(" {
		return false
	}
	for {
		switch t := p.peek(ahead); {
		case t.closer > 0:
			ahead += t.closer + 1
		case t.key == ".":
			ahead += 2
		default:
			return units[t.key] != ""
		}
	}
}

// timePeriod parses a period where a plain number is not allowed.
func (p *parser) timePeriod() Expr {
	x := p.period()
	if _, ok := x.(*Period); !ok {
		p.failExpected("a unit of time, such as sec or min")
	}
	return x
}

func (p *parser) signed() Expr {
	if !p.at("-") || p.peek(1).kind == tokenNumber {
		return p.postfix()
	}
	p.enter()
	defer p.leave()
	start := p.advance().start
	x := p.signed()
	return &Unary{Span: p.since(start), Op: "-", X: x}
}

// postfix parses an operand with its chain of properties, methods, indexes and question marks.
func (p *parser) postfix() Expr {
	start := p.start()
	x := p.operand()
	for {
		switch p.peek(0).key {
		case ".":
			p.advance()
			name := p.anyName("a property or a method")
			if p.at("(") {
				x = p.call(start, x, name)
			} else {
				x = &Member{Span: p.since(start), X: x, Name: name}
			}
		case "[":
			args := enclosedList(p, "[", p.expr)
			x = &Index{Span: p.since(start), X: x, Args: args}
		case "?":
			p.advance()
			x = &Dynamic{Span: p.since(start), X: x}
		default:
			return x
		}
	}
}
