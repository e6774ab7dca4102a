//go:build integration && unix

// Package topology tests RabbitMQ's governance as people use it: the real programs, the shipped config, a real
// broker and a real browser.
package topology

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/console/browser"
	"github.com/otelcol-reflex/reflex/test/programs"
	"github.com/otelcol-reflex/reflex/test/servers"
)

type values = map[string]any

const hostile = `<img src=x onerror="throw 1">`

type world struct {
	t                  *testing.T
	root, dir, console string
	broker             *servers.RabbitMQServer
	collector          *servers.Server
}

func TestIntegrationGovernance(t *testing.T) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	programs.Build(t, root)
	w := &world{t: t, root: root, dir: t.TempDir(), console: servers.FreeAddress(t), broker: servers.RabbitMQ(t, servers.RabbitMQ4)}
	w.fillBroker()
	w.startCollector()

	assert.Contains(t, w.reflex("ci", 1, "diff"), "prod: there is no record yet")
	developer, reviewer := w.logIn("developer"), w.logIn("reviewer")
	developer.See("This cluster has no record yet")
	developer.Look("rabbitmq-empty")
	developer.Click("Adopt the broker")
	developer.See("as recorded")

	w.requestInTheBrowser(developer, reviewer)
	developer.Open("about:blank") // or it would report the collector's crash
	w.repairInTheBrowser(reviewer)
	w.useTheCommandLine()

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		matches, _ := os.ReadFile(filepath.Join(w.dir, "state/matches.jsonl")) // it may not be there yet
		for _, message := range []string{"Request 1 waits for approval", "firing: missing queue invoices on prod", "resolved: missing queue invoices on prod"} {
			assert.Contains(t, string(matches), message)
		}
	}, time.Minute, 100*time.Millisecond)
}

// fillBroker loads GOV.UK's topology if that is at hand, since it makes better screenshots.
func (w *world) fillBroker() {
	definitions := values{"vhosts": []values{{"name": "publishing"}}, "exchanges": []values{{"name": "published_documents", "vhost": "publishing", "type": "topic", "durable": true}}}
	if file, err := os.ReadFile(filepath.Join(w.root, "../shared/data/rabbitmq/govuk.definitions.json")); err == nil {
		definitions = values{}
		require.NoError(w.t, json.Unmarshal(file, &definitions))
		delete(definitions, "policies") // they mirror queues, which RabbitMQ 4 refuses
	}
	w.broker.API(w.t, http.MethodPost, "definitions", definitions)
	for user, tags := range map[string]string{"reflex": "administrator", "publishing_api": ""} {
		w.broker.API(w.t, http.MethodPut, "users/"+user, values{"password": "secret", "tags": tags})
		w.broker.API(w.t, http.MethodPut, "permissions/publishing/"+user, values{"configure": ".*", "write": ".*", "read": ".*"})
	}
}

func (w *world) startCollector() {
	require.NoError(w.t, os.Symlink(filepath.Join(w.root, "examples"), filepath.Join(w.dir, "examples")))
	w.collector = servers.Run(w.t, func() *exec.Cmd {
		command := exec.Command(filepath.Join(w.root, "bin/otelcol-reflex"), "--config", "examples/rabbitmq/config.yaml",
			"--set", "extensions::console::endpoint="+w.console, "--set", "service::telemetry::metrics::level=none",
			"--set", "receivers::rabbitmq_topology::clusters::prod::endpoint="+w.broker.ManagementURL, "--set", "receivers::rabbitmq_topology::interval=1s")
		command.Dir = w.dir
		command.Env = append(os.Environ(), "RABBITMQ_PASSWORD=secret", "DEVELOPER_TOKEN=developer-token", "REVIEWER_TOKEN=reviewer-token", "CI_TOKEN=ci-token")
		return command
	}, func() error { return w.command("ci", "status").Run() }, syscall.SIGTERM)
}

func (w *world) command(who string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(w.root, "bin/reflex"), append([]string{"topology"}, arguments...)...)
	command.Dir, command.Env = w.dir, append(os.Environ(), "REFLEX_CONSOLE="+w.console, "REFLEX_TOKEN="+who+"-token")
	return command
}

// reflex runs `reflex topology`, which must exit with the status, and returns all that it printed.
func (w *world) reflex(who string, status int, arguments ...string) string {
	w.t.Helper()
	command := w.command(who, arguments...)
	output, _ := command.CombinedOutput()
	require.Equal(w.t, status, command.ProcessState.ExitCode(), "%s", output)
	return string(output)
}

func (w *world) logIn(who string) *browser.Browser {
	b := browser.New(w.t)
	b.Open("http://" + w.console + "/")
	b.Fill("Token", who+"-token")
	b.Click("Log in")
	b.Click("RabbitMQ")
	return b
}

func (w *world) live() string {
	return string(w.broker.API(w.t, http.MethodGet, "definitions/publishing", nil))
}

func (w *world) requestInTheBrowser(developer, reviewer *browser.Browser) {
	developer.Click("New request")
	developer.Fill("Name", "invoices")
	developer.Fill("Type", "quorum")
	developer.Fill("Arguments", `{"x-max-length": 9007199254740993}`)
	developer.Fill("Reason", "Billing needs it "+hostile)
	developer.Look("rabbitmq-new-request")
	developer.Click("File the request")
	developer.Click("Review #1")
	developer.See("You filed this request, so someone else must approve or reject it")
	developer.Click("Cancel")
	assert.NotContains(w.t, w.live(), "invoices")

	reviewer.Click("Review #1")
	reviewer.See("Billing needs it "+hostile, "On the broker", `quorum, durable, {"x-max-length":9007199254740993}`)
	reviewer.Look("rabbitmq-review")
	reviewer.Click("Approve and apply")
	reviewer.See("Request #1 is applied")
	assert.Contains(w.t, w.live(), `{"name":"invoices","durable":true,"auto_delete":false,"arguments":{"x-max-length":9007199254740993,"x-queue-type":"quorum"}}`)

	developer.Click("New request")
	developer.Click("binding")
	developer.Fill("Source exchange", "published_documents")
	developer.Fill("Destination", "invoices")
	developer.Fill("Routing key", "invoice.#")
	developer.Fill("Reason", "So that it gets some")
	developer.Click("File the request")
	reviewer.Click("Review #2")
	reviewer.Click("Approve and apply")
	reviewer.See("Request #2 is applied")
	assert.Contains(w.t, w.live(), `"destination":"invoices","destination_type":"queue","routing_key":"invoice.#"`)

	w.reflex("developer", 0, "request", "delete", "exchange", "published_documents", "-m", "It looks unused")
	reviewer.See("Review #3")
	reviewer.Look("rabbitmq-requests")
	reviewer.Click("Review #3")
	reviewer.Click("Reject")
	reviewer.Fill("Comment", "Everything is published there")
	reviewer.Click("Reject the request")
	reviewer.See("Request #3 is rejected")
}

func (w *world) repairInTheBrowser(b *browser.Browser) {
	w.broker.API(w.t, http.MethodDelete, "queues/publishing/invoices", nil)
	w.broker.API(w.t, http.MethodPut, "queues/publishing/debug", values{"durable": true})
	w.broker.API(w.t, http.MethodPost, "bindings/publishing/e/published_documents/q/debug", values{"routing_key": hostile})
	assert.Regexp(w.t, `prod: 4 differences\n(?s:.*) missing +queue +publishing +invoices`, w.reflex("ci", 2, "diff"))
	assert.Contains(w.t, w.reflex("ci", 0, "plan"), "--confirm 'debug'")
	assert.Contains(w.t, w.reflex("ci", 1, "restore", "-m", "a viewer may not"), "takes an operator")

	b.Click("Routing")
	b.See("missing: invoice.#", "unexpected: "+hostile)
	b.Look("rabbitmq-routing")
	b.Click("Differences")
	b.See("published_documents -> queue invoices [invoice.#]", "drifted", "publishing_api")
	b.Look("rabbitmq-differences")
	b.Click("Repair all")
	b.Fill("Names to confirm", "invoices")
	b.Fill("Reason", "Left over from an incident")
	b.Look("rabbitmq-repair")
	b.Click("Take these steps")
	b.See(`this would delete ["debug"]`)
	b.Fill("Names to confirm", "debug")
	b.Click("Take these steps")
	b.See("No differences")
	assert.NotContains(w.t, w.live(), "debug")
	assert.Contains(w.t, w.live(), "invoice.#")
	b.Click("Audit trail")
	b.See("Left over from an incident")
	b.Look("rabbitmq-audit")
	b.Open("about:blank")
}

func (w *world) useTheCommandLine() {
	t := w.t
	assert.Contains(t, w.reflex("developer", 0, "request", "change", "queue", "invoices", "--arguments", `{"x-max-length": 10}`, "-m", "Smaller"), "Request 4 on prod is pending")
	assert.Contains(t, w.reflex("developer", 1, "approve", "4", "--confirm", "invoices"), "someone else must decide")
	assert.Contains(t, w.reflex("reviewer", 0, "review", "4"), "--confirm 'invoices'")

	// It is approved while the broker is down, and the collector is killed before the broker is back.
	w.broker.Stop()
	assert.Contains(t, w.reflex("ci", 1, "diff"), "cannot be read")
	assert.Contains(t, w.reflex("reviewer", 0, "approve", "4", "--confirm", "invoices"), "will be tried again")
	w.collector.Kill()
	w.broker.Start()
	w.collector.Start()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		output, _ := w.command("ci", "requests", "--state", "applied").Output()
		assert.Contains(t, string(output), "Smaller")
	}, time.Minute, 200*time.Millisecond)
	assert.Contains(t, w.live(), `"x-max-length":10,`)
	assert.Contains(t, w.reflex("ci", 0, "diff", "prod", "--output", "json"), `"status":"in_sync"`)

	file := filepath.Join(w.dir, "definitions.json")
	require.NoError(t, os.WriteFile(file, []byte(w.reflex("ci", 0, "export")), 0o600))
	assert.Contains(t, w.reflex("developer", 0, "import", file, "--prune"), "There was nothing to do")

	// A client other than the tool sends a file whole.
	const whole = `definitions={"users": [{"password_hash": "HASH"}], "queues": [{"name": "q", "vhost": "new"}]}`
	call := w.command("developer")
	call.Args = []string{"reflex", "probes", "call", "rabbitmq_topology.import", whole}
	require.NoError(t, call.Run())
	assert.Contains(t, w.collector.Log(), "[REDACTED]")
	assert.NotContains(t, w.collector.Log(), "HASH")
	assert.Regexp(t, `token reviewer +reject #3 .* Everything is published there`, w.reflex("ci", 0, "audit"))
}
