package evidence

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const (
	batchSize = 1000
	requests  = `create schema Request(host string, path string, user string, status int, ms double, bytes long);
@Name('r') select host, avg(ms) as mean from Request#time(30 sec) group by host having count(*) >= 12 and count(*, status >= 500) * 4 > count(*);`
)

func fillRequest(random *rand.Rand) func(int, plog.LogRecord) {
	return func(_ int, record plog.LogRecord) {
		attributes := record.Attributes()
		attributes.PutStr("host", fmt.Sprint("web-", random.IntN(10_000)))
		attributes.PutStr("path", fmt.Sprint("/api/item-", random.IntN(500)))
		attributes.PutStr("user", fmt.Sprint("user-", random.IntN(50_000)))
		attributes.PutInt("status", 200+300*int64(random.IntN(20)/19))
		attributes.PutDouble("ms", random.Float64())
		attributes.PutInt("bytes", random.Int64N(50_000))
	}
}

// BenchmarkKeeping times what each record and each event costs.
func BenchmarkKeeping(b *testing.B) {
	w := newWorld(b, New(DefaultLimits), requests)
	logs, fill := plog.NewLogs(), fillRequest(rand.New(rand.NewPCG(1, 0)))
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for i := range batchSize {
		record := records.AppendEmpty()
		record.SetEventName("Request")
		record.SetTimestamp(pcommon.NewTimestampFromTime(epoch))
		fill(i, record)
	}
	for _, perSecond := range []int{10_000, 500_000} {
		b.Run(fmt.Sprintf("record at %d a second", perSecond), func(b *testing.B) {
			k := New(DefaultLimits)
			for n := 0; n < b.N; n += batchSize {
				k.Arrived(epoch.Add(time.Duration(n*(1e9/perSecond))), logs)
			}
		})
	}
	b.Run("event", func(b *testing.B) {
		rules, _ := w.state.Rules()
		schema := rules.Program.Schema("Request")
		values := []epl.Value{epl.String("web-1234"), {}, {}, epl.Int(200), epl.Float(0.5), {}}
		for b.Loop() {
			w.state.Hooks.Witness.Ran(schema, values, epoch, time.Time{})
		}
	})
}

// BenchmarkAnswers times each question with the stores full.
func BenchmarkAnswers(b *testing.B) {
	w, fill := newWorld(b, New(DefaultLimits), requests), fillRequest(rand.New(rand.NewPCG(1, 0)))
	for batch := range 700 {
		w.until(time.Duration(batch) * 100 * time.Millisecond)
		w.send("Request", batchSize, fill)
	}
	b.Run("why", func(b *testing.B) {
		for b.Loop() {
			require.True(b, w.whyLast().Complete)
		}
	})
	b.Run("try", func(b *testing.B) {
		for b.Loop() {
			trial, _ := w.try(registry.Draft{Text: "select user, count(*) from Request#time(1 min) group by user having count(*) > 12"})
			b.ReportMetric(float64(trial.Events), "events")
		}
	})
}

// BenchmarkSearchAMillionWaits looks for a key that is not there.
func BenchmarkSearchAMillionWaits(b *testing.B) {
	w, lock := newWorld(b, New(DefaultLimits), waits), &countingLock{}
	w.stop()
	w.Follow(w.state, lock)
	for batch := range 1000 {
		w.until(time.Duration(batch) * time.Millisecond)
		w.flood("A", 1000)
	}
	w.play("10s")
	for b.Loop() {
		require.Empty(b, w.waiting("no such key", 0).Items)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(lock.taken), "µs/hold")
}
