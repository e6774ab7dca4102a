package operationexporter

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/probetest"
	"github.com/otelcol-reflex/reflex/receiver/jobprobe"
)

var _ = jobprobe.NewFactory()

// fleet stands in for the platform. Its nodes are well unless they have another answer.
type fleet struct {
	probe.Platform
	component.StartFunc
	component.ShutdownFunc

	mu      sync.Mutex
	answers map[string]probe.Result
	ran     []probe.Request
}

func (*fleet) Node() string { return "server" }

func (f *fleet) Do(_ context.Context, request probe.Request) probe.Result {
	f.mu.Lock()
	defer f.mu.Unlock()
	if answer, set := f.answers[request.Node]; set {
		return answer
	}
	f.ran = append(f.ran, request)
	return probe.ResultOf(true, nil)
}

type rig struct {
	*actiontest.Exporter
	*fleet
	results *probetest.Sink
	count   int
}

var away = map[string]probe.Result{"away": {Status: probe.Offline}, "mute": {Status: probe.Unknown, Unanswered: true}}

func start(t *testing.T, storage *journal.Memory, answers map[string]probe.Result, source string) *rig {
	r := &rig{fleet: &fleet{answers: answers}, results: probetest.NewSink(t)}
	program, err := rulefiles.Compile([]epl.Source{{Name: "r.epl", Text: "@Name('rule') select * from " + source}}, time.UTC)
	require.NoError(t, err)
	t.Cleanup(registry.PublishRules(component.MustNewID("cep"), "origin", program.Rules()))
	t.Cleanup(registry.Listen(component.MustNewID("cep"), r.results.ConsumeLogs))
	host := actiontest.HostWith(storage)
	host[component.MustNewID("probe_platform")] = r.fleet
	r.Exporter = actiontest.Start(t, NewFactory(), nil, host)
	return r
}

func (r *rig) cancel(columns ...any) *match.Match {
	r.count++
	m := actiontest.To("operation", actiontest.Match(r.count, columns...), "call", "job_probe.cancel", "upload_result", true)
	m.Time = time.Now()
	return m
}

// statuses returns the results that come within a time.
func (r *rig) statuses(within time.Duration) (statuses []any) {
	time.Sleep(within)
	for _, event := range r.results.Drain() {
		statuses = append(statuses, event["status"])
	}
	return statuses
}

func TestANodeThatIsAwayHoldsUpNoOtherAndItsOperationsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, &journal.Memory{}, away, "job.start")
		r.Offer(r.cancel("node", "away", "job_id", "a"), r.cancel("node", "db-1", "job_id", "b", "other", 1))
		assert.Equal(t, []any{"ok"}, r.statuses(4*time.Minute))
		assert.Equal(t, map[string]any{"job_id": "b", "upload_result": true}, r.ran[0].Arguments)
		assert.Equal(t, []any{"expired"}, r.statuses(2*time.Minute))

		r.Offer(r.cancel("node", "mute", "job_id", "c"))
		assert.Equal(t, []any{"unknown"}, r.statuses(6*time.Minute))
	})
}

func TestAWaitingOperationOutlivesACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		storage := &journal.Memory{}
		r := start(t, storage, away, "job.start")
		r.Offer(r.cancel("node", "away", "job_id", "a"), r.cancel("job_id", "b"))
		assert.Len(t, r.statuses(time.Minute), 1)
		crashed := storage.Clone()
		r.Stop()

		r = start(t, crashed, nil, "job.start")
		assert.Equal(t, []any{"ok"}, r.statuses(time.Minute))
		assert.Equal(t, "uid00000001-0", r.ran[0].Key)
	})
}

func TestWhatMustNotRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, &journal.Memory{}, nil, "job.start")
		resolved, refilling, nowhere, stale := r.cancel("job_id", "a"), r.cancel("job_id", "b"), r.cancel("job_id", "c", "node", epl.TypeString), r.cancel("job_id", "d")
		resolved.State, refilling.Refilling, stale.Time = epl.Resolved, true, time.Now().Add(-6*time.Minute)
		r.Offer(resolved, refilling, nowhere, stale)
		assert.ElementsMatch(t, []any{"withheld", "invalid", "expired"}, r.statuses(time.Minute))
		assert.Empty(t, r.ran)
	})
}

func TestOperationsThatCauseOneAnotherStop(t *testing.T) {
	for name, test := range map[string]struct {
		source   string
		delay    time.Duration
		distinct bool
		runs     int
	}{
		"each result causes another operation":  {"operation.result", 0, true, 3},
		"the same change, after its own events": {"job.cancel", 5 * time.Second, false, 3},
		"a crash loop":                          {"process.exit", 5 * time.Second, false, 3},
		"different jobs":                        {"job.cancel", 5 * time.Second, true, 8},
		"the same change, for another reason":   {"host.stats", 5 * time.Second, false, 8},
		"the same change, much later":           {"job.cancel", 2 * time.Minute, false, 8},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, &journal.Memory{}, nil, test.source)
				for i := range 8 {
					if !test.distinct {
						i = 0
					}
					m := r.cancel("job_id", i)
					time.Sleep(2 * time.Second) // the processor's clock trails
					r.Offer(m)
					synctest.Wait()
					if len(r.results.Drain()) == 0 && test.delay == 0 {
						assert.Equal(t, 4, i, "the report that one was withheld causes nothing more")
						break
					}
					time.Sleep(test.delay)
				}
				assert.Len(t, r.ran, test.runs)
			})
		})
	}
}

func TestActionsAreCheckedWhenRulesLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start(t, &journal.Memory{}, nil, "job.start")
		for arguments, want := range map[string]string{
			`call='job_probe/other.cancel', job_id='a'`: "",
			`job_id='a'`:              "call must name",
			`call='jobs.cancel'`:      `no probe of type "jobs"`,
			`call='job_probe.stop'`:   `no operation "stop"; it has cancel, submit`,
			`call='job_probe.cancel'`: "job_id is missing",
			`call='job_probe.cancel', job_id='a', upload=true`:    `no parameter "upload"`,
			`call='job_probe.cancel', job_id=1, upload_result=17`: "not of type boolean",
		} {
			program, err := epl.Compile("@Action(to='operation', " + arguments + ") select body from Log")
			require.NoError(t, err)
			if faults := registry.PublishedTargets().Check(program.Rules()); want == "" {
				assert.Empty(t, faults)
			} else {
				assert.ErrorContains(t, faults, want)
			}
		}
	})
}
