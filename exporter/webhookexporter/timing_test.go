package webhookexporter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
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
)

// intercepted answers requests with no network, which synctest's clock cannot wait for.
// It gets between the client and the network as an auth extension does.
type intercepted struct {
	component.StartFunc
	component.ShutdownFunc
	disk journal.Memory

	mu     sync.Mutex
	reply  func(http.ResponseWriter) // to the next request alone, which is then not among the bodies
	times  []time.Time
	bodies [][]byte
}

func (i *intercepted) RoundTripper(http.RoundTripper) (http.RoundTripper, error) { return i, nil }

func (i *intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	body, err := io.ReadAll(request.Body)
	i.times = append(i.times, time.Now())
	recorder := httptest.NewRecorder()
	if i.reply == nil {
		i.bodies = append(i.bodies, body)
	} else {
		i.reply(recorder)
		i.reply = nil
	}
	return recorder.Result(), errors.Join(err, request.Body.Close())
}

func (i *intercepted) start(t *testing.T, format string) *actiontest.Exporter {
	host := actiontest.HostWith(&i.disk)
	host[component.MustNewID("intercept")] = i
	return actiontest.Start(t, NewFactory(), map[string]any{
		"endpoint": "http://localhost", "format": format, "auth": map[string]any{"authenticator": "intercept"},
	}, host)
}

func pass(wait time.Duration) {
	time.Sleep(wait)
	synctest.Wait()
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"90": 90 * time.Second, "Sat, 01 Jan 2000 00:02:00 GMT": 2 * time.Minute, "1e99": maxRetryAfter,
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &intercepted{reply: func(w http.ResponseWriter) {
				w.Header().Set("Retry-After", header)
				w.WriteHeader(http.StatusTooManyRequests)
			}}
			server.start(t, "json").Offer(addressed(1))
			pass(2 * time.Hour)
			require.Len(t, server.times, 2)
			assert.Equal(t, want, server.times[1].Sub(server.times[0]))
		})
	}
}

func TestAFloodKeepsToSlacksLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &intercepted{}
		e := server.start(t, "slack")
		var want, got []string
		for n := 1; n <= 1000; n++ {
			e.Offer(addressed(n, "n", n))
			want = append(want, fmt.Sprint("rule: n=", n))
			pass(time.Millisecond)
		}
		e.Offer(addressed(1001, "n", strings.Repeat("é", 5000)))
		pass(10 * time.Second)

		for i, body := range server.bodies {
			var message struct{ Text string }
			require.NoError(t, json.Unmarshal(body, &message))
			assert.LessOrEqual(t, len(message.Text), slackMaxText)
			if got = append(got, strings.Split(message.Text, "\n")...); i > 0 {
				assert.GreaterOrEqual(t, server.times[i].Sub(server.times[i-1]), time.Second-time.Microsecond)
			}
		}
		require.Len(t, got, 1001)
		assert.Equal(t, want, got[:1000])
		assert.True(t, strings.HasSuffix(got[1000], "é…"))
	})
}

func alertRow(n int, state, ip string, tries int) *match.Match {
	m := addressed(n, "ip", ip, "tries", tries, "last user", fmt.Sprint("user", n))
	m.State, m.Group, m.Severity, m.Time = state, ip, "warn", time.Now()
	return m
}

// runRule tells the registry, as the processor does, that the matches' rule is running.
func runRule() registry.Withdraw {
	return registry.PublishRules(component.MustNewID("cep"), "origin", []*epl.Rule{{Name: "rule", Actions: []epl.Action{{To: "webhook"}}}})
}

// active returns the alerts that Alertmanager would hold active now, by their ip label.
func (i *intercepted) active(t *testing.T) map[string]alert {
	i.mu.Lock()
	defer i.mu.Unlock()
	latest, active := map[string]alert{}, map[string]alert{}
	for _, body := range i.bodies {
		var alerts []alert
		require.NoError(t, json.Unmarshal(body, &alerts))
		for _, a := range alerts {
			require.True(t, a.EndsAt.After(a.StartsAt))
			latest[fmt.Sprint(a.Labels)] = a
		}
	}
	for _, a := range latest {
		if a.EndsAt.After(time.Now()) {
			active[a.Labels["ip"]] = a
		}
	}
	return active
}

func TestAnAlertStaysActiveForAnHourAndThroughARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer runRule()()
		server := &intercepted{}
		e := server.start(t, "alertmanager")
		start := time.Now()
		e.Offer(alertRow(1, epl.Firing, "a", 5), alertRow(2, epl.Firing, "b", 5))
		for minute := range 60 {
			if pass(time.Minute); minute == 30 {
				e.Stop()
				pass(2 * time.Minute)
				e = server.start(t, "alertmanager")
			}
			require.Len(t, server.active(t), 2, "minute %d", minute)
		}
		assert.Less(t, len(server.bodies), 65)
		assert.True(t, server.active(t)["a"].StartsAt.Equal(start))

		e.Offer(alertRow(3, epl.Resolved, "a", 0)) // its "last user" differs from the firing row's
		pass(time.Second)
		assert.NotContains(t, server.active(t), "a")
		pass(time.Hour)
		assert.Len(t, server.active(t), 1)
		assert.NotContains(t, string(server.bodies[len(server.bodies)-1]), `"ip":"a"`, "a resolution is not repeated for ever")
	})
}

func TestNoAlertFiresForEver(t *testing.T) {
	refuse := func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadRequest) }
	for name, story := range map[string]func(*intercepted, *actiontest.Exporter, registry.Withdraw){
		"a plain match": func(_ *intercepted, e *actiontest.Exporter, _ registry.Withdraw) {
			e.Offer(addressed(1, "ip", "a"))
		},
		"its rule's state is gone": func(_ *intercepted, e *actiontest.Exporter, stopRule registry.Withdraw) {
			e.Offer(alertRow(1, epl.Firing, "a", 5))
			stopRule()
		},
		"its resolution is refused": func(server *intercepted, e *actiontest.Exporter, _ registry.Withdraw) {
			e.Deliver(alertRow(1, epl.Firing, "a", 5))
			server.reply = refuse
			e.Deliver(alertRow(2, epl.Resolved, "a", 0))
		},
		"its firing is resent after its resolution": func(server *intercepted, e *actiontest.Exporter, _ registry.Withdraw) {
			server.reply = refuse
			e.Deliver(alertRow(1, epl.Firing, "a", 5))
			e.Deliver(alertRow(2, epl.Resolved, "a", 0))
			pass(time.Hour)
			_, _ = e.Outbox.Resend(context.Background(), []string{"uid00000001-0"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server, stopRule := &intercepted{}, runRule()
				defer stopRule()
				story(server, server.start(t, "alertmanager"), stopRule)
				pass(time.Second)
				assert.Len(t, server.active(t), 1)
				pass(5 * time.Minute)
				assert.Empty(t, server.active(t))
			})
		})
	}
}
