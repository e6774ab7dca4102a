//go:build integration && unix

package speed

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLibrary gives the CPU time to build an event, move the clock and send it, under the rules of BenchmarkIntake.
func BenchmarkLibrary(b *testing.B) {
	type event struct {
		Route, User, Agent string
		Status, Bytes      int
		MS                 float64
	}
	program, err := epl.Compile(schema + rules)
	require.NoError(b, err)
	values, ofRequest := make([]epl.Value, 4), program.Schema("Request")
	ways := []struct {
		name string
		send func(*epl.Engine, *request) error
	}{
		{"values", func(engine *epl.Engine, r *request) error {
			return engine.SendValues(ofRequest, append(values[:0], epl.String(r.route), epl.String(r.user), epl.Int(int64(r.status)), epl.Float(r.ms)))
		}},
		{"struct", func(engine *epl.Engine, r *request) error {
			return engine.Send("Request", event{r.route, r.user, r.agent, r.status, r.bytes, r.ms})
		}},
		{"map", func(engine *epl.Engine, r *request) error {
			return engine.Send("Request", map[string]any{"route": r.route, "user": r.user, "agent": r.agent, "status": r.status, "bytes": r.bytes, "ms": r.ms})
		}},
	}
	for _, way := range ways {
		for _, s := range sizes[:2] {
			b.Run(fmt.Sprint(way.name, "/", s.name), func(b *testing.B) {
				var all []request
				s.batches(func(batch []request) { all = append(all, batch...) })
				runtime.GC()
				began, matches := ownCPU(b), 0
				for b.Loop() {
					engine := program.NewEngine(all[0].at)
					engine.Listen(func(*epl.Match) { matches++ })
					for i := range all {
						if err := errors.Join(engine.AdvanceTo(all[i].at), way.send(engine, &all[i])); err != nil {
							b.Fatal(err)
						}
					}
				}
				require.Positive(b, matches)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(ownCPU(b)-began)/float64(b.N*len(all)), "ns/event")
			})
		}
	}
}
