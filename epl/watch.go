package epl

import (
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Watch describes Go code that works beside the rules: it sees the events of one type, whether they were
// sent or inserted, and answers with events and functions of its own. It runs beside partition 0.
type Watch struct {
	Type string
	// Needs and Wants name the properties that it reads, and those that it reads if events have them.
	Needs, Wants []string
	// Sends and Functions name its answers. Unless Always is set, only rules that use one of them are watched.
	Sends, Functions []string
	Always           bool
	// Watcher is the code's own handle, which Program.Watcher gives back.
	Watcher any
}

// WithWatch prepares a program for Engine.Watch. The watched type and properties become Used, and the types sent Derived.
func WithWatch(watch Watch) Option {
	return func(o *options) error {
		o.watch = &watch
		return nil
	}
}

// watched is a Watch in force.
type watched struct {
	*Watch
	schema   *ir.Schema
	answered bool // some rule uses an answer
	// optional holds the properties, and "" for the type, that are Used although no rule depends on them.
	optional map[string]bool
}

// apply marks what the watch uses in a checked program. It returns nil if the watch is not in force.
func (w *Watch) apply(program *ir.Program, trees []*syntax.Statement) *watched {
	if w == nil {
		return nil
	}
	active := &watched{Watch: w, answered: w.isCalledIn(trees), optional: map[string]bool{}}
	var sends []*ir.Schema
	for _, schema := range program.Schemas {
		if schema.Name == w.Type && schema.Store == nil {
			active.schema = schema
		} else if slices.Contains(w.Sends, schema.Name) {
			active.answered, schema.Derived = active.answered || schema.Listened, true
			sends = append(sends, schema)
		}
	}
	schema := active.schema
	if schema == nil || !active.answered && !w.Always {
		return nil
	}
	active.optional[""] = !schema.Listened && !active.answered
	for i, column := range schema.Columns {
		if needed := slices.Contains(w.Needs, column.Name); needed || slices.Contains(w.Wants, column.Name) {
			active.optional[column.Name], schema.Used[i] = !schema.Used[i] && (!needed || !active.answered), true
		}
	}
	schema.Listened, program.Watch = true, &ir.Watch{Reads: schema, Sends: sends, Functions: w.Functions}
	for _, heir := range program.Schemas {
		if i := slices.IndexFunc(heir.Supers, func(s ir.Super) bool { return s.Schema == schema }); i >= 0 {
			heir.Listened = true
			for inherited, column := range heir.Supers[i].Columns {
				heir.Used[column] = heir.Used[column] || schema.Used[inherited]
			}
		}
	}
	return active
}

func (w *Watch) isCalledIn(trees []*syntax.Statement) (called bool) {
	for _, tree := range trees {
		syntax.Walk(tree, func(n syntax.Node) bool {
			if call, ok := n.(*syntax.Call); ok && slices.Contains(w.Functions, strings.ToLower(call.Name.Value)) {
				called = true
			}
			return !called
		})
	}
	return called
}

// Watcher returns the handle of the program's Watch, or nil if none is in force, and whether the rules use its answers.
func (p *Program) Watcher() (watcher any, answered bool) {
	if p.watched == nil {
		return nil, false
	}
	return p.watched.Watcher, p.watched.answered
}

// Optional reports whether a property, or for "" the type itself, is Used for a Watch alone, and no rule suffers without it.
func (s *Schema) Optional(property string) bool {
	w := s.program.watched
	return w != nil && w.schema == s.planned && w.optional[property]
}

// Watch has see called with each event of the watched type, and its own time, just before the rules get it.
// The values are valid during the call. Events that see sends run after the one in hand. Reload ends the watch.
func (e *Engine) Watch(see func(values []Value, own time.Time)) {
	if w := e.program.watched; w != nil {
		e.running.Watch(w.schema, func(values []Value, own int64) { see(values, time.UnixMilli(own)) })
	}
}
