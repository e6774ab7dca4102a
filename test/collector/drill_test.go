//go:build integration && unix

package collector

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Any event that is lost, counted twice or run out of order changes some later row of these.
const drillRules = `create schema Start(id long, host string, note string);
create schema Finish(id long);
create schema End(at long);
@Name('overdue') select s.id as id from pattern [every s=Start -> (timer:interval(2 sec) and not Finish(id = s.id))];
@Name('totals') select count(*) as starts, sum(id) as ids, max(note) as note from Start#tumble(1 sec);
@Name('every_100th') select id, count(*) as starts from Start having count(*) % 100 = 0;
@Name('busy') @Alert select host, count(*) as starts from Start#time(3 sec) group by host having count(*) > 190;
@Name('end') select e.at as at from pattern [e=End -> timer:interval(4 sec)];
`

const (
	drillBatchInterval = 20 * time.Millisecond
	startsPerBatch     = 100
)

// drillBatch is the nth of an endless stream, in which one job in a hundred never finishes.
func drillBatch(began time.Time, n int) []byte {
	random, b := rand.New(rand.NewPCG(1, uint64(n))), newBatch()
	for i := range startsPerBatch {
		id := int64(n*startsPerBatch + i)
		at := began.Add(time.Duration(id) * drillBatchInterval / startsPerBatch)
		start := b.add("Start", at)
		start.PutInt("id", id)
		start.PutStr("host", "host-"+strconv.Itoa(random.IntN(100)))
		start.PutStr("note", strings.Repeat("so that the journal needs snapshots ", 15))
		if random.IntN(100) > 0 {
			b.add("Finish", at).PutInt("id", id-50*startsPerBatch)
		}
	}
	return b.bytes()
}

// feed sends the stream in order, each batch when it is due and until it is acknowledged, and then some Ends.
func feed(t *testing.T, post func([]byte) error, began time.Time, batches *atomic.Int64, ends int) (retries int) {
	send := func(n int, body []byte) {
		time.Sleep(time.Until(began.Add(time.Duration(n+1) * drillBatchInterval)))
		for post(body) != nil && t.Context().Err() == nil {
			retries++
			time.Sleep(10 * time.Millisecond)
		}
	}
	n := 0
	for ; int64(n) < batches.Load() && t.Context().Err() == nil; n++ {
		send(n, drillBatch(began, n))
	}
	end := newBatch()
	for i := range ends {
		end.add("End", began.Add(time.Duration(n)*drillBatchInterval)).PutInt("at", int64(n*startsPerBatch+i))
	}
	send(n, end.bytes())
	return retries
}

// TestDrill is `make drill`.
func TestDrill(t *testing.T) { drill(t, 100) }

func TestIntegrationShortDrill(t *testing.T) { drill(t, 8) }

func drill(t *testing.T, kills int) {
	steady, victim := newCollector(t, drillRules), newCollector(t, drillRules)
	steady.start()
	victim.start()

	began := time.Now()
	var batches atomic.Int64
	batches.Store(1 << 62)
	var retries int
	var senders sync.WaitGroup
	senders.Go(func() { feed(t, func(body []byte) error { return steady.post(body, "") }, began, &batches, 1) })
	senders.Go(func() {
		retries = feed(t, func(body []byte) error { return victim.post(body, "") }, began, &batches, 1)
	})

	seed := rand.Uint64()
	random := rand.New(rand.NewPCG(seed, 0))
	for kill := range kills {
		if kill%5 == 4 { // somewhere in its start or recovery
			time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
		} else {
			time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
		}
		if victim.kill(); (kill+1)%5 == 4 {
			victim.launch()
		} else {
			victim.start()
		}
	}
	batches.Store(int64((time.Since(began) + time.Second) / drillBatchInterval))
	senders.Wait()
	for _, c := range []*collector{steady, victim} {
		c.await("the last match comes", func() bool { return len(c.backend.found("end ")) > 0 })
	}

	want, got := steady.backend.found(""), victim.backend.found("")
	missing, extra := differences(want, got)
	fmt.Printf("seed %d, kills %d, batches %d, retries %d, matches %d, repeats with the same uid %d, missing %d, extra %d\n",
		seed, kills, batches.Load(), retries, len(want), victim.backend.repeats, len(missing), len(extra))
	require.Greater(t, len(want), 20*kills)
	for i := range min(len(want), len(got)) {
		require.Equal(t, want[i], got[i], "match %d", i)
	}
	require.Equal(t, len(want), len(got))
	require.NotContains(t, victim.log(), "damaged")
}

func differences(want, got []string) (missing, extra []string) {
	balance := map[string]int{}
	for _, row := range want {
		balance[row]++
	}
	for _, row := range got {
		balance[row]--
	}
	for _, row := range slices.Sorted(maps.Keys(balance)) {
		missing = append(missing, slices.Repeat([]string{row}, max(balance[row], 0))...)
		extra = append(extra, slices.Repeat([]string{row}, max(-balance[row], 0))...)
	}
	return missing, extra
}
