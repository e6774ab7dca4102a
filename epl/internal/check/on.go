package check

import (
	"maps"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// onChecker checks an on statement other than select.
type onChecker struct {
	*statement
	*ir.On
	alias              string
	trigger, withStore *scope
	changing           *scope // withStore, in which a bare name is the store's
}

func (s *statement) on(x *syntax.On, top *scope) {
	trigger, event := s.stream(x.Trigger, top)
	if store := trigger.Store(); store != nil && store.Table {
		s.errorf(x.Trigger, "a table is not a stream of events")
	} else if len(trigger.Windows) > 0 {
		s.errorf(x.Trigger, "the trigger of an on statement keeps no events, so it takes no window")
	}
	if f := trigger.Filter; f != nil && x.Verb != "select" {
		f.Rank = min(f.Rank, ir.Conditional) // so that others' filters do not see what it changes
	}
	if x.Verb == "select" {
		s.onSelect(x, trigger, event, top)
		return
	}
	o := onChecker{statement: s, On: &ir.On{Trigger: trigger}, trigger: top.inner("on "+x.Verb).show(trigger.Name, event)}
	switch s.out.On = o.On; x.Verb {
	case "set":
		o.set(x)
	case "split":
		o.split(x, event)
	default:
		o.change(x, event, top)
	}
}

func aliasOf(x *syntax.On) string {
	if x.Alias.Value != "" {
		return x.Alias.Value
	}
	return x.Store.Value
}

// onSelect is a join that only its trigger sets off.
func (s *statement) onSelect(x *syntax.On, trigger *ir.Stream, event operand, top *scope) {
	q := s.newQuery(top)
	trigger.Unidirectional, q.Triggered, q.Consume = true, true, x.Delete
	q.addStream(trigger, event)
	if s.store(x.Store) == nil {
		return
	}
	q.addStream(s.stream(&syntax.Stream{Span: x.Store.Span, Filter: &syntax.Filter{Span: x.Store.Span, Type: x.Store}, Alias: x.Alias}, top))
	s.clauses(q, x.Select, x.Where)
	s.deliver(q, x.Select)
}

func (o onChecker) emit(row *types.Type, values []*ir.Expr) { o.out.Type, o.Result = row, values }

func (o onChecker) emitEvent(event operand) {
	if event.member == nil || o.annotation("action") == nil {
		return
	}
	o.out.Type = event.row
	for i := range event.row.Fields {
		o.Result = append(o.Result, event.member(i).value())
	}
}

func (o onChecker) set(x *syntax.On) {
	set := o.assignments(x.Set, nil, "", o.trigger)
	o.Clauses = []*ir.Clause{{Always: true, Actions: []*ir.Change{{Set: set}}}}
	row := types.RowOf("", nil)
	var values []*ir.Expr
	for _, assignment := range set {
		if v := assignment.Variable; row.FieldIndex(v.Name) < 0 {
			row.Fields, values = append(row.Fields, types.Field{Name: v.Name, Type: v.Type}), append(values, &ir.Expr{Op: ir.OpVariable, Type: v.Type, Ref: v})
		}
	}
	o.emit(row, values)
}

func (o onChecker) split(x *syntax.On, event operand) {
	all := &ir.Clause{Always: true}
	for _, branch := range x.Splits {
		change, sc := &ir.Change{}, o.trigger
		if len(branch.From) > 0 {
			var item operand
			change.Contained, item = o.contained(branch.From[0].Filter.Contained, sc)
			sc = sc.inner("a split").show(branch.From[0].Alias.Value, item)
		}
		change.Where, change.Insert = o.condition(branch.Where, sc), o.insertColumns(branch.Insert, branch.Columns, sc)
		if all.Actions = append(all.Actions, change); !x.All {
			clause := &ir.Clause{Always: true, Actions: []*ir.Change{change}}
			if change.Contained == nil {
				clause.If, change.Where = change.Where, nil
			}
			o.Clauses = append(o.Clauses, clause)
		}
	}
	if o.emitEvent(event); x.All {
		o.Clauses = []*ir.Clause{all}
	}
}

func (o onChecker) insertColumns(x *syntax.Insert, columns []syntax.Column, sc *scope) *ir.Insert {
	q, target := o.newQuery(sc), x.Target
	q.scope.query, q.scope.place = nil, sc.place
	if target.Value == "" {
		target = syntax.Name{Span: x.Span, Value: o.Store.Schema.Name}
	}
	exprs := o.columns(q, columns)
	if o.Store != nil { // a merge may write `select r.id` for `select r.id as id`
		for i, field := range q.Type.Fields {
			if e := exprs[i]; e.Op == ir.OpColumn && e.Index >= 0 && x.Target.Value == "" && o.Store.Schema.Type.FieldIndex(field.Name) < 0 {
				q.Type.Fields[i].Name = e.Source.Columns[e.Index].Name
			}
		}
	}
	return o.insert(x, target, q, exprs)
}

func (o onChecker) change(x *syntax.On, event operand, top *scope) {
	if o.Store = o.store(x.Store); o.Store == nil {
		return
	}
	schema := o.Store.Schema
	o.Row, o.Initial, o.alias = &ir.Source{Shape: schema.Shape}, &ir.Source{Shape: ir.NewShape(schema.Columns)}, aliasOf(x)
	row, initial := o.eventOf(o.Row, schema.Type, schema), o.eventOf(o.Initial, schema.Type, schema)
	row.time, initial.time = nil, nil
	o.withStore = top.inner(o.trigger.place).show(o.Trigger.Name, event).show(o.alias, row)
	o.changing = o.withStore.same().show("", row)
	o.changing.define("initial", initial)
	o.Where = o.condition(x.Where, o.withStore)
	switch o.emitEvent(row); x.Verb {
	case "delete":
		o.Clauses = []*ir.Clause{{Matched: true, Actions: []*ir.Change{{Delete: true}}}}
	case "update":
		o.Clauses = []*ir.Clause{{Matched: true, Actions: []*ir.Change{{Set: o.assignments(x.Set, schema, o.alias, o.changing)}}}}
	default:
		for _, clause := range x.Clauses {
			o.Clauses = append(o.Clauses, o.clause(clause))
		}
	}
}

func (o onChecker) clause(x *syntax.MergeClause) *ir.Clause {
	sc := o.trigger
	if x.Matched {
		sc = o.withStore
	}
	clause := &ir.Clause{Matched: x.Matched, Always: x.Always, If: o.condition(x.If, sc)}
	for _, action := range x.Actions {
		change := &ir.Change{Where: o.condition(action.Where, sc), Delete: action.Verb == "delete"}
		switch {
		case action.Verb == "insert":
			change.Insert = o.insertColumns(action.Insert, action.Columns, sc)
		case !x.Matched:
			o.errorf(action, "when not matched there is no row to %s", action.Verb)
		case action.Verb == "update":
			change.Set = o.assignments(action.Set, o.Store.Schema, o.alias, o.changing)
		}
		clause.Actions = append(clause.Actions, change)
	}
	return clause
}

// assignments checks `set target = value, …`. A target is a column of the schema, if there is one, or a variable.
func (s *statement) assignments(xs []syntax.Assignment, schema *ir.Schema, alias string, sc *scope) []*ir.Assignment {
	var set []*ir.Assignment
	for _, x := range xs {
		x = wholeList(x)
		base, path := pathOf(x.Target)
		if base != nil {
			s.errorf(x.Target, "only a column, a variable or an item of a list can be set")
			continue
		} else if len(path) > 1 && path[0].Value == alias {
			path = path[1:]
		}
		name, candidates := dotted(path), slices.Collect(maps.Keys(s.declarations[variables]))
		if schema != nil {
			candidates = append(candidates, operand{row: schema.Type}.memberNames()...)
			if i := schema.Type.FieldIndex(name.Value); i >= 0 {
				if store := schema.Store; store != nil && store.Table && store.Aggregates[i] != nil {
					s.errorf(name, "%s is an aggregate, which only into table can change", name.Value)
				}
				set = append(set, &ir.Assignment{Column: i, Value: s.typed(x.Value, sc, schema.Columns[i].Type, name.Value)})
				continue
			}
		}
		if declaring := s.declaration(variables, name.Value); declaring == nil {
			s.misspelt(name, candidates, "there is no column or variable named %s to set", name.Value)
		} else if v, ok := s.readVariable(name, declaring).Ref.(*ir.Variable); !ok || v.Constant {
			s.errorf(name, "%s is a constant", name.Value)
		} else {
			set = append(set, &ir.Assignment{Variable: v, Value: s.typed(x.Value, sc, v.Type, name.Value)})
		}
	}
	return set
}

// wholeList writes `list[place] = value` as an assignment to the list. A place that it lacks changes nothing.
func wholeList(x syntax.Assignment) syntax.Assignment {
	target, ok := x.Target.(*syntax.Index)
	if !ok || len(target.Args) != 1 {
		return x
	}
	at := target.Span
	item, place := syntax.Name{Span: at, Value: "@item"}, syntax.Name{Span: at, Value: "@place"}
	body := &syntax.Case{Span: at, Subject: &syntax.Ident{Name: place}, Whens: []syntax.When{{If: target.Args[0], Then: x.Value}}, Else: &syntax.Ident{Name: item}}
	x.Target, x.Value = target.X, &syntax.Call{
		Span: at, Receiver: target.X, Name: syntax.Name{Span: at, Value: "selectFrom"},
		Args: []syntax.Expr{&syntax.Lambda{Span: at, Params: []syntax.Name{item, place}, Body: body}},
	}
	return x
}

func (s *statement) updateStream(x *syntax.UpdateStream, top *scope) {
	filter := &syntax.Filter{Span: x.Span, Type: x.Type}
	if x.Where != nil {
		filter.Conditions = []syntax.Expr{x.Where}
	}
	checked, event := s.filter(filter, x.Alias.Value, top)
	if event.invalid() {
		return
	} else if s.out.Context != nil || checked.Schema.Store != nil && checked.Schema.Store.Table {
		s.errorf(x, "update istream changes a stream or a named window's new rows, outside any context")
	}
	event.time = nil
	s.out.Update = &ir.Update{Filter: checked, Set: s.assignments(x.Set, checked.Schema, x.Alias.Value, top.inner("update").show(x.Alias.Value, event))}
	s.out.Update.Drop = s.annotation("drop") != nil
	if note := s.annotation("priority"); note != nil && len(note.Args) == 1 {
		s.out.Update.Priority = s.annotationValue(note.Args[0].X).Int()
	}
}
