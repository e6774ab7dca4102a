package syntax

import "github.com/otelcol-reflex/reflex/epl/internal/value"

// Expr is an expression. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

type (
	// Literal is null, a boolean, a number or a string. A minus sign before a number is part of it.
	Literal struct {
		Span
		Value value.Value
		Long  bool   // an integer with an L, or one that 32 bits cannot hold
		Raw   string // a string's text as typed, between its quotes
	}

	// Ident is a bare name, current_timestamp and context included.
	Ident struct{ Name }

	// Star is `*` or `stream.*`, in a select list or as an argument.
	Star struct {
		Span
		Stream Name
	}

	// Member is `X.name`. The checker decides whether the dot is part of a property's name.
	Member struct {
		Span
		X    Expr
		Name Name
	}

	// Index is `X[i]` or `Table[key, key]`.
	Index struct {
		Span
		X    Expr
		Args []Expr
	}

	// Dynamic is `X?`, a property that may not exist.
	Dynamic struct {
		Span
		X Expr
	}

	// Call is `name(args)` or `Receiver.name(args)`. Aggregates, prev, prior, coalesce, min, max, typeof,
	// exists(property), grouping, rollup, cube and mapped properties are all calls.
	Call struct {
		Span
		Receiver Expr // or nil
		Name     Name
		Distinct bool
		Args     []Expr
	}

	// NamedArg is the argument `name: X`. For `name: (a, b)` and `name: ()`, X is a Tuple.
	NamedArg struct {
		Span
		Name Name
		X    Expr
	}

	// Tuple is `(a, b)` or `()`, in named arguments and in group by.
	Tuple struct {
		Span
		Items []Expr
	}

	// Ordered is the argument `X asc` or `X desc`.
	Ordered struct {
		Span
		X          Expr
		Descending bool
	}

	// Lambda is the argument `x => Body` or `(x, i) => Body`.
	Lambda struct {
		Span
		Params []Name
		Body   Expr
	}

	// Unary is `not X` or `-X`.
	Unary struct {
		Span
		Op string
		X  Expr
	}

	// Binary has one of: or, and, =, !=, is, is not, <, <=, >, >=, ||, +, -, *, /, %, &, |, ^.
	Binary struct {
		Span
		Op   string
		X, Y Expr
	}

	// Range is `X between Low and High` or `X in [Low:High)`.
	Range struct {
		Span
		X, Low, High      Expr
		LowOpen, HighOpen bool
		Not               bool
	}

	// Quantified is `X op any (…)` or `X op all (…)`; `some` is `any`. `X in (…)` is `= any` with In set,
	// and `X not in (…)` is `!= all` with In set.
	Quantified struct {
		Span
		Op    string
		All   bool
		In    bool
		X     Expr
		List  []Expr
		Query *Select // instead of List
	}

	// TextMatch is `X like Pattern escape Escape` or `X regexp Pattern`.
	TextMatch struct {
		Span
		Regexp, Not        bool
		X, Pattern, Escape Expr
	}

	// Case is `case Subject when … then … else … end`.
	Case struct {
		Span
		Subject Expr // or nil
		Whens   []When
		Else    Expr // or nil
	}

	// Cast is `cast(X, type)` or `cast(X as type)`, with `dateformat: Format` or nil.
	Cast struct {
		Span
		X      Expr
		Type   TypeRef
		Format Expr
	}

	// InstanceOf is `instanceof(X, types…)`.
	InstanceOf struct {
		Span
		X     Expr
		Types []TypeRef
	}

	// Array is `{a, b}` or `new type[] {a, b}`.
	Array struct {
		Span
		Items []Expr
	}

	// Struct is `new {name = X, name}`. A bare name's X is that name.
	Struct struct {
		Span
		Fields []NamedArg
	}

	// Period is a time period such as `2 min 30 sec` or `s.estimate sec`.
	Period struct {
		Span
		Parts []PeriodPart
	}

	// Subquery is `(select …)` or `exists (select …)`.
	Subquery struct {
		Span
		Exists bool
		Query  *Select
	}

	// CronField is a calendar field that is not a plain expression or Star: `*/Step`, `From:To`, `[a, b]`,
	// `last`, `Day last`, `Day weekday` or `lastweekday`.
	CronField struct {
		Span
		Form string // step, range, list, last, weekday, lastweekday
		Args []Expr
	}
)

// When is one branch of a Case.
type When struct{ If, Then Expr }

// PeriodPart is an amount of one unit: year, month, week, day, hour, minute, second, millisecond or microsecond.
type PeriodPart struct {
	Amount Expr
	Unit   string
}

// TypeRef is a type as written: `int`, `java.lang.String`, `Point[]`, `int[primitive]`, `java.util.List<String>`.
type TypeRef struct {
	Span
	Name       string
	Params     []TypeRef
	Dimensions int
}

func (*Literal) expr()    {}
func (*Ident) expr()      {}
func (*Star) expr()       {}
func (*Member) expr()     {}
func (*Index) expr()      {}
func (*Dynamic) expr()    {}
func (*Call) expr()       {}
func (*NamedArg) expr()   {}
func (*Tuple) expr()      {}
func (*Ordered) expr()    {}
func (*Lambda) expr()     {}
func (*Unary) expr()      {}
func (*Binary) expr()     {}
func (*Range) expr()      {}
func (*Quantified) expr() {}
func (*TextMatch) expr()  {}
func (*Case) expr()       {}
func (*Cast) expr()       {}
func (*InstanceOf) expr() {}
func (*Array) expr()      {}
func (*Struct) expr()     {}
func (*Period) expr()     {}
func (*Subquery) expr()   {}
func (*CronField) expr()  {}
