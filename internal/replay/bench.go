package replay

import (
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
)

// The method is that of bench/esper/Peer.java, so that the figures compare.
const (
	warmUpPasses = 2
	timedPasses  = 5
)

// Measurement is the result of Bench.
type Measurement struct {
	Matches    int64         // rows of the insert stream
	Elapsed    time.Duration // of the best timed pass
	StateBytes int64         // how much the live heap grew in the last pass
}

type loadedEvent struct {
	millis int64
	schema *epl.Schema
	values []epl.Value
}

// Bench times program alone on the timeline's events, which it first loads into memory. It holds
// the process to one core meanwhile, so the time includes collecting garbage.
func (t *Timeline) Bench(program *epl.Program) (Measurement, error) {
	events := make([]loadedEvent, 0, t.Len())
	err := t.Each(func(millis int64, schema *epl.Schema, values []epl.Value) bool {
		values = slices.Clone(values)
		for i, v := range values {
			values[i] = v.Clone()
		}
		events = append(events, loadedEvent{millis, schema, values})
		return true
	})
	if err != nil {
		return Measurement{}, err
	} else if len(events) == 0 {
		return Measurement{}, errors.New("there is nothing to time: no record is of a type that the rules read")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var best Measurement
	for i := range warmUpPasses + timedPasses {
		pass, err := t.measure(program, events)
		if err != nil {
			return Measurement{}, err
		}
		if i > warmUpPasses {
			pass.Elapsed = min(pass.Elapsed, best.Elapsed)
		}
		best = pass
	}
	return best, nil
}

func (t *Timeline) measure(program *epl.Program, events []loadedEvent) (Measurement, error) {
	var m Measurement
	now, last, _ := t.Span()
	engine := detector.NewEngine(program, detector.DefaultSettings(), time.UnixMilli(now), 0)
	engine.Listen(func(match *epl.Match) {
		if !match.Removed {
			m.Matches++
		}
	})
	empty := liveHeap()
	began := time.Now()
	for i := range events {
		event := &events[i]
		if event.millis > now {
			now = event.millis
			if err := engine.AdvanceTo(time.UnixMilli(now)); err != nil {
				return m, err
			}
		}
		if err := engine.SendValues(event.schema, event.values); err != nil {
			return m, err
		}
	}
	err := engine.AdvanceTo(time.UnixMilli(last))
	m.Elapsed = max(time.Since(began), time.Nanosecond)
	m.StateBytes = max(0, liveHeap()-empty)
	runtime.KeepAlive(engine)
	runtime.KeepAlive(events)
	return m, err
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
