//go:build unix

package console

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"

	"github.com/otelcol-reflex/reflex/exporter/operationexporter"
	"github.com/otelcol-reflex/reflex/exporter/sqlexporter"
	"github.com/otelcol-reflex/reflex/exporter/webhookexporter"
	consoleextension "github.com/otelcol-reflex/reflex/extension/console"
	"github.com/otelcol-reflex/reflex/extension/probeplatform"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/processor/cepprocessor"
	"github.com/otelcol-reflex/reflex/test/servers"
)

// tank is a probe that reports the level that it is told to.
type tank struct {
	Level probe.Event[reading] `event:"tank.level" doc:"How full it is"`
}

type reading struct {
	Name  string  `json:"name" required:"true" doc:"Which one"`
	Level float64 `json:"level"`
}

type fill struct {
	probe.Changes
	reading
}

func (t *tank) Fill(_ context.Context, p fill) (any, error) { t.Level.Emit(p.reading); return nil, nil }

func (*tank) Drain(_ context.Context, p fill) (string, error) { return p.Name, nil }

func (*tank) Look(context.Context, struct{ probe.Reads }) (string, error) { return "wet", nil }

var tanks = probe.NewFactory(component.MustNewType("tank"), component.StabilityLevelAlpha,
	func() *probe.Settings { return &probe.Settings{} }, func(*probe.Settings) (*tank, error) { return &tank{}, nil })

func factories() (f otelcol.Factories, _ error) {
	f.Extensions, _ = otelcol.MakeFactoryMap(filestorage.NewFactory(), probeplatform.NewFactory(), consoleextension.NewFactory())
	f.Receivers, _ = otelcol.MakeFactoryMap(tanks)
	f.Processors, _ = otelcol.MakeFactoryMap(cepprocessor.NewFactory())
	f.Exporters, _ = otelcol.MakeFactoryMap(sqlexporter.NewFactory(), operationexporter.NewFactory(), webhookexporter.NewFactory())
	f.Telemetry = otelconftelemetry.NewFactory()
	return f, nil
}

const apiConfig = `
extensions:
  file_storage: {directory: %[1]s}
  probe_platform: {node: here, allow: [tank.*]}
  console: {endpoint: %[2]q, tokens: [{name: ann, token: a, role: operator}, {name: wall, token: v}]}
receivers: {tank: }
processors: {cep: {rules: [%[1]s/file.epl], min_delay: 0s}}
exporters:
  operation:
  sql: {dsn: %[1]s/reflex.db, statements: {note: "SELECT :name, :why"}}
  webhook/oncall: {endpoint: %[3]s/hunter2hunter2}
service:
  extensions: [file_storage, probe_platform, console]
  pipelines: {logs: {receivers: [tank], processors: [cep], exporters: [operation, sql, webhook/oncall]}}
  telemetry: {logs: {level: fatal}, metrics: {level: none}}
`

// collector runs in this process. Each answer of its console is checked against the API's description.
type collector struct {
	client
	config string
	stop   func()
	hooked atomic.Int32 // the posts that the webhook has taken; while this is negative, it refuses them
}

func newCollector(t *testing.T) *collector {
	c, directory := &collector{client: client{t: t, address: servers.FreeAddress(t), token: "a"}}, t.TempDir()
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.hooked.Load() < 0 {
			http.Error(w, "no channel "+r.URL.Path, http.StatusBadRequest)
		} else {
			c.hooked.Add(1)
		}
	}))
	t.Cleanup(webhook.Close)
	const rules = "insert into heartbeat select name as source from tank.level;\n@Name('stored') @Action(to='sql') @Message('{name} is at {level}') select name, level from tank.level;"
	require.NoError(t, os.WriteFile(filepath.Join(directory, "file.epl"), []byte(rules), 0o600))
	c.config = fmt.Sprintf(apiConfig, directory, c.address, webhook.URL)
	c.start()
	t.Cleanup(func() { c.stop() })
	c.check = conformance(t, c.expect(200, "GET /openapi.json"))
	return c
}

func (c *collector) start() {
	running, err := otelcol.NewCollector(otelcol.CollectorSettings{
		Factories: factories, DisableGracefulShutdown: true, SkipSettingGRPCLogger: true,
		ConfigProviderSettings: otelcol.ConfigProviderSettings{ResolverSettings: confmap.ResolverSettings{
			URIs: []string{"yaml:" + c.config}, ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory()}, DefaultScheme: "yaml",
		}},
	})
	require.NoError(c.t, err)
	ended := make(chan error, 1)
	go func() { ended <- running.Run(context.Background()) }()
	c.stop = func() {
		running.Shutdown()
		require.NoError(c.t, <-ended)
		http.DefaultClient.CloseIdleConnections()
	}
	for running.GetState() != otelcol.StateRunning {
		select {
		case err := <-ended:
			require.FailNow(c.t, "the collector did not start", "%v", err)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func conformance(t *testing.T, description string) func(*http.Request, int, []byte) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(description))
	require.NoError(t, err)
	compiler, routes := jsonschema.NewCompiler(), http.NewServeMux()
	require.NoError(t, compiler.AddResource("urn:api", document))
	for path := range gjson.Get(description, "paths").ForEach {
		routes.Handle("/api/v1"+path.Str, http.NotFoundHandler())
	}
	return func(request *http.Request, code int, body []byte) {
		if filepath.Ext(request.URL.Path) == ".csv" || filepath.Ext(request.URL.Path) == ".epl" {
			return
		}
		_, path := routes.Handler(request)
		place := "components/responses/Failure"
		if code == http.StatusOK {
			place = "paths/" + url.PathEscape(strings.ReplaceAll(strings.TrimPrefix(path, "/api/v1"), "/", "~1")) + "/" + strings.ToLower(request.Method) + "/responses/200"
		}
		schema, err := compiler.Compile("urn:api#/" + place + "/content/application~1json/schema")
		require.NoError(t, err)
		answer, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
		require.NoError(t, err)
		require.NoError(t, schema.Validate(answer), "%s %s", request.URL, body)
	}
}

func (c *collector) viewer() client { return client{c.t, c.address, "v", c.check} }

func (c *collector) fill(name string, level float64) {
	c.value(fmt.Sprintf(`POST /nodes/local/probes/tank/operations/fill {"name": %q, "level": %v}`, name, level))
}

// await asks until a part of the value is as wanted, and returns the value.
func (c *collector) await(path, part, want string) (value gjson.Result) {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if value = c.value("GET " + path); value.Get(part).String() == want || time.Now().After(deadline) {
			require.Equal(c.t, want, value.Get(part).String(), "%s", value)
			return value
		}
	}
}

// listen returns a function that reads a stream until it has an item.
func (c *collector) listen(path string) func() gjson.Result {
	response, err := c.open("GET " + path)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { response.Body.Close() })
	require.Equal(c.t, "text/event-stream", response.Header.Get("Content-Type"))
	lines := bufio.NewScanner(response.Body)
	return func() (item gjson.Result) {
		for !item.Exists() && lines.Scan() {
			item = gjson.Get(strings.TrimPrefix(lines.Text(), "data: "), "items.0")
		}
		return item
	}
}

const overflow = "@Alert @Action(to='operation', call='tank.drain')\nselect name, max(level) as level from tank.level#time(1 hour) group by name having max(level) > 90"

func TestARuleIsWrittenBoundToAnOperationAndExplained(t *testing.T) {
	c := newCollector(t)
	refused := gjson.Get(c.expect(400, "PUT /rules/overflow select name,\n  lever from tank.level"), "diagnostics.0")
	assert.Equal(t, "[2,3,5]", refused.Get("[line,column,length]").Raw)
	verdict := c.viewer().value("POST /rules/overflow/check @Action(to='operation', call='tank.drain') select level from tank.level")
	assert.Equal(t, `[false,"overflow","level"]`, verdict.Get("[valid,rules.0.name,rules.0.columns.0.name]").Raw)
	assert.Contains(t, verdict.Get("diagnostics.0.message").Str, "name is missing")
	targets := c.value("GET /targets?column=name")
	assert.Equal(t, `["name"]`, targets.Get(`#(arguments.call=="tank.drain").parameters.#(filled==true)#.name`).Raw)
	assert.Equal(t, `["name","why"]`, targets.Get(`#(arguments.statement=="note").parameters.#.name`).Raw)
	assert.Equal(t, "(15 min)", c.value("GET /language").Get(`#(name=="tumble").usage`).Str)

	events := c.listen("/nodes/local/probes/tank/events")
	c.fill("old", 99)
	assert.Equal(t, `["tank.level","old"]`, events().Get("[type,properties.name]").Raw)
	c.await("/matches", "#", "1")
	assert.Equal(t, `["overflow","old"]`, c.value("POST /rules/overflow/try "+overflow).Get("[rows.0.rule,rows.0.row.name]").Raw)

	rule := c.value("PUT /rules/overflow?if_version=0 \uFEFF" + overflow)
	assert.Equal(t, overflow, rule.Get("text").Str)
	assert.Regexp(t, `^plan .*tank.level`, rule.Get("plan").Str)
	matches := c.listen("/matches/live?rule=overflow")
	c.fill("t1", 95)
	why := "GET /matches/" + matches().Get("uid").Str + "/evidence"
	assert.Equal(t, `[95,"t1"]`, c.value(why).Get("[events.0.properties.level,events.0.record.attributes.name]").Raw)
	assert.False(t, c.viewer().value(why).Get("events.0.record").Exists())
	c.expect(404, "GET /matches/0/evidence")
	assert.Equal(t, "firing", c.value("GET /rules/overflow/waiting").Get("items.0.kind").Str)
	c.await("/rules/overflow", "[events,matches,firing]", "[1,1,1]")
	c.await("/audit?q=rule+overflow", "0.[target,node,status]", `["tank.drain","here","ok"]`)
	c.expect(400, "GET /peers?state=suspect")
	c.await("/peers/t1", "levels.#.name", `["low","moderate","high"]`)
	assert.Equal(t, `["t1"]`, c.value("GET /peers?offset=1&state=alive").Get("#.source").Raw)

	c.stop()
	c.start()
	assert.Equal(t, `[3,"t1",[]]`, c.value("GET /overview").Get("[counts.rules,alerts.0.row.name,problems]").Raw)
	assert.Equal(t, "paused", c.value("POST /rules/overflow/pause").Get("status").Str)
	c.await("/alerts", "#", "0")
	assert.Equal(t, "// overflow: version 1, paused\n@Name('overflow') "+overflow+";\n\n", c.expect(200, "GET /rules.epl"))
	c.expect(409, "PUT /rules/overflow?if_version=0 select * from Log")
	c.expect(409, "PUT /rules/stored select * from Log")
	c.value("DELETE /rules/overflow")
	assert.Equal(t, `[[2,"token ann",true],[1,"token ann"]]`, c.value("GET /rules/overflow/versions").Get("#.[version,by,deleted]").Raw)
	assert.Equal(t, `["file-step-1","stored"]`, c.value("GET /rules").Get("#.name").Raw)
	assert.Equal(t, `[["rule.delete","ok"],["rule.put","conflict"],["rule.put","conflict"],["rule.pause","ok"],["rule.put","ok"],["rule.put","invalid"]]`,
		c.value("GET /audit?action=rule.").Get("#.[action,status]").Raw)
}

func TestATextWhoseRuleHasAnotherNameShowsItsPause(t *testing.T) {
	c := newCollector(t)
	c.value("PUT /rules/text @Name('own') select name from tank.level")
	assert.Equal(t, "paused", c.value("POST /rules/text/pause").Get("status").Str)
	assert.Equal(t, "running", c.value("POST /rules/text/resume").Get("status").Str)
}

func TestAViewerIsNotShownATextThatWasRefused(t *testing.T) {
	c := newCollector(t)
	c.expect(400, "PUT /rules/oops password: hunter2")
	assert.Contains(t, c.value("GET /audit").Raw, "hunter2")
	assert.NotContains(t, c.viewer().value("GET /audit").Raw, "hunter2")
}

func TestSchemas(t *testing.T) {
	c := newCollector(t)
	assert.Equal(t, `["builtin","How full it is","Which one"]`, c.value("GET /schemas?q=TANK").Get("0.[origin,doc,properties.0.doc]").Raw)
	assert.Equal(t, "console", c.value("PUT /schemas/app.login create schema app.login(user string)").Get("origin").Str)
	c.value("PUT /rules/logins select user from app.login")
	assert.Contains(t, c.expect(409, "DELETE /schemas/app.login"), "logins")
	assert.Equal(t, "console:rules/logins.epl", c.value("POST /schemas/app.login/check create schema app.login(id string)").Get("diagnostics.0.file").Str)
	assert.Regexp(t, `(?s)create schema.*;.*select user`, c.expect(200, "GET /rules.epl"))
	c.value("DELETE /rules/logins")
	c.value("DELETE /schemas/app.login")
	c.expect(404, "GET /schemas/app.login")
}

func TestHistory(t *testing.T) {
	c := newCollector(t)
	assert.Equal(t, "[]", c.value("GET /history/chart").Get("series").Raw)
	c.value("PUT /rules/levels @Action(to='sql', table='levels') select name, level from tank.level")
	for i, name := range []string{"a", "=cmd()", "a"} {
		c.fill(name, float64(i+1))
	}
	c.await("/history?rule=levels", "rows.#", "3")
	assert.Equal(t, `["","levels"]`, c.value("GET /history/datasets").Get("#.table").Raw)
	page := c.value("GET /history?limit=2&from=1h")
	assert.Equal(t, 1.0, c.value("GET /history?after="+page.Get("next").Str).Get("rows.0.row.level").Num)
	assert.Equal(t, "[3]", c.value("GET /history?rule=stored&where=level>1&where=name%3Da").Get("rows.#.row.level").Raw)
	chart := c.value("GET /history/chart?table=levels&column=level&function=sum&group_by=name&points=1&from=7d")
	assert.Equal(t, `[3,"a",4]`, chart.Get("[total,series.0.name,series.0.values.#(>0)]").Raw)
	assert.Contains(t, c.viewer().expect(200, "GET /history.csv?q=CMD"), ",'=cmd() is at 2.0,")
	c.expect(404, "GET /history?table=sqlite_master")
	for _, wrong := range []string{"from=yesterday", "where=level", "limit=-1", "q=a;b", "q=50%", "rul=stored", "after=x", "table=levels&where=other%3D1"} {
		c.expect(400, "GET /history?"+wrong)
	}

	c.value("PUT /rules/high @Action(to='sql', table='levels') @Action(to='sql') @Severity('warn') select name, level from tank.level(level > 5)")
	c.fill("b", 9)
	c.await("/history?severity=WARN", "rows.#", "1")
	c.await("/history?table=levels", "rows.#", "5")
	assert.Contains(t, c.expect(400, "GET /history?rule=levels"), "do not say which")
	c.expect(404, "GET /history?table=levels&rule=stored")
}

// relay is a cluster in which the collector is one member, and the other has nothing to say.
type relay struct{ registry.Cluster }

func (relay) Ask(ctx context.Context, _, service string, question any) (map[string]json.RawMessage, error) {
	asked, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	answer, err := json.Marshal(registry.ClusterService(service)(ctx, asked))
	return map[string]json.RawMessage{"leader": answer, "other": []byte("null")}, err
}

func TestDeadLettersAreResent(t *testing.T) {
	t.Run("alone", func(t *testing.T) { resendDeadLetters(t, newCollector(t)) })
	t.Run("through another member", func(t *testing.T) {
		c := newCollector(t)
		defer registry.PublishCluster(component.MustNewID("cep"), relay{})()
		resendDeadLetters(t, c)
	})
}

func resendDeadLetters(t *testing.T, c *collector) {
	c.hooked.Store(-1)
	c.value("PUT /rules/page @Action(to='webhook/oncall') select name from tank.level")
	c.fill("a", 1)
	c.fill("b", 1)
	c.await("/overview", "stuck.0.dead_letters", "2")
	const letters = "/actions/webhook%2Foncall/dead-letters"
	dead := c.viewer().value("GET " + letters)
	assert.Equal(t, `["b","a"]`, dead.Get("#.match.row.name").Raw)
	assert.Equal(t, `["a"]`, c.value("GET "+letters+"?q=channel&offset=1").Get("#.match.row.name").Raw)
	assert.NotContains(t, dead.Raw+c.viewer().value("GET /actions").Raw, "hunter2")

	c.hooked.Store(0)
	c.expect(400, "POST "+letters+"/discard {}")
	assert.Equal(t, `{"count":1}`, c.value("POST "+letters+`/resend {"keys": [`+dead.Get("0.key").Raw+"]}").Raw)
	assert.Equal(t, `{"count":1}`, c.value("POST "+letters+`/discard {"all": true}`).Raw)
	c.await("/actions", `#(exporter=="webhook/oncall").[sent,dead_letters]`, "[1,0]")
	assert.EqualValues(t, 1, c.hooked.Load())
	assert.Equal(t, `["dead_letters.discard","dead_letters.resend"]`, c.value("GET /audit?action=dead").Get("#.action").Raw)
}

func TestWhatAViewerCanDoWithNodes(t *testing.T) {
	viewer := newCollector(t).viewer()
	assert.Equal(t, `["here"]`, viewer.value("GET /nodes?limit=10").Get("#.name").Raw)
	assert.Equal(t, `[["tank.*"],false]`, viewer.value("GET /nodes/here").Get("[allow,can_load]").Raw)
	assert.Contains(t, viewer.value("GET /nodes/here/probes").Get("#.id").Raw, "tank")
	assert.Equal(t, "wet", viewer.value("POST /nodes/here/probes/tank/operations/look").Str)
	viewer.expect(403, `POST /nodes/here/probes/tank/operations/drain {"name": "a"}`)
	viewer.expect(403, `POST /nodes/here/probes/probe_platform/operations/set {"probe": "tank", "attribute": "subscribe", "value": "[]"}`)
	viewer.expect(403, "GET /nodes/here/probes/probe_platform/attributes/audit")
	viewer.expect(403, `POST /nodes/here/probes/probe_platform/operations/get {"probe": "probe_platform", "attribute": "audit"}`)
	viewer.expect(403, "GET /nodes/here/probes/probe_platform/events")
	viewer.expect(404, "GET /nodes/here/probes/some.app/events")
	viewer.expect(404, "GET /cluster")
}
