package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// invalid stands for an expression that has an error. Like null, it fits anywhere.
var (
	invalidType = &types.Type{Kind: types.KindNull}
	invalid     = ir.Const(invalidType, value.Null)
)

// operand is what a name stands for. An event is kept apart as its members for as long as possible,
// so that a rule which reads a.host causes only that column to be bound and stored.
type operand struct {
	x *ir.Expr // a plain value; or else:

	row     *types.Type
	member  func(i int) operand
	present func() *ir.Expr // nil if it always is
	time    func() *ir.Expr // nil if it has none
	schema  *ir.Schema

	// An array tag has these, and inside its own definition also the members of the current row.
	item        func(place *ir.Expr) operand
	count, list func() *ir.Expr
}

func plain(x *ir.Expr) operand { return operand{x: x} }

func (o operand) invalid() bool { return o.x != nil && o.x.Type == invalidType }

func (o operand) value() *ir.Expr {
	switch {
	case o.x != nil:
		return o.x
	case o.member == nil:
		return o.list()
	}
	whole := &ir.Expr{Op: ir.OpList, Type: o.row}
	for i := range o.row.Fields {
		whole.Args = append(whole.Args, o.member(i).value())
	}
	if o.present == nil {
		return whole
	}
	return &ir.Expr{Op: ir.OpCase, Type: o.row, Args: []*ir.Expr{o.present(), whole, ir.Const(o.row, value.Null)}}
}

// opened returns a plain row as its members.
func (o operand) opened() operand {
	if o.x != nil && o.x.Type.Kind == types.KindRow {
		o.row, o.member = o.x.Type, func(i int) operand {
			return plain(&ir.Expr{Op: ir.OpField, Type: o.x.Type.Fields[i].Type, Args: []*ir.Expr{o.x}, Index: i})
		}
	}
	return o
}

// through returns the operand with each value that is read of it passed through wrap.
func (o operand) through(wrap func(*ir.Expr) *ir.Expr) operand {
	if o.member == nil || o.x != nil {
		return plain(wrap(o.value()))
	}
	wrapped := operand{row: o.row, member: func(i int) operand { return o.member(i).through(wrap) }}
	wrapped.present = func() *ir.Expr { return wrap(ir.Const(types.Bool, value.Bool(true))) }
	if o.present != nil {
		wrapped.present = func() *ir.Expr { return wrap(o.present()) }
	}
	if o.time != nil {
		wrapped.time = func() *ir.Expr { return wrap(o.time()) }
	}
	return wrapped
}

func (o operand) memberNames() []string {
	var names []string
	for i := 0; o.row != nil && i < len(o.row.Fields); i++ {
		names = append(names, o.row.Fields[i].Name)
	}
	return names
}

// lookup finds the member with the longest name that the path begins with, and says how many parts that took.
func (o operand) lookup(path []syntax.Name) (operand, int) {
	const mostParts = 16 // of one dotted name
	for n := min(len(path), mostParts); n > 0 && o.member != nil; n-- {
		if i := o.row.FieldIndex(dotted(path[:n]).Value); i >= 0 {
			return o.member(i), n
		}
	}
	return operand{}, 0
}

func dotted(path []syntax.Name) syntax.Name {
	parts := make([]string, len(path))
	for i, name := range path {
		parts[i] = name.Value
	}
	span := path[0].Span
	span.End = path[len(path)-1].End
	return syntax.Name{Span: span, Value: strings.Join(parts, ".")}
}

// scope is the names that an expression can see, and what it may use.
type scope struct {
	outer *scope
	names []named // aliases, tags and parameters
	open  []named // whose members need no prefix

	query     *query       // where aggregates go; nil where there can be none
	streams   []*ir.Stream // what prev and prior can read
	recognize *recognition
	place     string // for errors
}

type named struct {
	name string
	operand
}

// inner returns a scope inside this one, for a place that cannot hold aggregates.
func (sc *scope) inner(place string) *scope { return &scope{outer: sc, place: place} }

// same returns a scope for the same place, to which names can be added.
func (sc *scope) same() *scope {
	return &scope{outer: sc, query: sc.query, streams: sc.streams, recognize: sc.recognize, place: sc.place}
}

// at returns the same names, for a place that cannot hold aggregates.
func (sc *scope) at(place string) *scope {
	inner := sc.same()
	inner.query, inner.place = nil, place
	return inner
}

func (sc *scope) define(name string, o operand) { sc.names = append(sc.names, named{name, o}) }

// show makes an event's members visible, and the event itself under a name.
func (sc *scope) show(name string, o operand) *scope {
	if sc.open = append(sc.open, named{name, o}); name != "" {
		sc.define(name, o)
	}
	return sc
}

// events returns the nearest events whose members need no prefix.
func (sc *scope) events() []named {
	for sc != nil && sc.open == nil {
		sc = sc.outer
	}
	if sc == nil {
		return nil
	}
	return sc.open
}

// eventOf returns the operand for the current row of a source.
func (s *statement) eventOf(source *ir.Source, row *types.Type, schema *ir.Schema) operand {
	return operand{
		row: row, schema: schema,
		member:  func(i int) operand { return plain(s.column(source, i)) },
		present: func() *ir.Expr { return &ir.Expr{Op: ir.OpPresent, Type: types.Bool, Source: source} },
		time:    func() *ir.Expr { return extra(source, &ir.Expr{Op: ir.OpOwnTime, Type: types.Long}, 0) },
	}
}

func (s *statement) column(source *ir.Source, i int) *ir.Expr {
	s.meaning[source.Columns[i].Name+" "+describe(source.Columns[i].Type)] = true
	return source.Column(i)
}

// describe spells a type out, down to the fields of its rows.
func describe(t *types.Type) string {
	text := t.String()
	if t.Elem != nil {
		text += describe(t.Elem)
	}
	for _, field := range t.Fields {
		text += "(" + field.Name + " " + describe(field.Type) + ")"
	}
	return text
}

func extra(source *ir.Source, x *ir.Expr, lag int) *ir.Expr {
	i := slices.IndexFunc(source.Extras, func(e ir.Extra) bool { return e.Lag == lag && ir.Same(e.X, x) })
	if i < 0 {
		i, source.Extras = len(source.Extras), append(source.Extras, ir.Extra{X: x, Lag: lag})
	}
	return source.Column(-1 - i)
}
