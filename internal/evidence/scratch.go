package evidence

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

// deadline tells cheaply whether a context has ended, so that it can be asked at every event.
type deadline struct{ passed atomic.Bool }

func deadlineOf(ctx context.Context) *deadline {
	d := &deadline{}
	d.passed.Store(ctx.Err() != nil)
	context.AfterFunc(ctx, func() { d.passed.Store(true) })
	return d
}

// clocked is an engine, with or without a detector.
type clocked interface {
	NextTimer() (time.Time, bool)
	AdvanceTo(time.Time) error
}

// advance moves an engine's clock one timer at a time, and reports false if the deadline passed on the way.
func (d *deadline) advance(engine clocked, to int64) bool {
	for !d.passed.Load() {
		next, set := engine.NextTimer()
		if !set || next.UnixMilli() >= to {
			_ = engine.AdvanceTo(time.UnixMilli(to)) // a failure also comes as a notice
			return true
		}
		_ = engine.AdvanceTo(next)
	}
	return false
}

// inputs returns the types that a program takes from outside, or may.
func inputs(program *epl.Program) map[string]*epl.Schema {
	used := map[string]*epl.Schema{}
	for _, schema := range program.Schemas() {
		if schema.Used {
			used[schema.Name] = schema
		}
	}
	return used
}

// timeText writes a time of the engine for a note.
func timeText(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05 UTC")
}
