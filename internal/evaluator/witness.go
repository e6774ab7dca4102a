package evaluator

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
)

// Witness is told all that the engine is given, in order, and the matches that it gives.
// That is enough to make any of them again in another engine. Times are the engine's.
type Witness interface {
	// Began says that a program runs from now on. Unless empty is set, its unchanged rules keep their state.
	Began(program *epl.Program, now time.Time, empty bool)
	// Ran comes just before the engine gets an event, whose own time is zero unless it is late.
	// The values are valid during the call.
	Ran(schema *epl.Schema, values []epl.Value, now, own time.Time)
	// Discounted is epl.Engine.Discount.
	Discounted(now time.Time, span time.Duration)
	// Matched takes a rule's match, which must not be changed.
	Matched(m *match.Match, at time.Time)
}

// Summon sets Hooks.Witness, and tells it which rules are running.
func (e *Evaluator) Summon(witness Witness) {
	e.Hooks.Witness = witness
	e.began(e.stage.Uptime() == 0)
}

func (e *Evaluator) began(empty bool) {
	if w := e.Hooks.Witness; w != nil {
		w.Began(e.rules.Program, e.engine.Now(), empty)
	}
}

func (e *Evaluator) ran(schema *epl.Schema, values []epl.Value, own time.Time) {
	if w := e.Hooks.Witness; w != nil {
		w.Ran(schema, values, e.engine.Now(), own)
	}
}

// Sources returns the rule files. They must not be changed.
func (r *Rules) Sources() []epl.Source { return r.sources }

// CompileAside compiles other rule files with the same schemas and zone as these, for an engine of the caller's own.
func (r *Rules) CompileAside(sources []epl.Source) (*epl.Program, error) {
	return rulefiles.Compile(sources, r.zone, r.schemas...)
}

// Inspect lends the engine of each partition to read, which must not change or keep it.
func (e *Evaluator) Inspect(read func(*epl.Engine)) { e.engine.Inspect(read) }
