package run

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// statement is one statement's operators.
type statement struct {
	spec       *ir.Statement
	unit       *unit
	scope      *state.Scope
	builder    *eval.Builder
	operators  []operator
	results    []*result.Result
	shelved    []shelved
	subqueries map[*ir.Subquery]*subquery
	built      bool
	loading    bool  // it is taking in rows that were there before it, and gives nothing for them
	echo       *bool // another partition emits and counts what it is doing

	counts        Counts
	serial, epoch uint64
	row           result.Row
}

func (u *unit) newStatement(spec *ir.Statement, scope *state.Scope) *statement {
	s := &statement{spec: spec, unit: u, scope: scope, subqueries: map[*ir.Subquery]*subquery{}, echo: u.engine.echoOf(spec)}
	s.builder = u.builder.Supplying(s.supply)
	return s
}

func (s *statement) build() {
	if s.built {
		return
	}
	s.built = true
	e := s.unit.engine
	for _, needed := range s.spec.AllNeeds() {
		e.statements[needed.Index].build()
	}
	switch spec := s.spec; {
	case spec.Variable != nil:
		e.variables[spec.Variable] = s.newVariable()
	case spec.Store != nil:
		e.stores[spec.Store] = s.newStore()
	case spec.On != nil:
		s.buildOn()
	case spec.Update != nil:
		s.buildUpdate()
	default:
		s.buildQuery(spec.Query, s.newReader(nil), s.sink())
	}
}

// newReader returns a reader for the statement's streams, or for one of its subqueries, which see an event first.
func (s *statement) newReader(sub *ir.Subquery) *reader {
	place := len(s.spec.Subqueries)
	if sub != nil {
		place = slices.Index(s.spec.Subqueries, sub)
	}
	if s == s.unit.conditions {
		return &reader{unit: s.unit, role: conditionSubquery, order: [3]int{-1, 0, place}}
	}
	return &reader{unit: s.unit, statement: s, order: [3]int{len(s.unit.levels), turn(s.spec), place}}
}

const lastTurn = 1 << 30

// turn orders the statements that take one event. It is the order of the text, except that the on statements of a
// named window go last if a subquery or a join reads it: as in Esper, that sees the window as it was before the event.
func turn(s *ir.Statement) int {
	var store *ir.Store
	if s.On != nil {
		store = s.On.Store
	} else if s.Query != nil && s.Query.Triggered {
		store = s.Query.Streams[1].Store()
	}
	if store != nil && store.Copied {
		return lastTurn + s.Index
	}
	return s.Index
}

func (s *statement) add(op operator) { s.operators = append(s.operators, op) }

// open goes from the last operator to the first, so that those which take rows are ready before those which give them.
func (s *statement) open() {
	for _, op := range slices.Backward(s.operators) {
		if op.open != nil {
			op.open()
		}
	}
}

// writes notes that the statement changes another's state, which must then be tidied too.
func (s *statement) writes(other *ir.Statement) {
	if u := s.unit.engine.statements[other.Index].unit; u != s.unit && !slices.Contains(s.unit.changes, u) {
		s.unit.changes = append(s.unit.changes, u)
	}
}

// supply compiles what reads state outside a query's own rows.
func (s *statement) supply(b *eval.Builder, e *ir.Expr) eval.Eval {
	engine := s.unit.engine
	switch ref := e.Ref.(type) {
	case *ir.Variable:
		engine.statements[ref.Statement.Index].build()
		return engine.variables[ref].get
	case *ir.Store:
		return s.storeOf(ref).rowReader(e, b)
	case *ir.Subquery:
		return s.subquery(ref).reader(b)
	case *ir.Aggregate:
		if ref.Over != nil {
			return result.OverList(ref, s.unit.store, b, &engine.arena)
		}
	}
	return nil
}

func (s *statement) storeOf(spec *ir.Store) *store {
	s.unit.engine.statements[spec.Statement.Index].build()
	return s.unit.engine.stores[spec]
}

// sink returns what takes the rows of the statement's query.
func (s *statement) sink() func(*result.Row) {
	spec := s.spec
	var insert func([]value.Value)
	if spec.Insert != nil {
		row := &eval.Cursor{}
		into := s.inserter(spec.Insert, s.builder.With(spec.Row, row))
		insert = func(values []value.Value) {
			row.Live = values
			into()
		}
	} else if !spec.Emits {
		return nil
	}
	selects := func(streams syntax.Streams, row *result.Row) bool {
		return streams == syntax.Both || row.Removed == (streams == syntax.Removed)
	}
	return func(row *result.Row) {
		if spec.Emits && selects(spec.Emitted, row) {
			removed := row.Removed
			row.Removed = removed && spec.Emitted == syntax.Both
			s.emit(row)
			row.Removed = removed
		}
		if insert != nil && selects(spec.Inserted, row) {
			insert(row.Values)
		}
	}
}

func (s *statement) inserter(spec *ir.Insert, b *eval.Builder) func() {
	values := b.Tuple(spec.Values)
	if target := spec.Target.Store; target != nil {
		s.storeOf(target)
		s.writes(target.Statement)
	}
	return func() { s.insert(spec.Target, values.Values()) }
}

func (s *statement) emitValues(values []value.Value) {
	s.row.Values = values
	s.emit(&s.row)
}

func (s *statement) emit(row *result.Row) {
	if *s.echo {
		return
	}
	if row.State != "" && s.unit.levels != nil {
		keyed := *row
		keyed.Group, row = append(s.unit.partitionKey(), row.Group...), &keyed
	}
	s.counts.Matches++
	s.serial++
	s.unit.engine.observer.Match(s.spec, row, s.serial-1, s.epoch)
}

// variable is a field of its statement's scope.
type variable struct {
	scope   *state.Scope
	field   *state.Field
	watches []func()
}

func (s *statement) newVariable() *variable {
	spec := s.spec.Variable
	v, initial := &variable{scope: s.scope, field: s.scope.Field(spec.Name, spec.Type)}, s.builder.Value(spec.Initial)
	s.add(operator{open: func() { v.field.Set(v.scope.Rec, initial()) }})
	return v
}

func (v *variable) get() value.Value { return v.field.Get(v.scope.Rec) }

// assigner compiles assignments. Each sees those before it. setColumn takes those that are not to variables.
func (s *statement) assigner(set []*ir.Assignment, b *eval.Builder, setColumn func(column int) func(value.Value)) func() {
	e, values := s.unit.engine, make([]eval.Eval, len(set))
	targets := make([]func(value.Value), len(set))
	for i, assignment := range set {
		if values[i] = b.Value(assignment.Value); assignment.Variable == nil {
			targets[i] = setColumn(assignment.Column)
			continue
		}
		v := e.variables[assignment.Variable]
		s.writes(assignment.Variable.Statement)
		targets[i] = func(to value.Value) {
			v.field.Set(v.scope.Rec, to)
			for _, watch := range v.watches {
				watch()
			}
		}
	}
	return func() {
		for i, target := range targets {
			target(values[i]())
		}
	}
}

// update is `update istream`. apply changes an event in place, and reports whether it goes on.
type update struct {
	spec  *ir.Statement
	apply func([]value.Value) bool
}

func (s *statement) buildUpdate() {
	spec, e, event := s.spec.Update, s.unit.engine, &eval.Cursor{}
	b := s.builder.With(spec.Filter.Source, event)
	var updated []value.Value
	applies := b.Test(ir.And(spec.Filter.Conditions))
	assign := s.assigner(spec.Set, b, func(column int) func(value.Value) {
		return func(v value.Value) { updated[column] = e.arena.Keep(v) }
	})
	if s.unit.elsewhere {
		return
	}
	t := e.types[spec.Filter.Schema.Index]
	t.updates = append(t.updates, update{s.spec, func(values []value.Value) bool {
		kept := true
		s.unit.guarded(func() {
			// Every value is worked out from the event as it was before this statement.
			if event.Live, updated = e.arena.KeepAll(values), values; eval.Holds(applies) {
				if kept = !spec.Drop; kept {
					assign()
				}
			}
		})
		return kept
	}})
}
