package epl

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Narrow drops all but some rules and those that they depend on: whatever inserts into or updates a type that
// they read, or changes a named window, a table or a variable that they use. Given the events of the types
// that are still Used, they give the rows that they would in the whole program.
//
// It is a last step of compiling: call it before any engine is made, and ask for the rules and schemas again.
func (p *Program) Narrow(rules ...*Rule) {
	x := newExcerpt(p)
	for _, rule := range rules {
		x.include(rule.planned)
	}
	planned := p.planned
	planned.Statements = slices.DeleteFunc(planned.Statements, func(s *ir.Statement) bool { return !x.included[s] })
	for i, s := range planned.Statements {
		s.Index = i
	}
	planned.Units = slices.DeleteFunc(planned.Units, func(u *ir.Unit) bool { return !x.included[u.Statements[0]] })
	for _, schema := range planned.Schemas {
		schema.Listened = x.read[schema]
	}
	if p.schemas, p.rules = nil, nil; !x.watching {
		p.watched = nil
	}
	p.describe()
}

// excerpt gathers the statements that some others depend on.
type excerpt struct {
	watched  *watched
	units    map[*ir.Statement]*ir.Unit
	writers  map[any][]*ir.Statement // by the schema or the variable that they change
	heirs    map[*ir.Schema][]*ir.Schema
	included map[*ir.Statement]bool
	read     map[*ir.Schema]bool
	watching bool
}

func newExcerpt(p *Program) *excerpt {
	x := &excerpt{
		watched: p.watched, units: map[*ir.Statement]*ir.Unit{}, writers: map[any][]*ir.Statement{},
		heirs: map[*ir.Schema][]*ir.Schema{}, included: map[*ir.Statement]bool{}, read: map[*ir.Schema]bool{},
	}
	for _, u := range p.planned.Units {
		for _, s := range u.Statements {
			x.units[s] = u
			for _, target := range changedBy(s) {
				x.writers[target] = append(x.writers[target], s)
			}
		}
	}
	for _, schema := range p.planned.Schemas {
		for _, super := range schema.Supers {
			x.heirs[super.Schema] = append(x.heirs[super.Schema], schema)
		}
	}
	return x
}

// changedBy lists the schemas, of events or of stores, and the variables that a statement changes.
func changedBy(s *ir.Statement) (targets []any) {
	var set []*ir.Assignment
	if s.Insert != nil {
		targets = append(targets, s.Insert.Target)
	}
	if s.Update != nil {
		targets, set = append(targets, s.Update.Filter.Schema), append(set, s.Update.Set...)
	}
	if s.Query != nil && s.Query.Output != nil {
		set = slices.Concat(set, s.Query.Output.Then, s.Query.Output.AtEnd)
	}
	if s.Query != nil && s.Query.Consume {
		targets = append(targets, s.Query.Streams[1].Store().Schema)
	}
	if s.On != nil {
		if s.On.Store != nil {
			targets = append(targets, s.On.Store.Schema)
		}
		for _, change := range s.On.Changes() {
			if set = append(set, change.Set...); change.Insert != nil {
				targets = append(targets, change.Insert.Target)
			}
		}
	}
	for _, assignment := range set {
		if assignment.Variable != nil {
			targets = append(targets, assignment.Variable)
		}
	}
	return targets
}

func (x *excerpt) include(statements ...*ir.Statement) {
	for _, s := range statements {
		if x.included[s] {
			continue
		}
		x.included[s] = true
		x.include(x.units[s].Statements...)
		if x.includeInputs(s); s.Context != nil {
			x.includeInputs(s.Context.Parts)
		}
		for _, target := range changedBy(s) { // what it writes to must be there
			if v, ok := target.(*ir.Variable); ok {
				x.include(v.Statement)
			} else if store := target.(*ir.Schema).Store; store != nil {
				x.include(store.Statement)
			}
		}
		if s.Store != nil {
			x.includeType(s.Store.Schema)
		} else if s.Variable != nil {
			x.include(x.writers[s.Variable]...)
		}
		if x.watched != nil && x.watched.isCalledIn([]*syntax.Statement{s.Syntax}) {
			x.includeWatch()
		}
	}
}

func (x *excerpt) includeInputs(s *ir.Statement) {
	x.include(s.Needs...)
	for _, f := range s.Filters {
		x.includeType(f.Schema)
	}
}

func (x *excerpt) includeType(schema *ir.Schema) {
	if x.read[schema] {
		return
	}
	x.read[schema] = true
	x.include(x.writers[schema]...)
	for _, heir := range x.heirs[schema] {
		x.includeType(heir)
	}
	for _, super := range schema.Supers {
		for _, s := range x.writers[super.Schema] {
			if s.Update != nil { // it changes the heirs' events too
				x.include(s)
			}
		}
	}
	if x.watched != nil && slices.Contains(x.watched.Sends, schema.Name) {
		x.includeWatch()
	}
}

func (x *excerpt) includeWatch() {
	x.watching = true
	x.includeType(x.watched.schema)
}
