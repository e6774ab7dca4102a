package replay

import (
	"cmp"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

// progressEvery is how many events pass between two reports of progress.
const progressEvery = 1 << 14

// Run is one pass of a program over a Timeline.
type Run struct {
	Until    int64 // the clock stops here, in unix milliseconds; later events are left out
	OnMatch  func(*epl.Match)
	OnNotice func(epl.Notice)
	// Proceed, if set, is told now and then how many events have run. An error ends the run.
	Proceed func(events int64) error
}

// Run runs program on the events' own time, from the start of the span. A rule that fails stops
// no other; the first such failure is returned at the end.
func (t *Timeline) Run(program *epl.Program, run Run) error {
	now, _, ok := t.Span()
	if !ok {
		return nil
	}
	engine := program.NewEngine(time.UnixMilli(now))
	engine.Listen(run.OnMatch)
	if run.OnNotice != nil {
		engine.OnNotice(run.OnNotice)
	}
	var failure, stopped error
	var events int64
	err := t.Each(func(millis int64, schema *epl.Schema, values []epl.Value) bool {
		if millis > run.Until {
			return false
		} else if millis > now {
			now, failure = millis, cmp.Or(failure, engine.AdvanceTo(time.UnixMilli(millis)))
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
	return cmp.Or(failure, engine.AdvanceTo(time.UnixMilli(max(now, run.Until))))
}
