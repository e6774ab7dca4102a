package evaluator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/match"
)

func TestAMatchKeepsTheTraceOfTheRecordThatCompletedIt(t *testing.T) {
	const rules = `create schema Start(id string); create schema Finish(id string);
insert into Done select id from Finish;
@Name('done') select s.id from pattern [every s=Start -> Done(id = s.id)];
@Name('overdue') select s.id from pattern [every s=Start -> timer:interval(3 sec) and not Done(id = s.id)];`
	traceOf := func(n byte) match.Trace { return match.Trace{ID: [16]byte{15: n}, Span: [8]byte{n}} }
	for name, interrupt := range map[string]func(*world){
		"running":         func(*world) {},
		"from a journal":  (*world).crash,
		"from a snapshot": func(w *world) { w.checkpoint(); w.crash() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, rules, defaults)
			logs, records := batchFrom("a")
			for _, r := range []struct {
				name, id string
				trace    match.Trace
			}{
				{"Start", "traced", traceOf(1)}, {"Start", "plain", traceOf(2)}, {"Finish", "traced", traceOf(3)},
				{"Unread", "", traceOf(4)}, {"Finish", "plain", match.Trace{}}, {"Start", "never", traceOf(5)},
			} {
				record := add(records, r.name, w.wall, r.id)
				record.SetTraceID(r.trace.ID)
				record.SetSpanID(r.trace.Span)
			}
			w.send(logs)
			for range 8 {
				interrupt(w)
				w.tick(time.Second)
			}
			w.take()

			require.Equal(t, []string{"done traced", "done plain", "overdue never"}, w.rows())
			require.Equal(t, traceOf(3), w.matches[0].Trace)
			require.Zero(t, w.matches[1].Trace)
			require.Zero(t, w.matches[2].Trace, "time completed it")
		})
	}
}
