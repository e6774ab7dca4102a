//go:build integration && unix

package webhookexporter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestIntegrationAlertmanager(t *testing.T) {
	const resend = 500 * time.Millisecond
	server := servers.Alertmanager(t)
	defer runRule()()
	e := actiontest.Start(t, NewFactory(), map[string]any{
		"endpoint": server.URL, "format": "alertmanager",
		"alertmanager": map[string]any{"resend_interval": resend.String(), "expire_after": "2s", "labels": map[string]any{"team": "ops"}},
	}, nil)
	active := func(want ...string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			var got []string
			for _, a := range server.Active(t) {
				got = append(got, a.Labels["ip"])
			}
			assert.ElementsMatch(t, want, got)
		}, 30*time.Second, 20*time.Millisecond)
	}

	first := alertRow(1, epl.Firing, "a", 5)
	first.Message = hostile
	e.Deliver(first)
	got := server.Active(t)[0]
	assert.Equal(t, servers.Alert{
		Labels: map[string]string{
			"alertname": "rule", "severity": "warn", "team": "ops", "ip": "a", "last_user": "user1", "reflex_group": got.Labels["reflex_group"],
		},
		Annotations: map[string]string{"summary": hostile, "tries": "5"},
	}, got)

	// One backlog holds a flap within a millisecond, an alert that fires again, and a match from long ago.
	flap, flapEnd := alertRow(2, epl.Firing, "flap", 5), alertRow(3, epl.Resolved, "flap", 0)
	flapEnd.Time = flap.Time
	plain := actiontest.To("webhook", actiontest.Match(7, "ip", "plain", "user", "root", "count(*)", 1), "labels", "ip")
	e.Deliver(flap, flapEnd, alertRow(4, epl.Firing, "b", 5), alertRow(5, epl.Resolved, "b", 0), alertRow(6, epl.Firing, "b", 5), plain)
	assert.Empty(t, e.Causes())
	active("a", "b", "plain")

	time.Sleep(2 * missedResends * resend)
	assert.Len(t, server.Active(t), 2, "the plain match has expired, and the alerts have outlived their first endsAt")

	server.Kill() // it keeps alerts only in memory
	server.Start()
	active("a", "b")

	e.Deliver(alertRow(8, epl.Resolved, "a", 0))
	require.Len(t, server.Active(t), 1)
	assert.Equal(t, "b", server.Active(t)[0].Labels["ip"])
}
