package pattern

import (
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// repeat is [low:high] child until end.
type repeat struct {
	uplink
	machine    *Machine
	frames     *frames
	child, end node
	low, high  eval.Eval
	arrays     []*array
	active     state.Byte
	count      state.Count

	starting, instant bool
}

const (
	childPlace = iota
	endPlace
)

// array collects one tag's events.
type array struct {
	tag                        *ir.Tag
	list, count                *state.Field // nil if nothing reads them
	serials                    *state.Field
	listAt, countAt, serialsAt int
	from                       map[int]int // the place in a match of each thing about the item
	row                        []value.Value
}

func (m *Machine) newRepeat(n *ir.Node, at site) node {
	fs := at.frames
	r := &repeat{
		uplink: at.uplink, machine: m, frames: fs, low: fs.builder.Value(n.Low), high: fs.builder.Value(n.Max),
		active: fs.Byte("repeat"), count: fs.Count("repeats"),
	}
	for _, tag := range n.Arrays {
		if len(tag.Columns) > 0 {
			r.arrays = append(r.arrays, newArray(tag, fs))
		}
	}
	// The end is built first so that, as in Esper, it goes first when an event suits both.
	if len(n.Children) > 1 {
		r.end = m.build(n.Children[1], at.under(r, endPlace))
	}
	r.child = m.build(n.Children[0], at.under(r, childPlace))
	return r
}

func newArray(tag *ir.Tag, fs *frames) *array {
	a := &array{tag: tag, from: map[int]int{}}
	width := 0
	for _, column := range tag.ItemColumns {
		width = max(width, column+1)
	}
	a.row = make([]value.Value, width)
	for _, c := range tag.Item.Columns {
		a.from[c.From] = c.At
	}
	for _, c := range tag.Columns {
		switch c.From {
		case ir.TagList:
			a.list, a.listAt = fs.Field("collected", types.Any), c.At
		case ir.TagSerial:
			a.serials, a.serialsAt = fs.Column(c.At), c.At // where overlaps looks for it
		default:
			a.count, a.countAt = fs.Field("collected", types.Int), c.At
		}
	}
	return a
}

func (a *array) collect(rec state.Rec, m []value.Value) {
	if a.serials != nil {
		a.serials.Append(rec, m[a.from[ir.TagSerial]])
	}
	if a.list == nil && a.count == nil {
		return
	} else if a.tag.Item.Array {
		for _, row := range m[a.from[ir.TagList]].Items() {
			a.add(rec, row)
		}
	} else if !m[a.from[ir.TagTime]].IsNull() {
		for _, column := range a.tag.ItemColumns {
			a.row[column] = m[a.from[column]]
		}
		a.add(rec, value.List(a.row))
	}
}

func (a *array) add(rec state.Rec, row value.Value) {
	if a.list != nil {
		a.list.Append(rec, row)
	}
	if a.count != nil {
		a.count.Set(rec, value.Int(a.count.Get(rec).Int()+1))
	}
}

// take moves what was collected into a match, which may be nil.
func (a *array) take(rec state.Rec, m []value.Value) {
	for _, c := range [...]column{{a.listAt, a.list}, {a.countAt, a.count}, {a.serialsAt, a.serials}} {
		if c.field == nil {
			continue
		} else if m != nil {
			m[c.at] = c.field.Get(rec).Clone()
		}
		c.field.Set(rec, value.Null)
	}
}

func (r *repeat) bound(f frame, of eval.Eval, otherwise int64) int64 {
	if r.frames.cursor.Rec = f.rec; of != nil {
		if v := of(); !v.IsNull() {
			return v.Int()
		}
	}
	return otherwise
}

func (r *repeat) start(f frame) {
	r.active.Set(f.rec, 1)
	if r.count.Set(f.rec, 0); r.end != nil {
		r.end.start(f)
	}
	if r.active.Get(f.rec) != 0 {
		r.startChild(f)
	}
}

// startChild loops, rather than recurses, over a child that matches the moment it starts.
func (r *repeat) startChild(f frame) {
	const mostAtOnce = 10_000
	for range mostAtOnce {
		r.starting, r.instant = true, false
		r.child.start(f)
		if r.starting = false; !r.instant {
			return
		}
	}
}

func (r *repeat) finish(f frame, m []value.Value) {
	r.active.Set(f.rec, 0)
	if r.child.stop(f); r.end != nil {
		r.end.stop(f)
	}
	for _, a := range r.arrays {
		a.take(f.rec, m)
	}
}

func (r *repeat) stop(f frame) {
	if r.active.Get(f.rec) != 0 {
		r.finish(f, nil)
	}
}

func (r *repeat) failed(f frame, _ int) {
	r.stop(f)
	r.uplink.failed(f)
}

func (r *repeat) matched(f frame, place int, m []value.Value, done bool) {
	if place == childPlace {
		*r.count.At(f.rec)++
		for _, a := range r.arrays {
			a.collect(f.rec, m)
		}
	}
	count, low, high := int64(r.count.Get(f.rec)), r.bound(f, r.low, 0), r.bound(f, r.high, state.Never)
	switch {
	case place == endPlace && count < low:
		r.failed(f, place)
	case place == endPlace || low == high && count >= high:
		r.finish(f, m)
		r.uplink.matched(f, m, true)
	case count >= high:
		r.child.stop(f)
	case done && r.starting:
		r.instant = true
	case done:
		r.startChild(f)
	}
}
