package broker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

var testNaming = Naming{Key: "topic", MaxLength: 100, Forbidden: "+#", Separator: '/'}

// answering is a Publisher whose broker answers each message as the function does.
type answering func(context.Context, Message) error

func (a answering) Publish(ctx context.Context, messages []Message) (errs []error) {
	for _, m := range messages {
		errs = append(errs, a(ctx, m))
	}
	return errs
}

func (answering) Lost() bool   { return false }
func (answering) Close() error { return nil }

func testTarget(t *testing.T, topic string, publisher Publisher) *target {
	config := DefaultExporterConfig(testProtocol)
	config.Connection.Endpoint = listen(t)
	target, err := newTarget(config, Route{Naming: testNaming, Destination: topic, Connect: func(context.Context, *Socket) (Publisher, error) {
		return publisher, nil
	}})
	require.NoError(t, err)
	t.Cleanup(func() { target.Close() })
	return target
}

func TestWhateverTheBrokerAnswersEachMessageArrivesOnceOrIsRefused(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		arrived, unacceptable := map[string]int{}, map[string]bool{}
		target := testTarget(t, "alerts", answering(func(_ context.Context, m Message) error {
			switch n := random.IntN(30); {
			case unacceptable[m.ID]:
				return ErrUnacceptable
			case m.Destination != "alerts" || n == 0:
				return ErrUnroutable
			case n == 1:
				return errors.New("the connection ended")
			}
			arrived[m.ID]++
			return nil
		}))
		var waiting []match.Delivery
		for n := range 100 {
			var arguments []any
			if random.IntN(10) == 0 {
				arguments = []any{"topic", "nowhere"}
			}
			d := actiontest.Deliveries(actiontest.To("test", actiontest.Match(n), arguments...))[0]
			waiting, unacceptable[d.Key()] = append(waiting, d), random.IntN(10) == 0
		}

		for len(waiting) > 0 {
			n, err := target.Send(t.Context(), waiting[:min(len(waiting), 20)])
			for _, d := range waiting[:n] {
				if hopeless := unacceptable[d.Key()] || d.Action.Params != nil; err == nil {
					require.Equal(t, 1, arrived[d.Key()], "seed %d", seed)
				} else {
					require.Equal(t, hopeless, outbox.IsRefusal(err), "seed %d: %v", seed, err)
				}
			}
			if err == nil || outbox.IsRefusal(err) || random.IntN(10) == 0 { // the last as a full outbox does
				waiting = waiting[n:]
			}
		}
	}
}

func TestASilentBrokerIsGivenUpOn(t *testing.T) {
	target := testTarget(t, "alerts", answering(func(ctx context.Context, _ Message) error {
		<-ctx.Done()
		return ctx.Err()
	}))
	synctest.Test(t, func(t *testing.T) {
		_, err := target.Send(t.Context(), []match.Delivery{match.Plain(actiontest.Match(1))})
		require.EqualError(t, err, "the broker did not answer within 30s")
		assert.Nil(t, target.link)
	})
}

func TestActionsAreCheckedWhenRulesLoad(t *testing.T) {
	for topic, fault := range map[string]string{
		"a/{node}/{rule}":        "",
		"a/{nod}":                "{nod} is neither rule, severity, state nor one of the rule's columns: node",
		"{node}/a":               "its first level must be fixed, as in alerts/{node}",
		"a{node}/b":              "its first level must be fixed",
		"a/{node":                "a placeholder is a name in braces",
		"a/#":                    "it must not hold '#'",
		"a\n":                    `it must not hold '\n'`,
		"":                       "it must not be empty",
		strings.Repeat("a", 101): "it may be 100 bytes long",
	} {
		_, err := testTarget(t, "", nil).Parameters(map[string]epl.Value{"topic": epl.String(topic)}, []string{"node"})
		if fault == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, fault)
		}
	}
	parameters, err := testTarget(t, "", nil).Parameters(nil, []string{"topic"})
	require.NoError(t, err)
	assert.True(t, parameters[0].Required && parameters[0].Fixed)
}

func FuzzEventTextStaysInItsLevel(f *testing.F) {
	f.Add("a/b", "a%2Fb")
	f.Add("", "~")
	f.Add("#", "\x00\xff+")
	f.Add(strings.Repeat("é", 200), strings.Repeat("é", 201))
	to, err := testNaming.parse("alerts/{node}/{rule}")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, one, other string) {
		name := to.name(actiontest.Match(1, "node", one))
		assert.Regexp(t, `^alerts/[\w.:%~-]+/rule$`, name)
		assert.LessOrEqual(t, len(name), testNaming.MaxLength)
		assert.Equal(t, one == other, name == to.name(actiontest.Match(1, "node", other)))
	})
}

func TestParcelsKeepEveryRecordWithItsResourceAndScope(t *testing.T) {
	flatten := func(parts ...plog.Logs) (all []string) {
		for _, logs := range parts {
			for _, resource := range logs.ResourceLogs().All() {
				for _, scope := range resource.ScopeLogs().All() {
					for _, record := range scope.LogRecords().All() {
						all = append(all, fmt.Sprint(resource.Resource().Attributes().AsRaw(), resource.SchemaUrl(), scope.Scope().Name(), len(record.Body().Str())))
					}
				}
			}
		}
		return all
	}
	for seed := range uint64(20) {
		random, logs := rand.New(rand.NewPCG(seed, 0)), plog.NewLogs()
		for r := range random.IntN(4) {
			resource := logs.ResourceLogs().AppendEmpty()
			resource.Resource().Attributes().PutInt("r", int64(r))
			resource.SetSchemaUrl(fmt.Sprint("schema", r))
			for s := range random.IntN(4) {
				scope := resource.ScopeLogs().AppendEmpty()
				scope.Scope().SetName(fmt.Sprint(s))
				for range random.IntN(50) {
					scope.LogRecords().AppendEmpty().Body().SetStr(strings.Repeat("x", random.IntN(1<<random.IntN(19))))
				}
			}
		}
		parts := split(logs)
		require.Equal(t, flatten(logs), flatten(parts...), "seed %d", seed)
		for _, part := range parts {
			require.True(t, new(plog.ProtoMarshaler).LogsSize(part) <= parcelBytes || part.LogRecordCount() == 1, "seed %d", seed)
		}
	}
}

func TestAHugeResourceIsNotSentOnceForEachRecord(t *testing.T) {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("manifest", strings.Repeat("x", parcelBytes))
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for range 1000 {
		records.AppendEmpty().Body().SetStr("line")
	}
	parts := split(logs)
	require.Len(t, parts, 1)
	assert.Equal(t, 1000, parts[0].LogRecordCount())
}
