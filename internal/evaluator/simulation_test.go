package evaluator

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

// A healthy agent beats every 5 s, and with each beat ends one job and starts the next.
// Each rule here is silent about it, but would fire if a backlog looked like an absence or a burst.
const fleetRules = `create schema Beat(host.name string);
create schema Start(id string, host.name string); create schema Finish(id string);
@Name('silent') select b.host.name as host from pattern [every b=Beat -> (timer:interval(30 sec) and not Beat(host.name = b.host.name))];
@Name('overdue') select s.host.name as host from pattern [every s=Start -> (timer:interval(25 sec) and not Finish(id = s.id))];
@Name('burst') select host.name as host from Beat#time(10 sec) group by host.name having count(*) > 8;`

const (
	beatPeriod = 5 * time.Second
	simStep    = 250 * time.Millisecond
)

// agent keeps what it cannot send, and sends in order.
type agent struct {
	name       string
	batching   time.Duration
	behind     time.Duration // its clock
	cutOff     period
	born, dies time.Duration

	nextBeat, nextSend time.Duration
	beats              int
}

type period struct{ from, to time.Duration }

func (p period) has(t time.Duration) bool { return t >= p.from && t < p.to }

type scenario struct {
	agents    []*agent
	suspended period // the collector's machine
}

func (a *agent) backlog(now time.Duration) plog.Logs {
	logs, records := batchFrom(a.name)
	// A long backlog comes in several batches.
	for ; a.nextBeat <= now && records.Len() < 60 && (a.dies == 0 || a.nextBeat < a.dies); a.nextBeat += beatPeriod {
		at := epoch.Add(a.nextBeat - a.behind)
		add(records, "Beat", at, "")
		add(records, "Finish", at, fmt.Sprint(a.name, a.beats-1))
		add(records, "Start", at, fmt.Sprint(a.name, a.beats))
		a.beats++
	}
	return logs
}

func (s scenario) run(t *testing.T, seed uint64) *world {
	random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t, fleetRules, defaults)
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d) + 1)) }
	for _, a := range s.agents {
		a.nextBeat = a.born + within(beatPeriod)
		a.nextSend = a.nextBeat + within(a.batching)
	}
	for now := simStep; now < 30*time.Minute; now += simStep {
		if w.wall = epoch.Add(now); !s.suspended.has(now) {
			w.tick(0)
			w.take()
		}
		for _, a := range s.agents {
			switch {
			case now < a.nextSend:
			case a.cutOff.has(now) || s.suspended.has(now):
				a.nextSend = now + within(30*time.Second)
			default:
				if logs := a.backlog(now); logs.LogRecordCount() > 0 {
					w.send(logs)
				}
				if a.nextBeat > now {
					a.nextSend = now + a.batching
				}
			}
		}
	}
	return w
}

// fleet has healthy agents, and one that dies late in the run and must be the only one reported.
func fleet(born, batching time.Duration) []*agent {
	agents := []*agent{{name: "dead", born: born, batching: batching, dies: 25 * time.Minute}}
	for i := range 8 {
		agents = append(agents, &agent{name: fmt.Sprint("agent", i), born: born, batching: batching})
	}
	return agents
}

var onlyTheDead = []string{"overdue dead", "silent dead"}

func TestAgentsThatBatchForTenSeconds(t *testing.T) {
	forSeeds(t, 5, func(t *testing.T, seed uint64) {
		w := scenario{agents: fleet(0, 10*time.Second)}.run(t, seed)
		require.Equal(t, onlyTheDead, w.rows())
		require.InDelta(t, 11, w.Stage().Delay().Seconds(), 2)
	})
}

func TestAFlushAfterTenMinutesCutOff(t *testing.T) {
	forSeeds(t, 5, func(t *testing.T, seed uint64) {
		cut := &agent{name: "cut", batching: time.Second, cutOff: period{2 * time.Minute, 12 * time.Minute}}
		w := scenario{agents: append(fleet(0, time.Second), cut)}.run(t, seed)
		// The waits that expired while it was cut off fire, as they must. Its backlog adds nothing.
		require.Equal(t, append([]string{"overdue cut", "silent cut"}, onlyTheDead...), w.rows())
		require.Less(t, w.matches[1].Time.Sub(epoch), 3*time.Minute)
		require.Greater(t, w.Stage().Counters.Late, uint64(300))
	})
}

func TestAFirstSenderFiveMinutesBehind(t *testing.T) {
	forSeeds(t, 5, func(t *testing.T, seed uint64) {
		first := &agent{name: "behind", batching: 10 * time.Second, behind: 5 * time.Minute}
		w := scenario{agents: append(fleet(3*time.Minute, 10*time.Second), first)}.run(t, seed)
		require.Equal(t, onlyTheDead, w.rows())
		require.Equal(t, 1, w.Stage().SkewedSources())
		require.Contains(t, w.matches[0].Message, `the clock of host.name="behind" seems to be 5m`)
		require.Less(t, w.Stage().Delay(), 20*time.Second, "once corrected, it holds no one up")
	})
}

func TestASuspendedMachine(t *testing.T) {
	for _, length := range []time.Duration{3 * time.Second, 40 * time.Second, 10 * time.Minute} {
		t.Run(length.String(), func(t *testing.T) {
			forSeeds(t, 3, func(t *testing.T, seed uint64) {
				w := scenario{agents: fleet(0, time.Second), suspended: period{time.Minute, time.Minute + length}}.run(t, seed)
				require.Equal(t, onlyTheDead, w.rows())
				require.EqualValues(t, 1, w.Stage().Counters.Gaps)
			})
		})
	}
}
