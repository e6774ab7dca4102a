package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// EnumMethod is a method of lists, such as where or sumOf. On a null list each gives null.
type EnumMethod struct {
	Name string
	// LambdaParams gives the types of the parameters that a lambda in argument place arg may declare, in
	// order, given the types of the items and of the earlier arguments; nil if no lambda may stand there.
	LambdaParams func(arg int, item *types.Type, earlier []*types.Type) []*types.Type
	// Check returns the result's type, or what is wrong with the arguments. It reads only Type and IsLambda.
	Check func(item *types.Type, args []EnumArg) (*types.Type, error)
	Bind  func(list Eval, item *types.Type, args []EnumArg) Eval
}

// EnumArg is an argument of an EnumMethod. A lambda is called by setting its Params, then calling Eval.
type EnumArg struct {
	Eval     Eval
	Type     *types.Type
	IsLambda bool
	Params   []*value.Value // only those that it declares
}

var enumerations = slices.Concat(selectingMethods(), reducingMethods(), groupingMethods())

// Enumeration returns the method of that name, in any case, or nil.
func Enumeration(name string) *EnumMethod {
	for _, method := range enumerations {
		if strings.EqualFold(method.Name, name) {
			return method
		}
	}
	return nil
}

// EnumerationNames returns the name of every method of lists, in order.
func EnumerationNames() []string {
	names := make([]string, len(enumerations))
	for i, method := range enumerations {
		names[i] = method.Name
	}
	slices.Sort(names)
	return names
}

// A slot is what a method takes in one argument place.
type slot struct {
	lambda   bool
	optional bool   // an absent lambda gives the item itself, or true if it is a condition
	what     string // for messages
	accepts  func(t, item *typ) bool
}

var (
	condition = slot{lambda: true, what: "a condition", accepts: func(t, _ *typ) bool { return mayBe(t, types.KindBool) }}
	selector  = slot{lambda: true, what: "a value", accepts: func(_, _ *typ) bool { return true }}
	quantity  = slot{lambda: true, what: "a number", accepts: func(t, _ *typ) bool { return t.Numeric() || mayBe(t, types.KindDouble) }}
	sortKey   = slot{lambda: true, what: "a number, string or boolean", accepts: func(t, _ *typ) bool { return t.Scalar() || mayBe(t, types.KindString) }}
	count     = slot{what: "a whole number", accepts: func(t, _ *typ) bool { return t.Integral() || t.Kind == types.KindNull }}
	anything  = slot{what: "a value", accepts: selector.accepts}
	likeItem  = slot{what: "a value like the items", accepts: func(t, item *typ) bool { return types.Common(t, item) != nil }}
	likeList  = slot{what: "a list of like items", accepts: func(t, item *typ) bool {
		return t.Kind != types.KindAny && types.Common(t, types.ListOf(item)) != nil
	}}
)

func (s slot) orNone() slot {
	s.optional = true
	return s
}

// An operand is an argument as a method's body sees it.
type operand struct {
	EnumArg      // without Eval if it is absent
	item    *typ // the type of the list's items
}

// of returns a lambda's result for an item.
func (o *operand) of(items []val, i int) val { return o.call(o.Params, items[i], i, len(items)) }

func (o *operand) call(declared []*val, item val, index, size int) val {
	if o.Eval == nil {
		return item
	}
	if len(declared) > 0 {
		*declared[0] = item
	}
	if len(declared) > 1 {
		*declared[1] = integer(index)
	}
	if len(declared) > 2 {
		*declared[2] = integer(size)
	}
	return o.Eval()
}

// passes reports whether a condition lets an item through. As in Esper, only false stops it: null does not.
func (o *operand) passes(items []val, i int) bool { return o.Eval == nil || !is(false, o.of(items, i)) }

func is(truth bool, v val) bool { return v.Kind() == value.KindBool && v.Bool() == truth }

// A body computes a method's result. No method has more than two arguments.
type body = func(items []val, a, b *operand) val

// A typing gives a method's result type.
type typing = func(a, b *operand) *typ

func always(t *typ) typing { return func(_, _ *operand) *typ { return t } }

func itemType(a, _ *operand) *typ  { return a.item }
func sameList(a, _ *operand) *typ  { return types.ListOf(a.item) }
func firstType(a, _ *operand) *typ { return a.Type }
func firstList(a, _ *operand) *typ { return types.ListOf(a.Type) }

func operands(item *typ, args []EnumArg) (a, b *operand) {
	both := [2]operand{{EnumArg{Type: item}, item}, {EnumArg{Type: item}, item}}
	for i, arg := range args {
		both[i].EnumArg = arg
	}
	return &both[0], &both[1]
}

func enumerate(name string, result typing, run body, slots ...slot) *EnumMethod {
	return &EnumMethod{
		Name: name,
		LambdaParams: func(arg int, item *typ, _ []*typ) []*typ {
			if arg >= len(slots) || !slots[arg].lambda {
				return nil
			}
			return params{item, tInt, tInt}
		},
		Check: func(item *typ, args []EnumArg) (*typ, error) {
			if len(args) > len(slots) {
				return nil, fmt.Errorf("%s takes %s", name, [...]string{"no arguments", "one argument at most", "two arguments at most"}[len(slots)])
			}
			for i, s := range slots {
				if err := s.check(item, args[min(i, len(args)):]); err != nil {
					return nil, fmt.Errorf("%s needs %w", name, err)
				}
			}
			return result(operands(item, args)), nil
		},
		Bind: func(list Eval, item *typ, args []EnumArg) Eval {
			a, b := operands(item, args)
			return func() val {
				if v := list(); v.Kind() == value.KindList {
					return run(v.Items(), a, b)
				}
				return value.Null
			}
		},
	}
}

// check says what the slot needs, unless that is the first of args.
func (s slot) check(item *typ, args []EnumArg) error {
	wanted := s.what
	if s.lambda {
		wanted = "a lambda, x => …, that gives " + s.what
	}
	switch {
	case len(args) == 0 && s.optional && (s.what == condition.what || s.accepts(item, item)):
		return nil
	case len(args) == 0 || args[0].IsLambda != s.lambda:
		return errors.New(wanted)
	case !s.accepts(args[0].Type, item):
		return fmt.Errorf("%s, not %s", wanted, args[0].Type)
	}
	return nil
}
