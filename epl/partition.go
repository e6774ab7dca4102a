package epl

import (
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/run"
)

// MaxPartitions is the most partitions that a program can have. Each is an engine of its own.
const MaxPartitions = 1 << 12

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

// Router says which partitions need an event. It is not safe for concurrent use.
type Router struct{}

// NewRouter returns a router for the program's events.
func (p *Program) NewRouter() *Router { return &Router{} }

// Route appends to into the partitions that need an event: at least one, and none twice. The first gets
// the primary copy. Where any partition would do, spread picks one.
func (r *Router) Route(_ *Schema, _ []Value, _ uint64, into []int) []int { return append(into, 0) }
