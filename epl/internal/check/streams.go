package check

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// stream checks an item of a from clause, and returns it with its current event.
func (s *statement) stream(x *syntax.Stream, outer *scope) (*ir.Stream, operand) {
	stream := &ir.Stream{Name: x.Alias.Value, Syntax: x, Unidirectional: x.Unidirectional, Union: x.RetainUnion}
	var event operand
	if x.Pattern != nil {
		stream.Pattern = s.pattern(x.Pattern, outer)
		s.patternNotes(stream.Pattern, x.PatternNotes)
		stream.Source, event = stream.Pattern.Source, s.taggedEvent(&stream.Pattern.Tagged)
	} else {
		stream.Filter, event = s.filter(x.Filter, x.Alias.Value, outer)
		if stream.Source = stream.Filter.Source; len(stream.Filter.Contained) > 0 {
			stream.Source = stream.Filter.Contained[len(stream.Filter.Contained)-1].Source
		}
		if stream.Name == "" {
			stream.Name = x.Filter.Type.Value
		}
	}
	if store := stream.Store(); store != nil && len(x.Windows) > 0 && statistics[x.Windows[0].Name.Value] == nil {
		s.errorf(x.Windows[0], "%s keeps its own rows, so it takes no window here", store.Schema.Name)
	}
	return s.windows(stream, event, x.Windows, outer)
}

// filter checks Type(conditions), in which the event may be called alias.
func (s *statement) filter(x *syntax.Filter, alias string, outer *scope) (*ir.Filter, operand) {
	schema, event := s.schemaNamed(x.Type), plain(invalid)
	f := &ir.Filter{Schema: schema}
	if schema == nil {
		f.Schema = &ir.Schema{Shape: &ir.Shape{}, Type: types.RowOf("", nil)}
	}
	if f.Source = (&ir.Source{Shape: f.Schema.Shape}); schema != nil {
		event, schema.Listened = s.eventOf(f.Source, schema.Type, schema), true
		s.needStore(schema.Store, x.Type)
	}
	sc := outer.inner("a filter").show(alias, event)
	arriving := &sc.open[0]
	arriving.time = func() *ir.Expr { return &ir.Expr{Op: ir.OpOwnTime, Type: types.Long} }
	if alias != "" {
		sc.names[0].time = arriving.time
	}
	for _, condition := range x.Conditions {
		f.Conditions = append(f.Conditions, ir.Conjuncts(s.condition(condition, sc))...)
	}
	if f.Rank = ir.RankOf(ir.And(f.Conditions)); len(x.Contained) > 0 {
		f.Contained, event = s.contained(x.Contained, sc)
	}
	s.out.Filters = append(s.out.Filters, f)
	return f, event
}

// contained checks [list][list]…, and returns the event that the last of them gives.
func (s *statement) contained(xs []*syntax.Contained, sc *scope) (levels []*ir.Contained, event operand) {
	for _, x := range xs {
		list := s.expr(x.X, sc)
		if x.Type.Value != "" && s.schemaNamed(x.Type) != nil {
			list = s.rowsOfType(list, s.schemaNamed(x.Type).Type, x)
		}
		row := list.Type
		if row.Kind == types.KindList {
			row = row.Elem
		} else {
			list = s.operation(x, ir.OpList, "", types.ListOf(row), list)
		}
		level := &ir.Contained{List: list, Item: &ir.Source{Shape: ir.NewShape(row.Fields)}}
		if event = s.eventOf(level.Item, row, nil); row.Kind != types.KindRow {
			if event = plain(invalid); row != invalidType {
				s.hintf(x.X, "name a type for the items with @type(…)", "contained events must be events, but these are of type %s", row)
			}
		}
		sc = sc.inner("contained events").show(x.Alias.Value, event)
		level.Where, level.Source = s.condition(x.Where, sc), level.Item
		if x.Columns != nil {
			q := s.newQuery(sc)
			q.scope.query = nil
			level.Columns, level.Source = s.columns(q, x.Columns), &ir.Source{Shape: ir.NewShape(q.Type.Fields)}
			event = s.eventOf(level.Source, q.Type, nil)
		}
		levels = append(levels, level)
	}
	return levels, event
}

// rowsOfType converts a list's items to events. Plain values become the first property of each.
func (s *statement) rowsOfType(list *ir.Expr, row *types.Type, at syntax.Node) *ir.Expr {
	if list.Type.Kind != types.KindList || !list.Type.Elem.Scalar() || len(row.Fields) != 1 {
		return s.as(list, types.ListOf(row), "the contained events")
	}
	item := &ir.Param{Type: list.Type.Elem}
	wrapped := s.operation(at, ir.OpList, "", row, s.as(&ir.Expr{Op: ir.OpParam, Type: item.Type, Ref: item}, row.Fields[0].Type, "each item"))
	return s.mapList(at, list, item, wrapped)
}
