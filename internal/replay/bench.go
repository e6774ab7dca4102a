package replay

import (
	"errors"
	"runtime"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/threads"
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

// Bench times program alone on the timeline's events, which it first loads into memory. It holds the process
// to one core for each of the program's partitions meanwhile, so the time includes collecting garbage.
func (t *Timeline) Bench(program *epl.Program) (Measurement, error) {
	now, last, _ := t.Span()
	var copies epl.Arena
	var steps []threads.Step
	err := t.Each(func(millis int64, schema *epl.Schema, values []epl.Value) bool {
		if millis > now {
			now, steps = millis, append(steps, threads.Tick(millis))
		}
		steps = append(steps, threads.Event(schema, copies.KeepAll(values)))
		return true
	})
	if err != nil {
		return Measurement{}, err
	} else if len(steps) == 0 {
		return Measurement{}, errors.New("there is nothing to time: no record is of a type that the rules read")
	}
	steps = append(steps, threads.Tick(last))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(program.Partitions()))
	var best Measurement
	for i := range warmUpPasses + timedPasses {
		pass, err := t.measure(program, steps)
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

func (t *Timeline) measure(program *epl.Program, steps []threads.Step) (Measurement, error) {
	var m Measurement
	start, _, _ := t.Span()
	engine := threads.New(program, detector.DefaultSettings(), time.UnixMilli(start))
	engine.Listen(func(match *epl.Match) {
		if !match.Removed {
			m.Matches++
		}
	})
	empty := liveHeap()
	began := time.Now()
	err := engine.Run(steps)
	m.Elapsed = max(time.Since(began), time.Nanosecond)
	m.StateBytes = max(0, liveHeap()-empty)
	runtime.KeepAlive(engine)
	runtime.KeepAlive(steps)
	return m, err
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
