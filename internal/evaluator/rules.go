package evaluator

import (
	"bytes"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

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
	layoutOf []int                  // by Schema.Index
	byName   map[string]*epl.Schema // by storedTypeName
	foreign  map[string]*layout     // those of parcels, by their encoding
	hash     uint64
}

// Compile compiles rule files, with the schemas that components have published.
func Compile(sources, schemas []epl.Source, zone *time.Location) (*Rules, error) {
	return compileDivided(sources, schemas, zone, 1)
}

// Divided returns the same rules, planned for a number of partitions.
func (r *Rules) Divided(partitions int) (*Rules, error) {
	if partitions == r.Program.Partitions() {
		return r, nil
	}
	return compileDivided(r.sources, r.schemas, r.zone, partitions)
}

// CheckMoves returns epl.Diagnostics if running next would start unchanged rules empty, as they are placed otherwise there.
func (r *Rules) CheckMoves(next *Rules) error {
	if moves := r.Program.Moves(next.Program); len(moves) > 0 {
		return moves
	}
	return nil
}

func compileDivided(sources, schemas []epl.Source, zone *time.Location, partitions int) (*Rules, error) {
	program, err := rulefiles.CompileForCollector(sources, zone, partitions, schemas...)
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

// Same reports whether running other instead would change nothing at all.
func (r *Rules) Same(other *Rules) bool { return bytes.Equal(r.encoded(), other.encoded()) }

func (r *Rules) encoded() []byte {
	var w wire.Writer
	r.encode(&w)
	return w
}

// digest is the same for rules that are the Same.
func (r *Rules) digest() uint64 {
	if r.hash == 0 {
		r.hash = xxh3.Hash(r.encoded())
	}
	return r.hash
}

func (r *Rules) encode(w *wire.Writer) {
	w.Text(r.zone.String())
	w.Uint(uint64(r.Program.Partitions()))
	for _, sources := range [][]epl.Source{r.sources, r.schemas} {
		w.Len(len(sources))
		for _, source := range sources {
			w.Text(source.Name)
			w.Text(source.Text)
		}
	}
	w.Len(len(r.layouts))
	for _, l := range r.layouts {
		l.encode(w)
	}
}

func decodeRules(r *wire.Reader) (*Rules, error) {
	zoneName, partitions := r.Text(), int(r.Uint())
	var texts [2][]epl.Source
	for i := range texts {
		for range r.Len() {
			texts[i] = append(texts[i], epl.Source{Name: r.Text(), Text: r.Text()})
		}
	}
	layouts := make([]layout, r.Len())
	for i := range layouts {
		layouts[i] = decodeLayout(r)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return nil, err
	}
	rules, err := compileDivided(texts[0], texts[1], zone, partitions)
	if err != nil {
		return nil, fmt.Errorf("its rules no longer compile: %w", err)
	}
	rules.setLayouts(layouts)
	return rules, nil
}
