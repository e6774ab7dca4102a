package replay

import (
	"cmp"
	"errors"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/threads"
)

// progressEvery is how many events pass between two reports of progress.
const progressEvery = 1 << 14

// Run is one pass of a program over a Timeline.
type Run struct {
	Until    int64 // the clock stops here, in unix milliseconds; later events are left out
	OnMatch  func(*epl.Match)
	OnNotice func(epl.Notice)
	Detector *detector.Settings // nil for the defaults
	// Proceed, if set, is told now and then how many events have run. An error ends the run.
	Proceed func(events int64) error
}

// Run runs program on the events' own time, from the start of the span, with a thread for each partition.
// A rule that fails stops no other; the first such failure is returned at the end.
func (t *Timeline) Run(program *epl.Program, run Run) error {
	now, _, ok := t.Span()
	if !ok {
		return nil
	}
	settings := cmp.Or(run.Detector, new(detector.DefaultSettings()))
	engine := threads.New(program, *settings, time.UnixMilli(now))
	engine.Listen(run.OnMatch)
	if run.OnNotice != nil {
		engine.OnNotice(run.OnNotice)
	}
	var failure, stopped error
	engine.OnRefusal = func(message string) { failure = cmp.Or(failure, errors.New(message)) }
	var events int64
	err := t.Each(func(millis int64, schema *epl.Schema, values []epl.Value) bool {
		if millis > run.Until {
			return false
		} else if millis > now {
			err := engine.AdvanceTo(time.UnixMilli(millis)) // which may set failure
			now, failure = millis, cmp.Or(failure, err)
		}
		if err := engine.SendValues(schema, values); err != nil && failure == nil {
			failure = err
		}
		if events++; events%progressEvery == 0 && run.Proceed != nil {
			stopped = run.Proceed(events)
		}
		return stopped == nil
	})
	if err = cmp.Or(err, stopped); err != nil {
		return err
	}
	err = cmp.Or(engine.AdvanceTo(time.UnixMilli(max(now, run.Until))), engine.Flush())
	return cmp.Or(failure, err)
}
