package pattern

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// not matches as it starts, and fails when its child has matched for good.
type not struct {
	uplink
	machine *Machine
	child   node
	begun   columns
	active  state.Byte
	silent  bool // an and above it needs no telling that it holds
}

func (m *Machine) newNot(n *ir.Node, at site) *not {
	t := &not{uplink: at.uplink, machine: m, begun: columnsOf(at.frames.Rows, at.visible), active: at.frames.Byte("not")}
	t.child = m.build(n.Children[0], at.under(t, 0))
	return t
}

func (t *not) start(f frame) {
	t.active.Set(f.rec, 1)
	if t.child.start(f); !t.silent && t.active.Get(f.rec) != 0 {
		t.machine.fireBegun(t.uplink, t.begun, f, false)
	}
}

func (t *not) stop(f frame) {
	t.active.Set(f.rec, 0)
	t.child.stop(f)
}

func (t *not) matched(f frame, _ int, _ []value.Value, done bool) {
	if done {
		t.active.Set(f.rec, 0)
		t.uplink.failed(f)
	}
}

func (t *not) failed(frame, int) {}

// or passes on its children's matches, until one of them is done or all have failed.
type or struct {
	uplink
	children []node
	running  state.Count
}

func (m *Machine) newOr(n *ir.Node, at site) node {
	o := &or{uplink: at.uplink, running: at.frames.Count("or")}
	for i, child := range n.Children {
		o.children = append(o.children, m.build(child, at.under(o, i)))
	}
	return o
}

func (o *or) start(f frame) {
	o.running.Set(f.rec, uint32(len(o.children)))
	for _, child := range o.children {
		if o.running.Get(f.rec) != 0 {
			child.start(f)
		}
	}
}

func (o *or) stop(f frame) {
	o.running.Set(f.rec, 0)
	for _, child := range o.children {
		child.stop(f)
	}
}

func (o *or) matched(f frame, _ int, m []value.Value, done bool) {
	if done {
		o.stop(f)
	}
	o.uplink.matched(f, m, done)
}

func (o *or) failed(f frame, _ int) {
	if *o.running.At(f.rec)--; o.running.Get(f.rec) == 0 {
		o.uplink.failed(f)
	}
}

// and matches with every combination of its children's matches, and fails when any child does.
type and struct {
	uplink
	machine  *Machine
	children []node
	operands []*operand // nil for a not, which holds until it fails
	active   state.Byte
	begun    columns
	onlyNots bool
}

// operand remembers a child's matches while another child may yet need them.
type operand struct {
	runs    state.Byte
	matches *eval.Rows
	columns columns
	links   state.Links
	first   state.Ref
}

func (m *Machine) newAnd(n *ir.Node, at site) node {
	fs := at.frames
	a := &and{uplink: at.uplink, machine: m, active: fs.Byte("and"), begun: columnsOf(fs.Rows, at.visible), onlyNots: true}
	for i, child := range n.Children {
		if child.Kind == ir.NodeNot {
			negation := m.newNot(child, at.under(a, i))
			a.children, a.operands, negation.silent = append(a.children, negation), append(a.operands, nil), true
			continue
		}
		o := &operand{runs: fs.Byte("operand")}
		if countPositive(n.Children) > 1 {
			o.matches = eval.NewRows(fs.Store().NewSlab("matches of and"), m.spec.Source)
			o.columns, o.links, o.first = columnsOf(o.matches, child.Defines), o.matches.Links("age"), fs.Ref("matches")
			m.piles = append(m.piles, pile{o.matches.Slab, fs, nonEmpty(o.first), o.dropOldest})
			if m.overlaps != nil {
				m.overlaps.holders = append(m.overlaps.holders, holder{fs, o.first, o.links, o.matches, o.drop})
			}
		}
		a.children, a.operands, a.onlyNots = append(a.children, m.build(child, at.under(a, i))), append(a.operands, o), false
	}
	return a
}

func countPositive(children []*ir.Node) (n int) {
	for _, child := range children {
		if child.Kind != ir.NodeNot {
			n++
		}
	}
	return n
}

func (o *operand) dropOldest(f frame) {
	id := o.first.Get(f.rec)
	o.drop(f, frame{id, o.matches.At(id)})
}

func (o *operand) drop(f, match frame) {
	o.links.Remove(o.first.At(f.rec), match.id, match.rec)
	o.matches.Free(match.id)
}

func (a *and) start(f frame) {
	a.active.Set(f.rec, 1)
	for _, o := range a.operands {
		if o != nil {
			o.runs.Set(f.rec, 1)
		}
	}
	for _, child := range a.children {
		if a.active.Get(f.rec) != 0 {
			child.start(f)
		}
	}
	if a.onlyNots && a.active.Get(f.rec) != 0 {
		a.stop(f)
		a.machine.fireBegun(a.uplink, a.begun, f, true)
	}
}

func (a *and) stop(f frame) {
	if a.active.Get(f.rec) == 0 {
		return
	}
	a.active.Set(f.rec, 0)
	for i, child := range a.children {
		child.stop(f)
		for o := a.operands[i]; o != nil && o.matches != nil && o.first.Get(f.rec) != 0; {
			o.dropOldest(f)
		}
	}
}

func (a *and) failed(f frame, _ int) {
	a.stop(f)
	a.uplink.failed(f)
}

func (a *and) matched(f frame, place int, m []value.Value, done bool) {
	own := a.operands[place]
	if done {
		own.runs.Set(f.rec, 0)
	}
	complete, othersRun := true, false
	var partners [][]state.ID
	for _, o := range a.operands {
		if o != nil && o != own {
			complete, othersRun = complete && o.first.Get(f.rec) != 0, othersRun || o.runs.Get(f.rec) != 0
		}
	}
	if othersRun {
		id, rec := own.matches.Alloc()
		own.columns.save(rec, m)
		own.links.Append(own.first.At(f.rec), id, rec)
	}
	if complete && own.matches != nil {
		partners = a.partners(f, own)
	}
	if complete {
		a.combine(f, partners, 0, m, done && !othersRun)
	}
}

func (a *and) partners(f frame, own *operand) [][]state.ID {
	partners := make([][]state.ID, len(a.operands))
	for i, o := range a.operands {
		if o != nil && o != own {
			partners[i] = o.links.Collect(o.first.Get(f.rec), nil)
		}
	}
	return partners
}

// combine passes up m with each choice of the partners from place on. Only the last says that we are done.
func (a *and) combine(f frame, partners [][]state.ID, place int, m []value.Value, last bool) {
	for place < len(partners) && partners[place] == nil {
		place++
	}
	if place == len(partners) {
		if a.active.Get(f.rec) == 0 { // what is above stopped us on an earlier one
			return
		} else if last {
			a.stop(f)
		}
		a.uplink.matched(f, m, last)
		return
	}
	o := a.operands[place]
	for i, id := range partners[place] {
		row := a.machine.newRow()
		copy(row, m)
		o.columns.load(o.matches.At(id), row)
		a.combine(f, partners, place+1, row, last && i == len(partners[place])-1)
		a.machine.dropRow()
	}
}
