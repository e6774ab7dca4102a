package syntax

// Pattern is an expression inside `pattern [...]`. Parentheses leave no node.
type Pattern interface {
	Node
	pattern()
}

type (
	// EventPattern is `tag=Type(conditions)`, with `@consume(level)` if Consume is not nil (1 where none is given).
	EventPattern struct {
		Span
		Tag     Name
		Filter  *Filter
		Consume Expr
	}

	// TimerPattern is `timer:interval(…)`, `timer:at(…)` or `timer:schedule(…)`.
	TimerPattern struct {
		Span
		Name Name
		Args []Expr
	}

	// EveryPattern is `every X`, or `every-distinct(Distinct…) X`, whose last argument may be a Period.
	EveryPattern struct {
		Span
		Distinct []Expr
		X        Pattern
	}

	// NotPattern is `not X`.
	NotPattern struct {
		Span
		X Pattern
	}

	// ListPattern joins two or more patterns with one of `->`, `and` and `or`.
	ListPattern struct {
		Span
		Op     string
		Items  []Pattern
		Limits []Expr // nil, or for each arrow the n of `-[n]>` or nil
	}

	// RepeatPattern is `[Low:High] X until Until`. `[n] X` has the same node as Low and High.
	RepeatPattern struct {
		Span
		Low, High Expr
		X, Until  Pattern
	}

	// GuardPattern is `X where timer:within(…)`, `X where timer:withinmax(…)` or `X while (…)`.
	GuardPattern struct {
		Span
		X    Pattern
		Name Name // within, withinmax or while
		Args []Expr
	}
)

func (*EventPattern) pattern()  {}
func (*TimerPattern) pattern()  {}
func (*EveryPattern) pattern()  {}
func (*NotPattern) pattern()    {}
func (*ListPattern) pattern()   {}
func (*RepeatPattern) pattern() {}
func (*GuardPattern) pattern()  {}
