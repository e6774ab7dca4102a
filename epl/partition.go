package epl

import (
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/route"
	"github.com/otelcol-reflex/reflex/epl/internal/run"
)

// MaxPartitions is the most partitions that a program can have. Each is an engine of its own.
const MaxPartitions = 1 << 12

// Placement is a way of running a rule in a program of several partitions. Program.Explain says why each has its own.
type Placement = ir.PlacementKind

// The placements.
const (
	Whole     = ir.Whole     // on one partition
	Keyed     = ir.ByKey     // on each partition, for that partition's keys
	Anywhere  = ir.Anywhere  // wherever an event arrives, since none affects another
	Broadcast = ir.Broadcast // on each partition, for all events; only partition 0 emits
)

// WithPartitions divides the program among n engines, which between them give the rows of one.
// Make each with NewPartition, move all their clocks, and send each event where a Router says.
func WithPartitions(n int) Option {
	return func(o *options) error {
		if n < 1 || n > MaxPartitions {
			return fmt.Errorf("the number of partitions must be from 1 to %d, not %d", MaxPartitions, n)
		}
		o.partitions = n
		return nil
	}
}

// Partitions returns how many engines the program is divided among.
func (p *Program) Partitions() int { return p.planned.Partitions }

// NewPartition is NewEngine for one partition, counted from 0.
func (p *Program) NewPartition(index int, start time.Time) *Engine {
	e := &Engine{}
	e.adopt(p, run.New(p.planned, (*observer)(e), run.Share{Index: index}, start.UnixMilli(), DefaultStateLimit))
	e.start()
	return e
}

// Partition returns which of its program's partitions the engine is.
func (e *Engine) Partition() int { return e.running.Share.Index }

// SetSecondary says whether the events sent from now on are secondary copies: those for any partition but
// the first that Router.Route gave.
func (e *Engine) SetSecondary(secondary bool) { e.running.Share.Secondary = secondary }

// TrustRouting promises that every event, from now on, is sent just where the running program's Router says.
// The engine then saves itself most checks of whether an event is this partition's. Reload keeps the promise.
func (e *Engine) TrustRouting() { e.running.Trust() }

// ShareStateLimit makes the state limit one for all partitions together: a rule that is divided among them
// may keep an equal part of it in each. Reload keeps this.
func (e *Engine) ShareStateLimit() { e.running.ShareLimit() }

// Router says which partitions need an event. It is not safe for concurrent use.
type Router struct{ router *route.Router }

// NewRouter returns a router for the program's events.
func (p *Program) NewRouter() *Router { return &Router{route.New(p.planned)} }

// Route appends to into the partitions that need an event: at least one, and none twice. The first gets
// the primary copy. Where any partition would do, spread picks one. The schema must be the program's,
// and the values as for Engine.SendValues.
func (r *Router) Route(schema *Schema, values []Value, spread uint64, into []int) []int {
	return r.router.Route(schema.planned, values, spread, into)
}
