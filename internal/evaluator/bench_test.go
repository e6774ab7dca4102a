package evaluator

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// BenchmarkRecord times a record's whole way, from its survey to the engine, with the journal's encoding.
func BenchmarkRecord(b *testing.B) {
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) { benchmarkRecord(b, threads) })
	}
}

func benchmarkRecord(b *testing.B, threads int) {
	const batchSize = 1000
	rules := divided(b, `create schema Request(host string, path string, user string, status int, ms double, bytes long);
select host, avg(ms) as mean from Request#time(30 sec) group by host having count(*) >= 12 and count(*, status >= 500) * 4 > count(*);`, threads)
	e, wall, random := New(defaults, rules, epoch), epoch, rand.New(rand.NewPCG(1, 0))
	e.Hooks.Journal = func([]byte) {}
	logs, records := batchFrom("web")
	for range batchSize {
		record := records.AppendEmpty()
		record.SetEventName("Request")
		attributes := record.Attributes()
		attributes.PutStr("host", fmt.Sprint("web-", random.IntN(10_000)))
		attributes.PutStr("path", fmt.Sprint("/api/item-", random.IntN(500)))
		attributes.PutStr("user", fmt.Sprint("user-", random.IntN(50_000)))
		attributes.PutInt("status", 200)
		attributes.PutDouble("ms", random.Float64())
		attributes.PutInt("bytes", random.Int64N(50_000))
	}
	var survey Survey
	for b.Loop() {
		for _, record := range records.All() {
			wall = wall.Add(100 * time.Microsecond)
			record.SetTimestamp(pcommon.NewTimestampFromTime(wall))
		}
		survey.Take(logs)
		e.Admit(wall, &survey)
		e.Tick(wall)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batchSize), "ns/record")
}
