package syntax

import "slices"

// How tightly patterns bind. The levels before these are the indexes of patternOps.
const (
	bindsRepeat = iota + 3
	bindsUnary
	bindsGuard
	bindsAtom
)

func bindingOf(x Pattern) int {
	switch x := x.(type) {
	case *ListPattern:
		return slices.Index(patternOps, x.Op)
	case *RepeatPattern:
		return bindsRepeat
	case *EveryPattern, *NotPattern:
		return bindsUnary
	case *GuardPattern:
		return bindsGuard
	}
	return bindsAtom
}

func (p *printer) subpattern(x Pattern, loosest int) {
	p.parenthesizedIf(bindingOf(x) < loosest, func() { p.pattern(x) })
}

func (p *printer) pattern(x Pattern) {
	switch x := x.(type) {
	case *EventPattern:
		if x.Tag.Value != "" {
			p.simpleName(x.Tag)
			p.text("=")
		}
		x.Filter.print(p)
		p.exprAfter("@consume(", x.Consume)
		p.textIf(x.Consume != nil, ")")
	case *TimerPattern:
		if p.text("timer:", x.Name.Value); x.Name.Value == "at" {
			p.calendar(x.Args)
		} else {
			p.exprs("(", x.Args, ")")
		}
	case *EveryPattern:
		p.text("every")
		printList(p, "-distinct(", x.Distinct, ",", ")", p.expr)
		p.text(" ")
		p.subpattern(x.X, bindsGuard)
	case *NotPattern:
		p.text("not ")
		p.subpattern(x.X, bindsGuard)
	case *ListPattern:
		p.patternList(x)
	case *RepeatPattern:
		if x.Low != nil || x.High != nil {
			p.bounds("[", x.Low, ":", x.High, "] ")
		}
		if p.subpattern(x.X, bindsUnary); x.Until != nil {
			p.text(" until ")
			p.subpattern(x.Until, bindsUnary)
		}
	case *GuardPattern:
		p.subpattern(x.X, bindsAtom)
		p.text(either(x.Name.Value == "while", " while ", " where timer:"+x.Name.Value))
		p.exprs("(", x.Args, ")")
	}
}

func (p *printer) patternList(x *ListPattern) {
	for i, item := range x.Items {
		switch {
		case i == 0:
		case x.Limits != nil && x.Limits[i-1] != nil:
			p.exprAfter(" -[", x.Limits[i-1])
			p.text("]> ")
		default:
			p.text(" ", x.Op, " ")
		}
		p.subpattern(item, bindingOf(x)+1)
	}
}

func (p *printer) bounds(before string, low Expr, separator string, high Expr, after string) {
	p.text(before)
	if p.exprAfter("", low); high != low {
		p.text(separator)
		p.exprAfter("", high)
	}
	p.text(after)
}

func (r *Recognize) print(p *printer) {
	p.text("match_recognize (")
	printList(p, "partition by ", r.PartitionBy, ", ", " ", p.expr)
	p.columns("measures ", r.Measures)
	p.textIf(r.AllMatches, " all matches")
	p.textIf(r.Skip != defaultSkip, " after match skip "+r.Skip)
	p.text(" pattern (")
	r.Pattern.print(p)
	p.text(")")
	p.exprAfter(" interval ", r.Interval)
	p.textIf(r.OrTerminated, " or terminated")
	printList(p, " define ", r.Defines, ", ", "", func(define Column) {
		p.simpleName(define.Alias)
		p.exprAfter(" as ", define.X)
	})
	p.text(")")
}

// rowOps lists the operators of a row pattern, loosest first.
var rowOps = []string{"alternatives", "sequence", "repeat", "permute", "variable"}

func (r *RowPattern) print(p *printer) {
	item := func(item *RowPattern) {
		p.parenthesizedIf(slices.Index(rowOps, item.Op) <= slices.Index(rowOps, r.Op), func() { item.print(p) })
	}
	switch r.Op {
	case "variable":
		p.simpleName(r.Variable)
	case "permute":
		printClauses(p, permute+"(", r.Items, ", ", ")")
	case "repeat":
		item(r.Items[0])
		p.quantifier(r)
	default:
		printList(p, "", r.Items, either(r.Op == "sequence", " ", " | "), "", item)
	}
}

func (p *printer) quantifier(r *RowPattern) {
	switch {
	case isCount(r.Min, "0") && r.Max == nil:
		p.text("*")
	case isCount(r.Min, "1") && r.Max == nil:
		p.text("+")
	case isCount(r.Min, "0") && isCount(r.Max, "1"):
		p.text("?")
	default:
		p.bounds("{", r.Min, ",", r.Max, "}")
	}
	p.textIf(r.Reluctant, "?")
}

func isCount(x Expr, count string) bool {
	literal, ok := x.(*Literal)
	return ok && Print(literal) == count
}
