package pattern

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/inspect"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// timed is a node with a timer.
type timed struct {
	node *ir.Node
	at   site
	kind *state.TimerKind
}

// wait is a place where a frame can wait: a listener or a timer.
type wait struct {
	text     string
	begun    columns
	listener *Listener
	timer    *state.TimerKind
}

// Shelves returns the partial matches: a shelf for each layout of frame that can wait.
func (m *Machine) Shelves() (shelves []inspect.Shelf) {
	var layouts []*frames
	waits := map[*frames][]wait{}
	add := func(fs *frames, w wait) {
		if waits[fs] = append(waits[fs], w); len(waits[fs]) == 1 {
			layouts = append(layouts, fs)
		}
	}
	m.eachLeaf(m.spec.Root, "", func(n *ir.Node, text string) {
		for _, l := range m.Listeners {
			if l.Filter == n.Filter {
				add(l.frames, wait{text: text, begun: l.begun, listener: l})
			}
		}
		for _, t := range m.timed {
			if t.node == n {
				add(t.at.frames, wait{text: text, begun: t.at.kept(), timer: t.kind})
			}
		}
	})
	for _, fs := range layouts {
		shelves = append(shelves, inspect.Shelf{Slab: fs.Slab, Scope: m.scope, Show: fs.shower(waits[fs])})
	}
	return shelves
}

// eachLeaf visits the nodes that can wait, with how to say what for.
func (m *Machine) eachLeaf(n *ir.Node, prefix string, visit func(n *ir.Node, text string)) {
	if n.Kind == ir.NodeNot {
		prefix = "not "
	}
	for _, child := range n.Children {
		m.eachLeaf(child, prefix, visit)
	}
	switch written := n.Syntax.(type) {
	case *syntax.EventPattern:
		if n.Filter != nil {
			visit(n, prefix+syntax.Print(written.Filter))
		}
	case *syntax.TimerPattern:
		visit(n, prefix+syntax.Print(written))
	default:
		if n.Filter != nil {
			visit(n, prefix+n.Filter.Schema.Name)
		} else if n.Span != nil && n.Kind == ir.NodeGuard {
			visit(n, "timer:within("+n.Span.Text()+")")
		} else if n.Span != nil || n.Calendar != nil {
			visit(n, prefix+"a timer")
		}
	}
}

// kept is columnsOf for the columns that the site's frames have, since none can be added any more.
func (s site) kept() (cs columns) {
	for _, tag := range s.visible {
		for _, c := range tag.Columns {
			if field := s.frames.Declared(c.At); field != nil {
				cs = append(cs, column{c.At, field})
			}
		}
	}
	return cs
}

func (fs *frames) shower(waits []wait) func(state.ID, *inspect.Item, func()) {
	m := fs.machine
	names := m.spec.Source.Columns
	for i := range waits { // times, lists and serials are no part of a key
		waits[i].begun = slices.DeleteFunc(slices.Clone(waits[i].begun), func(c column) bool { return strings.Contains(names[c.at].Name, ".@") })
	}
	return func(id state.ID, item *inspect.Item, visit func()) {
		rec := fs.At(id)
		switch {
		case fs.spawner == nil && m.running.Get(rec) != 0:
			item.Reset(inspect.Partial, id)
		case fs.spawner != nil && fs.spawner.links.Linked(rec):
			item.Reset(inspect.Partial, fs.owner.Get(rec))
		default:
			return
		}
		var tagged columns
		item.Unbegun = true
		for _, w := range waits {
			if w.listener != nil && w.listener.status.Get(rec) != stopped {
				item.Awaits, item.Unbegun = append(item.Awaits, w.text), item.Unbegun && w.listener.step == 0
			} else if w.timer != nil && item.AwaitTimer(w.text, w.timer, rec) {
				item.Unbegun = false
			} else {
				continue
			}
			if len(w.begun) > len(tagged) {
				tagged = w.begun
			}
		}
		for _, c := range tagged {
			item.Add(names[c.at].Name, c.field.Get(rec))
		}
		if len(item.Awaits) > 0 {
			visit()
		}
	}
}
