package syntax

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func precedenceOf(x Expr) precedence {
	switch x := x.(type) {
	case *Binary:
		return precedences[x.Op]
	case *Quantified:
		if x.In {
			return precRelation
		}
		return precedences[x.Op]
	case *Range, *TextMatch:
		return precRelation
	case *Unary:
		if x.Op == "not" {
			return precNot
		}
		return precMinus
	case *Period:
		return precPeriod
	case *Literal:
		if isNumber(x) { // so that neither -(1) nor (1).x runs into the number
			return precMinus
		}
	}
	return precOperand
}

func isNumber(x *Literal) bool {
	return x.Value.Kind() == value.KindInt || x.Value.Kind() == value.KindFloat
}

// operand writes x, in parentheses if it binds more loosely than its place asks.
func (p *printer) operand(x Expr, loosest precedence) {
	p.parenthesizedIf(precedenceOf(x) < loosest, func() { p.expr(x) })
}

func (p *printer) exprs(before string, items []Expr, after string) {
	p.text(before)
	printList(p, "", items, ",", "", p.expr)
	p.text(after)
}

func (p *printer) expr(x Expr) {
	switch x := x.(type) {
	case *Literal:
		p.literal(x)
	case *Ident:
		p.ident(x.Value)
		p.textIf(x.Value == currentTimestamp, "()")
	case *Star:
		if x.Stream.Value != "" {
			p.name(x.Stream)
			p.text(".")
		}
		p.text("*")
	case *Member:
		p.operand(x.X, precOperand)
		p.text(".")
		p.anyName(x.Name)
	case *Index:
		p.operand(x.X, precOperand)
		p.exprs("[", x.Args, "]")
	case *Dynamic:
		p.operand(x.X, precOperand)
		p.text("?")
	case *Call:
		p.call(x)
	case *NamedArg:
		p.anyName(x.Name)
		p.exprAfter(":", x.X)
	case *Tuple:
		p.exprs("(", x.Items, ")")
	case *Ordered:
		p.orderKey(*x)
		p.textIf(!x.Descending, " asc")
	case *Lambda:
		p.lambdaParams(x.Params)
		p.expr(x.Body)
	case *Case:
		p.caseExpr(x)
	case *Cast:
		p.exprAfter("cast(", x.X)
		p.text(",")
		p.typeRef(x.Type)
		p.exprAfter(",dateformat:", x.Format)
		p.text(")")
	case *InstanceOf:
		p.exprAfter("instanceof(", x.X)
		printList(p, ",", x.Types, ",", ")", p.typeRef)
	case *Array:
		p.exprs("{", x.Items, "}")
	case *Struct:
		printList(p, "new{", x.Fields, ",", "}", p.structField)
	case *Period:
		p.period(x)
	case *Subquery:
		p.textIf(x.Exists, "exists ")
		p.subquery(x.Query)
	case *CronField:
		p.cronField(x)
	default:
		p.operation(x)
	}
}

func (p *printer) operation(x Expr) {
	level := precedenceOf(x)
	switch x := x.(type) {
	case *Unary:
		if x.Op == "not" {
			p.text("not ")
			p.operand(x.X, precNot)
		} else {
			p.text("-")
			p.operand(x.X, precOperand)
		}
	case *Binary:
		p.operand(x.X, level)
		if startsWord(rune(x.Op[0])) {
			p.text(" ", x.Op, " ")
		} else {
			p.text(x.Op)
		}
		p.operand(x.Y, level+1)
	case *Range:
		p.relation(x.X, x.Not)
		p.rangeBounds(x)
	case *Quantified:
		p.quantified(x, level)
	case *TextMatch:
		p.relation(x.X, x.Not)
		p.text(either(x.Regexp, "regexp ", "like "))
		p.operand(x.Pattern, precConcat)
		if x.Escape != nil {
			p.text(" escape ")
			p.operand(x.Escape, precConcat)
		}
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// relation writes what stands before in, between, like and regexp.
func (p *printer) relation(x Expr, not bool) {
	p.operand(x, precRelation)
	p.text(either(not, " not ", " "))
}

func (p *printer) rangeBounds(x *Range) {
	if x.LowOpen || x.HighOpen {
		p.exprAfter(either(x.LowOpen, "in (", "in ["), x.Low)
		p.exprAfter(":", x.High)
		p.text(either(x.HighOpen, ")", "]"))
		return
	}
	p.text("between ")
	p.operand(x.Low, precConcat)
	p.text(" and ")
	p.operand(x.High, precConcat)
}

func (p *printer) quantified(x *Quantified, level precedence) {
	if x.In {
		p.relation(x.X, x.All)
		p.text("in ")
	} else {
		p.operand(x.X, level)
		p.text(x.Op, either(x.All, "all", "any"))
	}
	if x.Query != nil {
		p.subquery(x.Query)
	} else {
		p.exprs("(", x.List, ")")
	}
}

func (p *printer) subquery(query *Select) { p.parenthesizedIf(true, func() { p.body(query) }) }

func (p *printer) literal(x *Literal) {
	if x.Value.Kind() != value.KindString {
		p.text(x.Value.String())
		p.textIf(x.Long && fitsInt(x.Value.Int()), "L")
		return
	}
	p.text(`"`)
	for _, r := range x.Value.Str() {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			p.text(fmt.Sprintf(`\u%04x`, r))
			continue
		}
		p.textIf(r == '"' || r == '\\', `\`)
		p.WriteRune(r)
	}
	p.text(`"`)
}

// ident backquotes as few names as it can, since its text names columns.
func (p *printer) ident(name string) {
	lower := strings.ToLower(name)
	p.backquotedIf(!isWord(name) || reserved[lower] || prefixWords[lower], name)
}

func (p *printer) call(x *Call) {
	switch {
	case x.Receiver != nil:
		p.operand(x.Receiver, precOperand)
		p.text(".")
		p.anyName(x.Name)
	case x.Name.Value == groupingSets, x.Name.Value == "istream" && len(x.Args) == 0:
		p.text(x.Name.Value)
	default:
		p.ident(x.Name.Value)
	}
	p.exprs(either(x.Distinct, "(distinct ", "("), x.Args, ")")
}

func (p *printer) orderKey(key Ordered) {
	p.expr(key.X)
	p.textIf(key.Descending, " desc")
}

func (p *printer) lambdaParams(params []Name) {
	p.parenthesizedIf(len(params) != 1, func() { printList(p, "", params, ",", "", p.simpleName) })
	p.text(" => ")
}

func (p *printer) caseExpr(x *Case) {
	p.text("case")
	p.exprAfter(" ", x.Subject)
	for _, when := range x.Whens {
		p.exprAfter(" when ", when.If)
		p.exprAfter(" then ", when.Then)
	}
	p.exprAfter(" else ", x.Else)
	p.text(" end")
}

func (p *printer) structField(field NamedArg) {
	if ident, ok := field.X.(*Ident); ok && ident.Value == field.Name.Value && ident.Value != currentTimestamp {
		p.expr(ident)
		return
	}
	p.anyDottedName(field.Name)
	p.exprAfter("=", field.X)
}

func (p *printer) period(x *Period) {
	for i, part := range x.Parts {
		if i == 0 {
			p.operand(part.Amount, precMinus)
		} else {
			// A later amount that is not a plain number could be read as going on from the unit before it.
			number, ok := part.Amount.(*Literal)
			p.text(" ")
			p.parenthesizedIf(!ok || !isNumber(number) || number.Value.String()[0] == '-', func() { p.expr(part.Amount) })
		}
		p.text(" ", part.Unit, "s")
	}
}

func (p *printer) typeRef(t TypeRef) {
	first, _, _ := strings.Cut(strings.ToLower(t.Name), ".")
	p.backquotedIf(!isDottedWord(t.Name) || reserved[first] && first != "null", t.Name)
	printList(p, "<", t.Params, ",", ">", p.typeRef)
	p.text(strings.Repeat("[]", t.Dimensions))
}

func (p *printer) calendar(fields []Expr) { printList(p, "(", fields, ",", ")", p.cronField) }

func (p *printer) cronField(x Expr) {
	field, ok := x.(*CronField)
	if !ok {
		// An expression that starts with one of the field's own words needs parentheses.
		text := Print(x)
		first := strings.ToLower(text[:len(text)-len(strings.TrimLeftFunc(text, continuesWord))])
		p.parenthesizedIf(first == "last" || first == "lastweekday", func() { p.text(text) })
		return
	}
	switch field.Form {
	case "step":
		p.exprAfter("*/", field.Args[0])
	case "range":
		p.cronField(field.Args[0])
		p.exprAfter(":", field.Args[1])
	case "list":
		printList(p, "[", field.Args, ",", "]", p.cronField)
	default:
		printList(p, "", field.Args, "", " ", p.cronField)
		p.text(field.Form)
	}
}
