package evaluator

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// layout is how events of one type are stored: a value for each of its names, in order.
// Layouts are saved, so that waiting events outlast a release that compiles the same text differently.
type layout struct {
	typeName string
	names    []string

	schema *epl.Schema // nil if the program has no such type
	places []int       // for each name, its place in values; the spare last one if it has none
	values []epl.Value
}

// storedTypeName tells the built-in Log from a rule file's own type of that name.
func storedTypeName(schema *epl.Schema) string {
	if schema.Builtin {
		return "builtin " + schema.Name
	}
	return schema.Name
}

func storedName(p epl.Property) string {
	return fmt.Sprintf("%q %q %q %s", p.Name, p.Map, p.Key, p.Type)
}

func (r *Rules) setLayouts(layouts []layout) {
	r.byName, r.foreign = map[string]*epl.Schema{}, map[string]*layout{}
	for _, schema := range r.Program.Schemas() {
		r.byName[storedTypeName(schema)] = schema
	}
	r.layouts, r.layoutOf = layouts, slices.Repeat([]int{-1}, len(r.Program.Schemas()))
	for i := range layouts {
		if r.place(&layouts[i]); layouts[i].schema != nil {
			r.layoutOf[layouts[i].schema.Index] = i
		}
	}
}

// place finds a layout's type and names in the program.
func (r *Rules) place(l *layout) {
	places := map[string]int{}
	var spare int
	if l.schema = r.byName[l.typeName]; l.schema != nil {
		spare = len(l.schema.Properties)
		for place, property := range l.schema.Properties {
			places[storedName(property)] = place
		}
	}
	l.values = make([]epl.Value, spare+1)
	for _, name := range l.names {
		place, found := places[name]
		if !found {
			place = spare
		}
		l.places = append(l.places, place)
	}
}

func (l *layout) encode(w *wire.Writer) {
	w.Text(l.typeName)
	w.Len(len(l.names))
	for _, name := range l.names {
		w.Text(name)
	}
}

func decodeLayout(r *wire.Reader) layout {
	l := layout{typeName: r.Text()}
	for range r.Len() {
		l.names = append(l.names, r.Text())
	}
	return l
}

func (l *layout) write(w *wire.Writer, values []epl.Value) {
	for _, place := range l.places {
		if place < len(values) {
			w.Value(values[place])
		} else {
			w.Value(epl.Value{})
		}
	}
}

// read returns values that are valid until it is called again.
func (l *layout) read(r *wire.Reader) []epl.Value {
	for _, place := range l.places {
		l.values[place] = r.Value()
	}
	return l.values[:len(l.values)-1]
}

// A stored event begins with a tag: its layout, counted from 1, above these bits.
const (
	oddEditionBit = 1 << iota
	secondaryBit  // another partition has the primary copy
	layoutShift   = iota
)

// appendEvent stores an event: its tag, the count of its values, and those.
func (r *Rules) appendEvent(data []byte, edition uint64, secondary bool, schema *epl.Schema, values []epl.Value) []byte {
	index := r.layoutOf[schema.Index]
	if index < 0 {
		return data
	}
	l, w, tag := &r.layouts[index], wire.Writer(data), uint64(index+1)<<layoutShift|edition&oddEditionBit
	if secondary {
		tag |= secondaryBit
	}
	w.Uint(tag)
	w.Len(len(l.places))
	l.write(&w, values)
	return w
}

// readEvent reads what appendEvent wrote. The schema is nil if the event is for another edition.
func (r *Rules) readEvent(in *wire.Reader, edition uint64) (schema *epl.Schema, values []epl.Value, secondary bool) {
	tag, count := in.Uint(), in.Len()
	index := tag>>layoutShift - 1
	if (tag^edition)&oddEditionBit != 0 || index >= uint64(len(r.layouts)) || count != len(r.layouts[index].places) {
		for range count {
			in.Value()
		}
		return nil, nil, false
	}
	l := &r.layouts[index]
	return l.schema, l.read(in), tag&secondaryBit != 0
}
