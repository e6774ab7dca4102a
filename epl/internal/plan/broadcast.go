package plan

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// A variable or a store is broadcast by running all that decides its contents on every partition. That is always
// right, but pays only if few events change it. The sign of that is that they are of other types than its readers'.

// written lists the statements of the stores and variables that a statement changes.
func written(s *ir.Statement) (targets []*ir.Statement) {
	var stores []*ir.Store
	var set []*ir.Assignment
	for _, insert := range s.Inserts() {
		stores = append(stores, insert.Target.Store)
	}
	switch {
	case s.On != nil:
		stores = append(stores, s.On.Store)
		for _, change := range s.On.Changes() {
			set = append(set, change.Set...)
		}
	case s.Update != nil:
		stores, set = append(stores, s.Update.Filter.Schema.Store), s.Update.Set
	case s.IntoTable != nil:
		stores = append(stores, s.IntoTable.Table)
	}
	if q := s.Query; q != nil && q.Consume {
		stores = append(stores, q.Streams[1].Store())
	}
	if q := s.Query; q != nil && q.Output != nil {
		set = slices.Concat(q.Output.Then, q.Output.AtEnd)
	}
	for _, store := range stores {
		if store != nil {
			targets = append(targets, store.Statement)
		}
	}
	for _, assignment := range set {
		if assignment.Variable != nil {
			targets = append(targets, assignment.Variable.Statement)
		}
	}
	return targets
}

// upstream returns some statements with all that decides what they do, and the types of event that they read.
// Without withState, it does not go on to the stores and variables that they use.
func (p *placer) upstream(from []*ir.Statement, withState bool) (statements, map[*ir.Schema]bool) {
	found, types := statements{}, map[*ir.Schema]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		if found[s] {
			continue
		}
		if found[s] = true; withState {
			pending = append(append(append(pending, s.AllNeeds()...), p.writers[s]...), p.mates[s.Context]...)
		}
		for _, f := range s.AllFilters() {
			for _, schema := range p.family(f.Schema) {
				if schema.Store != nil || types[schema] {
					continue
				}
				types[schema] = true
				for _, producer := range p.producers[schema] {
					pending = append(pending, producer.Statement)
				}
			}
		}
	}
	return found, types
}

// spread returns what must be broadcast with a store or a variable, or nil if that is impossible or would not pay.
func (p *placer) spread(shared *ir.Statement) statements {
	if known, ok := p.spreads[shared]; ok || shared.Context != nil {
		return known
	}
	p.spreads[shared] = nil
	members, written := p.upstream([]*ir.Statement{shared}, true)
	_, read := p.upstream(slices.DeleteFunc(slices.Clone(p.users[shared]), func(s *ir.Statement) bool { return members[s] }), false)
	for schema := range written {
		if read[schema] || p.answers[schema] {
			return nil
		}
	}
	for s := range members {
		if p.pinned[s] != "" {
			return nil
		}
	}
	p.spreads[shared] = members
	return members
}

func (p *placer) broadcastWith(shared *ir.Statement) {
	for s := range p.spread(shared) {
		if !p.broadcast[s] {
			p.broadcast[s], p.servesFor[s] = true, shared
		}
	}
}

// broadcastVariables does not ask whether any reader gains, so that a new rule does not move a variable.
func (p *placer) broadcastVariables() {
	for _, s := range p.program.Statements {
		if s.Variable != nil {
			p.broadcastWith(s)
		}
	}
}

// broadcastLookups broadcasts the stores that a statement cannot be divided without.
func (p *placer) broadcastLookups() {
	var wanted []*ir.Statement
	for _, s := range p.program.Statements {
		stores := p.spreadableStores(s)
		for i := len(stores) - 1; i >= 0; i-- {
			if fewer := slices.Delete(slices.Clone(stores), i, i+1); p.dividesWith(s, fewer) {
				stores = fewer
			}
		}
		wanted = append(wanted, stores...)
	}
	for _, store := range wanted {
		p.broadcastWith(store)
	}
}

// spreadableStores lists the stores that a statement only looks up and that could be broadcast,
// if it could then be divided.
func (p *placer) spreadableStores(s *ir.Statement) (stores []*ir.Statement) {
	if p.broadcast[s] || p.pinned[s] != "" {
		return nil
	}
	for _, needed := range s.AllNeeds() {
		if needed.Store != nil && !p.broadcast[needed] && p.spread(needed) != nil && !p.spread(needed)[s] {
			stores = append(stores, needed)
		}
	}
	if len(stores) == 0 || !p.dividesWith(s, stores) {
		return nil
	}
	return stores
}

// dividesWith reports whether a statement could be divided if some more stores were broadcast.
func (p *placer) dividesWith(s *ir.Statement, stores []*ir.Statement) bool {
	broadcast := statements{}
	for _, needed := range s.AllNeeds() {
		broadcast[needed] = p.broadcast[needed] || slices.Contains(stores, needed)
	}
	found, _ := divisionsOf(s, broadcast)
	return len(found) > 0
}
