package console

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// echo is a platform that answers with what it was asked.
type echo struct {
	probe.Platform
	component.StartFunc
	component.ShutdownFunc
}

func (echo) Node() string { return "here" }

func (echo) Do(_ context.Context, r probe.Request) probe.Result {
	return probe.ResultOf([]any{r.Caller, r.ReadOnly, r.Node, r.Probe, r.Operation, r.Arguments}, nil)
}

// passwords is an auth extension that takes any name with the password "secret".
type passwords struct {
	component.StartFunc
	component.ShutdownFunc
}

type username string

func (u username) GetAttribute(key string) any { return map[string]any{"username": string(u)}[key] }
func (username) GetAttributeNames() []string   { return []string{"username"} }

func (passwords) Authenticate(ctx context.Context, headers map[string][]string) (context.Context, error) {
	if name, password, _ := (&http.Request{Header: headers}).BasicAuth(); password == "secret" {
		return client.NewContext(ctx, client.Info{Auth: username(name)}), nil
	}
	return ctx, errors.New("wrong")
}

type rig struct {
	*console
	t        *testing.T
	clock    *clockwork.FakeClock
	terminal strings.Builder
}

var twoTokens = object{"tokens": []object{{"name": "ops", "token": "o", "role": "operator"}, {"name": "wall", "token": "v"}}}

func start(t *testing.T, settings object) *rig { return startOn(t, settings, &journal.Memory{}) }

func startOn(t *testing.T, settings object, storage *journal.Memory) *rig {
	config := createDefaultConfig().(*Config)
	require.NoError(t, confmap.NewFromStringMap(settings).Unmarshal(config))
	config.Server.NetAddr.Endpoint = "127.0.0.1:0"
	r, host := &rig{t: t, clock: clockwork.NewFakeClock()}, actiontest.HostWith(storage)
	host[component.MustNewID("probe_platform")], host[component.MustNewID("passwords")] = echo{}, passwords{}
	r.console = newConsole(extensiontest.NewNopSettings(component.MustNewType("console")), config, r.clock, &r.terminal)
	require.NoError(t, r.Start(t.Context(), host))
	require.NoError(t, r.Ready())
	t.Cleanup(func() { require.NoError(t, r.Shutdown(context.Background())) })
	return r
}

type option = func(*http.Request)

func header(name, value string) option { return func(r *http.Request) { r.Header.Set(name, value) } }

func bearer(token string) option { return header("Authorization", "Bearer "+token) }

// open makes a request whose line is a method, a path and perhaps a body.
func (r *rig) open(line string, edits ...option) *http.Response {
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(r.t.Context(), parts[0], "http://"+r.listener.Addr().String()+parts[1], strings.NewReader(parts[2]))
	require.NoError(r.t, err)
	for _, edit := range edits {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	return response
}

type reply struct {
	code   int
	header http.Header
	body   string
	value  string
}

func (r *rig) ask(line string, edits ...option) reply {
	response := r.open(line, edits...)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	var result probe.Result
	_ = json.Unmarshal(body, &result) // a page is no JSON
	return reply{response.StatusCode, response.Header, string(body), string(result.Value)}
}

func TestEveryRouteNeedsATokenAndViewersChangeNothing(t *testing.T) {
	r := start(t, twoTokens)
	var open []string
	for _, route := range r.routes() {
		line := route.method + " " + apiRoot + strings.NewReplacer("{", "", "}", "").Replace(route.path)
		assert.Equal(t, 401, r.ask(line).code, line)
		assert.Equal(t, 401, r.ask(line, bearer("wrong")).code, line)
		if route.method != http.MethodGet && r.ask(line, bearer("v")).code != 403 {
			open = append(open, route.id)
		}
	}
	assert.ElementsMatch(t, []string{"logIn", "logOut", "checkRule", "checkSchema", "callOperation"}, open)
}

func TestOperationsKnowTheirCaller(t *testing.T) {
	r := start(t, twoTokens)
	const kill = "POST /api/v1/nodes/db-1/probes/host_probe%2Fdb/operations/kill "
	assert.JSONEq(t, `["token ops", false, "db-1", "host_probe/db", "kill", {"pid": 7}]`, r.ask(kill+`{"pid": 7}`, bearer("o")).value)
	assert.JSONEq(t, `["token wall", true, "db-1", "host_probe/db", "kill", null]`, r.ask(kill, bearer("v")).value)
	for _, wrong := range []string{"[1]", `{"pid": 7}}`, `{} {}`} {
		assert.Equal(t, 400, r.ask(kill+wrong, bearer("o")).code, wrong)
	}
	assert.JSONEq(t, `["token ops", false, "local", "probe_platform", "set", {"probe": "p", "attribute": "a", "value": "[\"x\"]"}]`,
		r.ask(`PUT /api/v1/nodes/local/probes/p/attributes/a ["x"]`, bearer("o")).value)
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	r := start(t, object{"token": "o", "allowed_hosts": []string{"reflex.example"}})
	host := func(name string) option { return func(r *http.Request) { r.Host = name } }
	assert.Equal(t, 200, r.ask("GET /", host("Reflex.example:443")).code)
	for _, line := range []string{"GET /", "GET /api/v1/session", "POST /api/v1/session"} {
		assert.Equal(t, 403, r.ask(line, bearer("o"), host("rebound.example")).code, line)
	}
	for _, foreign := range []option{header("Origin", "http://other.example"), header("Sec-Fetch-Site", "same-site")} {
		assert.Equal(t, 403, r.ask("POST /api/v1/session", bearer("o"), foreign).code)
	}
}

// logIn returns the two halves of a session.
func (r *rig) logIn(body string, edits ...option) (cookie, key option) {
	answer := r.ask("POST /api/v1/session "+body, edits...)
	require.Equal(r.t, 200, answer.code)
	set, err := http.ParseSetCookie(answer.header.Get("Set-Cookie"))
	require.NoError(r.t, err)
	assert.True(r.t, set.HttpOnly && set.SameSite == http.SameSiteStrictMode)
	var opened session
	require.NoError(r.t, json.Unmarshal([]byte(answer.value), &opened))
	return func(r *http.Request) { r.AddCookie(set) }, header(sessionKeyHeader, opened.Key)
}

func TestTheLoginLinkWorksOnceAndIsNoToken(t *testing.T) {
	r := start(t, nil)
	printed := regexp.MustCompile(`(?s)http://127.0.0.1:\d+/#login=(\w+)\n.*REFLEX_TOKEN=(\w+)`).FindStringSubmatch(r.terminal.String())
	code, token := fmt.Sprintf(`{"code": %q}`, printed[1]), printed[2]
	const who = "GET /api/v1/session"
	assert.Equal(t, 200, r.ask(who, bearer(token)).code)
	assert.Equal(t, 401, r.ask(who, bearer(printed[1])).code)

	cookie, key := r.logIn(code)
	assert.JSONEq(t, `{"name": "operator", "role": "operator"}`, r.ask(who, cookie, key).value)
	for _, again := range []string{code, `{"code": ""}`} {
		assert.Equal(t, 401, r.ask("POST /api/v1/session "+again, cookie, key).code, "nor does a session renew itself")
	}
	assert.Equal(t, 401, r.ask(who, cookie).code)
	assert.Equal(t, 401, r.ask(who, key).code)
	r.clock.Advance(sessionLife)
	assert.Equal(t, 401, r.ask(who, cookie, key).code)

	assert.Empty(t, start(t, twoTokens).terminal.String())
	assert.Regexp(t, `#login=\w+\n$`, start(t, object{"token": "o", "login_link": true}).terminal.String())
}

func TestAnAuthExtensionOpensSessions(t *testing.T) {
	r := start(t, object{"auth": object{"authenticator": "passwords", "request_params": []string{"Authorization"}}, "operators": []string{"ann"}})
	as := func(name, password string) option { return func(r *http.Request) { r.SetBasicAuth(name, password) } }
	assert.Equal(t, 200, r.ask("GET /").code, "the page that asks for the password")
	assert.Equal(t, 401, r.ask("GET /api/v1/session", as("ann", "guess")).code)
	assert.JSONEq(t, `{"name": "bob", "role": "viewer"}`, r.ask("GET /api/v1/session", as("bob", "secret")).value)
	assert.Equal(t, 200, r.ask("GET /api/v1/session?Authorization=Basic+Ym9iOnNlY3JldA==").code, "bob, in the query")
	cookie, key := r.logIn("", as("ann", "secret"))
	assert.JSONEq(t, `{"name": "ann", "role": "operator"}`, r.ask("GET /api/v1/session", cookie, key).value)
	r.ask("DELETE /api/v1/session", cookie, key)
	assert.Equal(t, 401, r.ask("GET /api/v1/session", cookie, key).code)
}

func TestPages(t *testing.T) {
	r := start(t, twoTokens)
	index := r.ask("GET /")
	assert.Contains(t, index.body, "<script")
	assert.Contains(t, index.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, index.header.Get("Content-Security-Policy"), "unsafe")
	assert.Equal(t, index.body, r.ask("GET /peers/db-1.example.com").body)
	assert.Equal(t, 304, r.ask("GET /rules", header("If-None-Match", index.header.Get("ETag"))).code)
	assert.Equal(t, "gzip", r.ask("GET /app.js", header("Accept-Encoding", "gzip")).header.Get("Content-Encoding"))
	assert.Equal(t, 404, r.ask("GET /gone.js").code)
	assert.Contains(t, r.ask("GET /api/v1/nothing").body, `"status":"not_found"`)
}

func TestAStreamCountsWhatItDropsAndEndsWithItsSession(t *testing.T) {
	r := start(t, twoTokens)
	cookie, key := r.logIn("", bearer("o"))
	response := r.open("GET /api/v1/nodes/local/probes/p/events", cookie, key)
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	next := func() (n news[probeEvent]) {
		data, err := lines.ReadString('\n')
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(data, "data: ")), &n))
		_, _ = lines.Discard(1)
		return n
	}
	assert.Empty(t, next().Items)
	for _, node := range []string{"here", "elsewhere"} {
		logs := plog.NewLogs()
		resource := logs.ResourceLogs().AppendEmpty()
		resource.Resource().Attributes().PutStr(probe.NodeKey, node)
		scope := resource.ScopeLogs().AppendEmpty()
		scope.Scope().SetName("p")
		for range 1000 {
			scope.LogRecords().AppendEmpty().Attributes().PutStr("text", "a\n\ndata: b")
		}
		registry.Arrived(logs)
	}
	r.clock.Advance(streamInterval)
	got := next()
	assert.Len(t, got.Items, streamBatch)
	assert.EqualValues(t, 1000-streamBatch, got.Dropped)

	r.ask("DELETE /api/v1/session", cookie, key)
	r.clock.Advance(keepAlive)
	rest, err := io.ReadAll(lines)
	require.NoError(t, err)
	assert.Empty(t, rest)
}

func TestABusyRuleErasesNoPersonFromTheAuditTrail(t *testing.T) {
	storage := &journal.Memory{}
	r := startOn(t, twoTokens, storage)
	registry.Audit(t.Context(), probe.Request{Caller: "token ops", Probe: "db", Operation: "login"}, probe.Result{Status: probe.OK, Audited: `{"password":"x"}`})
	for range trailLength + 10 {
		r.clock.Advance(time.Microsecond)
		registry.Audit(t.Context(), probe.Request{Caller: "rule busy"}, probe.Result{Status: probe.Limited})
	}
	require.NoError(t, r.Shutdown(t.Context()))

	r = startOn(t, twoTokens, storage)
	oldest := fmt.Sprint("GET /api/v1/audit?offset=", trailLength)
	assert.Regexp(t, `"target":"db.login","detail":".*password.*"total":10001`, r.ask(oldest, bearer("o")).body)
	assert.Regexp(t, `"target":"db.login","status"`, r.ask(oldest, bearer("v")).body)
	assert.Equal(t, "[]", r.ask("GET /api/v1/audit?q=password", bearer("v")).value)
}
