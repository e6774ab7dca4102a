package syntax

import (
	"fmt"
	"strings"
)

// Print returns a node as one line that parses back to the same tree, whatever the comments, spacing, keyword
// case and spare parentheses of its source. Expressions are spelt as Esper names their columns.
//
// The text identifies a rule's version, so a change to it makes stored state look like another rule's.
func Print(n Node) string {
	var p printer
	p.node(n)
	return p.String()
}

type printer struct{ strings.Builder }

func (p *printer) node(n Node) {
	switch n := n.(type) {
	case nil:
	case Expr:
		p.expr(n)
	case Pattern:
		p.pattern(n)
	case Body:
		p.body(n)
	case Name:
		p.name(n)
	case TypeRef:
		p.typeRef(n)
	case *TypeRef:
		p.typeRef(*n)
	case Ordered:
		p.orderKey(n)
	case NamedArg:
		p.expr(&n)
	case ColumnDef:
		p.columnDef(n)
	case *ColumnDef:
		p.columnDef(*n)
	case printable:
		n.print(p)
	default:
		panic(fmt.Sprintf("syntax: cannot print a %T", n))
	}
}

// printable is a clause, which stands in one place only and so needs no parentheses.
type printable interface{ print(p *printer) }

func (p *printer) text(texts ...string) {
	for _, text := range texts {
		p.WriteString(text)
	}
}

func (p *printer) textIf(condition bool, text string) {
	if condition {
		p.text(text)
	}
}

// exprAfter writes a keyword and its expression, unless that is absent.
func (p *printer) exprAfter(keyword string, x Expr) {
	if x != nil {
		p.text(keyword)
		p.expr(x)
	}
}

// nameAfter writes a keyword and its name, unless that is absent.
func (p *printer) nameAfter(keyword string, name Name) {
	if name.Value != "" {
		p.text(keyword)
		p.name(name)
	}
}

// printList writes items between before and after, or nothing at all if there are none.
func printList[T any](p *printer, before string, items []T, separator, after string, item func(T)) {
	for i, x := range items {
		if i == 0 {
			p.text(before)
		} else {
			p.text(separator)
		}
		item(x)
	}
	p.textIf(len(items) > 0, after)
}

// printClauses is printList for clauses.
func printClauses[T printable](p *printer, before string, clauses []T, separator, after string) {
	printList(p, before, clauses, separator, after, func(clause T) { clause.print(p) })
}

func (p *printer) parenthesizedIf(needed bool, content func()) {
	p.textIf(needed, "(")
	content()
	p.textIf(needed, ")")
}

// name writes a name that is no part of an expression, in backquotes if it could be read as any keyword.
func (p *printer) name(name Name) {
	first, _, _ := strings.Cut(strings.ToLower(name.Value), ".")
	p.backquotedIf(!isDottedWord(name.Value) || reserved[first] || clauseWords[first] || prefixWords[first], name.Value)
}

// simpleName is name where dots are not allowed.
func (p *printer) simpleName(name Name) {
	if strings.Contains(name.Value, ".") {
		p.backquotedIf(true, name.Value)
	} else {
		p.name(name)
	}
}

// anyName writes a name where even a reserved word can be nothing else.
func (p *printer) anyName(name Name) { p.backquotedIf(!isWord(name.Value), name.Value) }

func (p *printer) anyDottedName(name Name) { p.backquotedIf(!isDottedWord(name.Value), name.Value) }

func (p *printer) backquotedIf(needed bool, name string) {
	p.textIf(needed, "`")
	p.text(name)
	p.textIf(needed, "`")
}

func isWord(text string) bool {
	for i, r := range text {
		if !continuesWord(r) || i == 0 && !startsWord(r) {
			return false
		}
	}
	return text != ""
}

func isDottedWord(text string) bool {
	for part := range strings.SplitSeq(text, ".") {
		if !isWord(part) {
			return false
		}
	}
	return true
}
