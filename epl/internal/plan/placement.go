package plan

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// placer gives each statement its Placement.
//
// Only events from outside are routed; what a statement inserts stays in its partition. So a statement with state
// must be where its consumers need its output, and is tied to them. A relay, which has none, ties nothing: it runs
// wherever its input arrives, and each consumer's key is pulled back through it to route that input. In
//
//	insert into Finish select id as job from Complete;
//	select * from pattern [every s=Start -> Finish(job = s.job)];
//
// the pattern takes Start by job and Finish by job, and so Complete is routed by id. Another consumer of Finish
// with another key only makes a second copy of Complete. Tying the two through Finish would run both whole, and
// adding the second would take the first one's state.
type placer struct {
	*flow
	program *ir.Program

	users, writers map[*ir.Statement][]*ir.Statement // of each store and variable
	mates          map[*ir.Context][]*ir.Statement   // that share one state
	answers        map[*ir.Schema]bool               // what the watch sends
	pinned         map[*ir.Statement]string          // why each must run whole on partition 0

	broadcast statements
	servesFor map[*ir.Statement]*ir.Statement // the store or variable for whose sake each is broadcast
	spreads   map[*ir.Statement]statements

	members map[*ir.Statement]*member
}

// place reads conditions where the author put them, so it comes before all other planning.
func place(program *ir.Program) *placer {
	p := &placer{
		flow: newFlow(program), program: program, users: map[*ir.Statement][]*ir.Statement{}, writers: map[*ir.Statement][]*ir.Statement{},
		mates: map[*ir.Context][]*ir.Statement{}, answers: map[*ir.Schema]bool{}, pinned: map[*ir.Statement]string{},
		broadcast: statements{}, servesFor: map[*ir.Statement]*ir.Statement{}, spreads: map[*ir.Statement]statements{},
	}
	p.survey()
	p.pin()
	p.broadcastVariables()
	p.broadcastLookups()
	if p.formGroups(); p.broadcastForWholeGroups() {
		p.formGroups()
	}
	for _, s := range program.Statements {
		s.Placement, s.Meaning = p.placementOf(s), s.Version
	}
	return p
}

func (p *placer) survey() {
	for _, s := range p.program.Statements {
		for _, needed := range s.AllNeeds() {
			p.users[needed] = append(p.users[needed], s)
		}
		for _, target := range written(s) {
			p.writers[target] = append(p.writers[target], s)
		}
		if s.Context != nil && s.Context.Shared {
			p.mates[s.Context] = append(p.mates[s.Context], s)
		}
	}
}

// pin finds the statements that must be beside the watch, and those that must be with an update istream,
// which could change an event's key after it has been routed.
func (p *placer) pin() {
	updated := map[*ir.Schema]bool{}
	for _, s := range p.program.Statements {
		if s.Update == nil {
			continue
		}
		p.pinned[s] = "it changes events before other rules see them"
		for _, schema := range p.family(s.Update.Filter.Schema) {
			updated[schema] = true
			for _, super := range schema.Supers {
				updated[super.Schema] = true
			}
		}
	}
	for _, s := range p.program.Statements {
		if i := slices.IndexFunc(s.AllFilters(), func(f *ir.Filter) bool { return updated[f.Schema] }); i >= 0 && s.Update == nil {
			p.pinned[s] = fmt.Sprintf("update istream changes the %s that it reads", s.AllFilters()[i].Schema.Name)
		}
	}
	watch := p.program.Watch
	if watch == nil {
		return
	}
	for _, schema := range watch.Sends {
		p.answers[schema] = true
	}
	for _, s := range p.program.Statements {
		for _, name := range watch.Functions {
			if slices.Contains(s.Calls, name) || s.Context != nil && slices.Contains(s.Context.Parts.Calls, name) {
				p.pinned[s] = fmt.Sprintf("%s() has its answers on partition 0 alone", name)
			}
		}
	}
}

// formGroups finds the relays, ties the other statements together, and has each group agree on its key.
func (p *placer) formGroups() {
	p.members, p.relays, p.traced = map[*ir.Statement]*member{}, statements{}, map[traceName]*trace{}
	var members []*member
	for _, s := range p.program.Statements {
		m := &member{Statement: s, obstacle: p.pinned[s], atZero: p.pinned[s] != ""}
		if !m.atZero {
			m.divisions, m.obstacle = divisionsOf(s, p.broadcast)
		}
		if len(m.divisions) > 0 && s.Variable == nil && len(written(s)) == 0 && m.divisions[0].stateless() {
			p.relays[s] = true
		} else if !p.broadcast[s] {
			p.members[s], members = m, append(members, m)
		}
	}
	p.tie(members)
	for _, m := range members {
		if m.group == nil {
			gather(m).agree()
		}
	}
}

// tie ties members to their stores and producers. One that takes events wherever they arrive needs no ties,
// unless another member, or the watch, depends on where its output appears.
func (p *placer) tie(members []*member) {
	var pending []*member
	queued := map[*member]bool{nil: true}
	queue := func(m *member) {
		if !queued[m] {
			queued[m], pending = true, append(pending, m)
		}
	}
	if watch := p.program.Watch; watch != nil {
		for _, o := range p.trace(watch.Reads, nil).origins {
			if m := p.members[o.Statement]; m != nil {
				m.holdAtZero(fmt.Sprintf("the %s that it inserts is watched on partition 0", watch.Reads.Name))
			}
		}
	}
	for _, m := range members {
		if len(m.divisions) == 0 || !m.divisions[0].free() || m.Context != nil {
			queue(m)
		}
	}
	for i := 0; i < len(pending); i++ {
		p.tieToState(pending[i])
		for _, producer := range p.tieToProducers(pending[i]) {
			queue(producer)
		}
	}
}

func (m *member) holdAtZero(obstacle string) {
	m.divisions, m.obstacle, m.atZero = nil, obstacle, true
}

func (p *placer) tieToState(m *member) {
	always := func(_, _ *division) bool { return true }
	if mates := p.mates[m.Context]; mates != nil && p.members[mates[0]] != nil {
		link(m, p.members[mates[0]], "", always)
	}
	for _, needed := range m.AllNeeds() {
		switch other, store := p.members[needed], needed.Store; {
		case other == nil:
		case store == nil || keyedLevel(needed.Context) != nil:
			link(m, other, "", always)
		default:
			link(m, other, fmt.Sprintf("the rules that share %s have no key in common", store.Schema.Name),
				func(user, of *division) bool { return user.accepts(store, of.column) })
		}
	}
}

func (p *placer) tieToProducers(m *member) (producers []*member) {
	for _, f := range m.AllFilters() {
		if f.Schema.Store != nil {
			continue
		}
		t := p.trace(f.Schema, nil)
		if i := slices.IndexFunc(t.entries, func(e entry) bool { return p.answers[e.schema] }); i >= 0 {
			m.holdAtZero(fmt.Sprintf("%s arises on partition 0 alone", t.entries[i].schema.Name))
		}
		traces := map[*division]*trace{}
		for _, d := range slices.Clone(m.divisions) {
			if traces[d] = p.trace(f.Schema, d.keys[f.Source]); traces[d].lost != nil {
				m.keep(func(other *division) bool { return other != d }, fmt.Sprintf("its key cannot be told from the events that %s reads", traces[d].lost.Name))
			}
		}
		for _, o := range t.origins {
			if producer := p.members[o.Statement]; producer != nil {
				producers = append(producers, producer)
				link(m, producer, fmt.Sprintf("%s and %s have no key in common that %s carries", producer.Name, m.Name, f.Schema.Name),
					func(consumer, of *division) bool { return consumer.takesFrom(of, f, traces[consumer]) })
			}
		}
	}
	return producers
}

// takesFrom reports whether a filter finds a producer's events in the partitions that it needs them in.
func (d *division) takesFrom(producer *division, f *ir.Filter, t *trace) bool {
	if takes, matters := d.takes(f); !matters || takes == ir.Primaries {
		return true
	}
	return all(t.origins, func(o origin) bool {
		return o.Statement != producer.Statement || o.key != nil && producer.carries(o.key)
	})
}

// broadcastForWholeGroups broadcasts stores that some statement looks up by its key, but that turned out to have
// no key of their own. It reports whether there were any.
func (p *placer) broadcastForWholeGroups() bool {
	before := len(p.broadcast)
	for _, s := range p.program.Statements {
		for _, store := range p.spreadableStores(s) {
			if p.members[store].group.culprit != nil {
				p.broadcastWith(store)
			}
		}
	}
	return len(p.broadcast) > before
}

func (p *placer) placementOf(s *ir.Statement) *ir.Placement {
	m := p.members[s]
	switch {
	case p.relays[s]:
		placement := &ir.Placement{Kind: ir.Anywhere, Relay: true}
		if len(s.Inserts()) == 0 {
			placement.Inputs = []*ir.Input{{Filter: producer{Statement: s}.input(), Takes: ir.Primaries}}
		}
		return placement
	case m == nil:
		return &ir.Placement{Kind: ir.Broadcast, Reason: "every partition keeps its own copy of " + p.servesFor[s].StateName()}
	case m.group.culprit == nil:
		return p.dividedPlacement(m)
	}
	placement := &ir.Placement{Kind: ir.Whole, Reason: m.reason()}
	if len(m.ties) == 0 && !m.atZero && s.Store == nil && s.Variable == nil {
		placement.Home = int(crc32.ChecksumIEEE([]byte(s.Version)) % uint32(p.program.Partitions))
	}
	return placement
}

func (p *placer) dividedPlacement(m *member) *ir.Placement {
	first := m.divisions[0]
	placement := &ir.Placement{Kind: ir.ByKey, Inputs: first.inputs(), Stores: map[*ir.Store]int{}}
	if first.free() {
		placement.Kind = ir.Anywhere
		return placement
	}
	for _, store := range dividedStores(m.Statement, p.broadcast) {
		placement.Stores[store] = p.members[store.Statement].divisions[0].column
	}
	// Events that meet are equal in each key that works, and all of those together spread them best.
	for _, d := range m.divisions[1:] {
		for _, input := range placement.Inputs {
			input.Key = slices.Concat(input.Key, d.keys[input.Filter.Source])
		}
	}
	return placement
}
