package console

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/probe"
)

// echo is a platform that answers with what it was asked.
type echo struct {
	probe.Platform
	component.StartFunc
	component.ShutdownFunc
}

func (echo) Do(_ context.Context, r probe.Request) probe.Result {
	return probe.ResultOf([]any{r.Caller, r.Node, r.Probe, r.Operation, r.Arguments}, nil)
}

func start(t *testing.T, terminal io.Writer, tokens ...Token) *console {
	config := createDefaultConfig().(*Config)
	config.Server.NetAddr.Endpoint, config.Tokens = "127.0.0.1:0", tokens
	c := newConsole(extensiontest.NewNopSettings(component.MustNewType("console")), config, clockwork.NewRealClock(), terminal)
	require.NoError(t, c.Start(t.Context(), actiontest.Host{component.MustNewID("probe_platform"): echo{}}))
	require.NoError(t, c.Ready())
	t.Cleanup(func() { require.NoError(t, c.Shutdown(context.Background())) })
	return c
}

func ask(t *testing.T, c *console, token, method, path, body string, edits ...func(*http.Request)) (code int, value string) {
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+c.listener.Addr().String()+apiRoot+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	for _, edit := range edits {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	var result probe.Result
	require.NoError(t, json.NewDecoder(response.Body).Decode(&result))
	return response.StatusCode, string(result.Value)
}

func TestTokensRolesAndOtherSites(t *testing.T) {
	c := start(t, io.Discard, Token{"ops", "o", roleOperator}, Token{"wall", "v", ""})
	const probes, kill = "/nodes/local/probes", "/nodes/db-1/probes/host_probe%2Fdb/operations/kill"
	code := func(code int, _ string) int { return code }
	assert.Equal(t, 401, code(ask(t, c, "", "GET", probes, "")))
	assert.Equal(t, 403, code(ask(t, c, "v", "PUT", probes+"/p", "")))
	assert.Equal(t, 400, code(ask(t, c, "o", "POST", kill, "[1]")))
	assert.Equal(t, 403, code(ask(t, c, "o", "GET", probes, "", func(r *http.Request) { r.Host = "rebound.example" })))
	assert.Equal(t, 403, code(ask(t, c, "o", "POST", kill, "{}", func(r *http.Request) { r.Header.Set("Origin", "http://other.example") })))

	_, asked := ask(t, c, "o", "POST", kill, `{"pid": 7}`)
	assert.JSONEq(t, `["token ops", "db-1", "host_probe/db", "kill", {"pid": 7}]`, asked)
	_, asked = ask(t, c, "o", "PUT", probes+"/p/attributes/a", `["x"]`)
	assert.JSONEq(t, `["token ops", "local", "probe_platform", "set", {"probe": "p", "attribute": "a", "value": "[\"x\"]"}]`, asked)
}

func TestWithNoTokenItMakesOne(t *testing.T) {
	var terminal strings.Builder
	c := start(t, &terminal)
	_, made, _ := strings.Cut(strings.TrimSpace(terminal.String()), "REFLEX_TOKEN=")
	for token, want := range map[string]int{"": 401, made: 200} {
		code, _ := ask(t, c, token, "DELETE", "/nodes/local/probes/p", "")
		assert.Equal(t, want, code)
	}
}
