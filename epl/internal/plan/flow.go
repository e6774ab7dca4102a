package plan

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// flow knows where the events of each type come from: from outside, as any type may, from the types that inherit
// from it, and from statements that insert.
type flow struct {
	heirs     map[*ir.Schema][]heir
	producers map[*ir.Schema][]producer
	sources   map[*ir.Schema]*ir.Source // one for each type, so that keys of different filters compare
	relays    statements
	traced    map[traceName]*trace
}

type heir struct {
	schema  *ir.Schema
	columns []int
}

type producer struct {
	*ir.Statement
	insert *ir.Insert
}

func newFlow(program *ir.Program) *flow {
	f := &flow{heirs: map[*ir.Schema][]heir{}, producers: map[*ir.Schema][]producer{}, sources: map[*ir.Schema]*ir.Source{}}
	for _, schema := range program.Schemas {
		f.sources[schema] = &ir.Source{Shape: schema.Shape}
		for _, super := range schema.Supers {
			f.heirs[super.Schema] = append(f.heirs[super.Schema], heir{schema, super.Columns})
		}
	}
	for _, s := range program.Statements {
		for _, insert := range s.Inserts() {
			f.producers[insert.Target] = append(f.producers[insert.Target], producer{s, insert})
		}
	}
	return f
}

// family lists a type and those that inherit from it.
func (f *flow) family(schema *ir.Schema) []*ir.Schema {
	family := []*ir.Schema{schema}
	for _, h := range f.heirs[schema] {
		family = append(family, h.schema)
	}
	return family
}

// trace is everything that leads to events of one type through relays, each with a key of those events
// written in its own terms.
type trace struct {
	entries []entry
	origins []origin
	// lost is the relay whose output's key cannot be told from its input, if there is one.
	lost *ir.Statement
}

// entry is a type whose events are needed: those that pass a relay's filter, or for nil, the traced one.
type entry struct {
	schema *ir.Schema
	filter *ir.Filter
	key    []*ir.Expr
}

// origin is a statement with state. Key is nil where there is none, or where what it inserts lacks it.
type origin struct {
	*ir.Statement
	key []*ir.Expr
}

type traceName struct {
	schema *ir.Schema
	key    string
}

// Relays that feed one another can make a key grow, or take new forms, without end. Real ones need a few nodes,
// and one form.
const (
	maxKeyNodes = 256
	maxKeyForms = 8
)

// trace follows a type back. The key, which may be nil, reads the events of any one filter of that type.
func (f *flow) trace(schema *ir.Schema, key []*ir.Expr) *trace {
	key = rebased(key, f.sources[schema])
	name := traceName{schema, keyName(key)}
	if known := f.traced[name]; known != nil {
		return known
	}
	t := &trace{entries: []entry{{schema, nil, key}}}
	f.traced[name] = t
	forms := map[*ir.Schema][]string{}
	for i := 0; i < len(t.entries) && t.lost == nil; i++ {
		at := t.entries[i]
		if slices.Contains(forms[at.schema], keyName(at.key)) {
			continue
		}
		forms[at.schema] = append(forms[at.schema], keyName(at.key))
		for _, h := range f.heirs[at.schema] {
			inherited := substituted(at.key, func(i int) *ir.Expr { return columnOf(f.sources[h.schema], h.columns[i]) })
			t.entries = append(t.entries, entry{h.schema, nil, inherited})
		}
		for _, p := range f.producers[at.schema] {
			made := substituted(at.key, p.value)
			if !f.relays[p.Statement] {
				t.origins = append(t.origins, origin{p.Statement, made})
				continue
			}
			input := p.input()
			if len(made) < len(at.key) || len(forms[at.schema]) > maxKeyForms || !all(made, func(e *ir.Expr) bool { return e.Only(input.Source) }) {
				t.lost = p.Statement
				break
			}
			t.entries = append(t.entries, entry{input.Schema, input, rebased(made, f.sources[input.Schema])})
		}
	}
	return t
}

// input returns a relay's one filter of events.
func (p producer) input() *ir.Filter {
	if p.On != nil {
		return p.On.Trigger.Filter
	}
	return p.Query.Streams[0].Filter
}

// value returns a column of what is inserted, in terms of the statement's own inputs.
func (p producer) value(column int) *ir.Expr {
	return p.insert.Values[column].Rewrite(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.OpColumn && e.Source == p.Row && p.Query != nil {
			return ungrouped(p.Query, p.Query.Columns[e.Index])
		}
		return nil
	})
}

// substituted returns a key with each of its columns replaced, or nil if it would be too large.
func substituted(key []*ir.Expr, column func(i int) *ir.Expr) (result []*ir.Expr) {
	nodes := 0
	for _, e := range key {
		e = e.Rewrite(func(part *ir.Expr) *ir.Expr {
			switch part.Op {
			case ir.OpColumn:
				return column(part.Index)
			case ir.OpPresent: // an event always is
				return ir.Const(part.Type, value.Bool(true))
			default:
				return nil
			}
		})
		if e.Has(func(*ir.Expr) bool { nodes++; return nodes > maxKeyNodes }) {
			return nil
		}
		result = append(result, e)
	}
	return result
}

// keyName is equal for two keys that compute the same thing from events of one type.
func keyName(key []*ir.Expr) string {
	var name strings.Builder
	for _, e := range key {
		name.WriteString(e.Key() + "\n")
	}
	return name.String()
}
