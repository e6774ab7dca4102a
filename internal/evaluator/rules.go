package evaluator

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Rules is a compiled program with the text that it came from, which is saved with the state:
// recovery replays the journal under the rules that ran then, whatever the files say now.
type Rules struct {
	Program *epl.Program
	Binder  *binding.Binder

	sources, schemas []epl.Source
	zone             *time.Location
	actions          map[*epl.Rule][]match.Action

	layouts  []layout
	layoutOf []int // by Schema.Index
}

// layout is how events of one type are stored: a value for each of its names, in order.
// Layouts are saved, so that waiting events outlast a release that compiles the same text differently.
type layout struct {
	typeName string
	names    []string

	schema *epl.Schema // nil if the program has no such type
	places []int       // for each name, its place in values; the spare last one if it has none
	values []epl.Value
}

// Compile compiles rule files, with the schemas that components have published.
func Compile(sources, schemas []epl.Source, zone *time.Location) (*Rules, error) {
	program, err := rulefiles.CompileForCollector(sources, zone, 1, schemas...)
	if err != nil {
		return nil, err
	}
	r := &Rules{Program: program, Binder: binding.New(program), sources: sources, schemas: schemas, zone: zone}
	r.actions = map[*epl.Rule][]match.Action{}
	var layouts []layout
	for _, schema := range program.Schemas() {
		if schema.Used {
			l := layout{typeName: storedTypeName(schema)}
			for _, property := range schema.Properties {
				if property.Used {
					l.names = append(l.names, storedName(property))
				}
			}
			layouts = append(layouts, l)
		}
	}
	r.setLayouts(layouts)
	return r, nil
}

// actionsOf returns a rule's actions, which all its matches share.
func (r *Rules) actionsOf(rule *epl.Rule) []match.Action {
	actions := r.actions[rule]
	if len(actions) == len(rule.Actions) {
		return actions
	}
	for i, declared := range rule.Actions {
		action := match.Action{Index: i, To: declared.To}
		for _, param := range declared.Params {
			action.Params = append(action.Params, match.Param{Name: param.Name, Value: param.Value})
		}
		actions = append(actions, action)
	}
	r.actions[rule] = actions
	return actions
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
	schemas := map[string]*epl.Schema{}
	for _, schema := range r.Program.Schemas() {
		schemas[storedTypeName(schema)] = schema
	}
	r.layouts, r.layoutOf = layouts, slices.Repeat([]int{-1}, len(r.Program.Schemas()))
	for i := range layouts {
		l := &layouts[i]
		places := map[string]int{}
		var spare int
		if l.schema = schemas[l.typeName]; l.schema != nil {
			r.layoutOf[l.schema.Index], spare = i, len(l.schema.Properties)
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
}

// Same reports whether running other instead would change nothing at all.
func (r *Rules) Same(other *Rules) bool {
	var a, b wire.Writer
	r.encode(&a)
	other.encode(&b)
	return bytes.Equal(a, b)
}

// appendEvent stores an event: its layout, from 1, with the edition's lowest bit, the count of its values, and those.
func (r *Rules) appendEvent(data []byte, edition uint64, schema *epl.Schema, values []epl.Value) []byte {
	index := r.layoutOf[schema.Index]
	if index < 0 {
		return data
	}
	l, w := &r.layouts[index], wire.Writer(data)
	w.Uint(uint64(index+1)<<1 | edition&1)
	w.Len(len(l.places))
	for _, place := range l.places {
		if place < len(values) {
			w.Value(values[place])
		} else {
			w.Value(epl.Value{})
		}
	}
	return w
}

// readEvent reads what appendEvent wrote. The schema is nil if the event is for another edition.
func (r *Rules) readEvent(in *wire.Reader, edition uint64) (*epl.Schema, []epl.Value) {
	tag, count := in.Uint(), in.Len()
	index := tag>>1 - 1
	if tag&1 != edition&1 || index >= uint64(len(r.layouts)) || count != len(r.layouts[index].places) {
		for range count {
			in.Value()
		}
		return nil, nil
	}
	l := &r.layouts[index]
	for _, place := range l.places {
		l.values[place] = in.Value()
	}
	return l.schema, l.values[:len(l.values)-1]
}

func (r *Rules) encode(w *wire.Writer) {
	w.Text(r.zone.String())
	for _, sources := range [][]epl.Source{r.sources, r.schemas} {
		w.Len(len(sources))
		for _, source := range sources {
			w.Text(source.Name)
			w.Text(source.Text)
		}
	}
	w.Len(len(r.layouts))
	for _, l := range r.layouts {
		w.Text(l.typeName)
		w.Len(len(l.names))
		for _, name := range l.names {
			w.Text(name)
		}
	}
}

func decodeRules(r *wire.Reader) (*Rules, error) {
	zoneName := r.Text()
	var texts [2][]epl.Source
	for i := range texts {
		for range r.Len() {
			texts[i] = append(texts[i], epl.Source{Name: r.Text(), Text: r.Text()})
		}
	}
	layouts := make([]layout, r.Len())
	for i := range layouts {
		layouts[i].typeName = r.Text()
		for range r.Len() {
			layouts[i].names = append(layouts[i].names, r.Text())
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return nil, err
	}
	rules, err := Compile(texts[0], texts[1], zone)
	if err != nil {
		return nil, fmt.Errorf("its rules no longer compile: %w", err)
	}
	rules.setLayouts(layouts)
	return rules, nil
}
