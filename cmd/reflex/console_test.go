package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// askConsole runs a command against a console that has one answer, and returns what it was asked and what was printed.
func askConsole(code int, answer, line, stdin string) (asked, printed string) {
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked = strings.TrimSpace(r.Method + " " + strings.TrimPrefix(r.RequestURI, "/api/v1") + " " + string(body))
		w.WriteHeader(code)
		_, _ = io.WriteString(w, answer)
	}))
	defer console.Close()
	var output strings.Builder
	run(append(strings.Fields(line), "--endpoint", console.URL), strings.NewReader(stdin), &output, &output)
	return asked, output.String()
}

func TestWhatTheCommandsAsk(t *testing.T) {
	for line, want := range map[string]string{
		"rules":                                 "GET /rules",
		"rules put a/b - --processor cep/2":     "PUT /rules/a%2Fb?processor=cep%2F2 select 1",
		"rules pause x":                         "POST /rules/x/pause",
		"rules waiting x --search db --limit 5": "GET /rules/x/waiting?limit=5&q=db",
		"rules export a b":                      "GET /rules.epl?name=a&name=b",
		"peers --state suspected":               "GET /peers?state=suspected",
		"actions audit --search ann":            "GET /audit?q=ann",
		"actions resend webhook/oncall k1":      `POST /actions/webhook%2Foncall/dead-letters/resend {"all":false,"keys":["k1"]}`,
		"actions discard sql --all":             `POST /actions/sql/dead-letters/discard {"all":true,"keys":[]}`,
		"actions discard sql":                   "",
		"rules pause":                           "",
		"rules delete two words":                "",
		"probes reconfigure host_probe a=1=2":   `PATCH /nodes/local/probes/host_probe {"a":"1=2"}`,
	} {
		asked, _ := askConsole(http.StatusOK, `{"status": "ok"}`, line, "select 1")
		assert.Equal(t, want, asked, line)
	}
}

func TestAnswersCannotSteerTheTerminal(t *testing.T) {
	const value = `[{"source": "db\u001b[2J` + "\x7f\u009b\u202e" + `", "state": "alive", "phi": 0.12345, "last_beat": "2026-01-02T03:04:05.678Z"}]`
	_, printed := askConsole(http.StatusOK, `{"status": "ok", "value": `+value+`}`, "peers", "")
	assert.Regexp(t, `^SOURCE +STATE +LEVEL +PHI +LAST_BEAT +PERIOD_SECONDS\ndb\\x1b\[2J\\x7f\\u009b\\u202e +alive +0.12 +2026-01-02T03:04:05Z +\n$`, printed)

	_, printed = askConsole(http.StatusOK, `{"status": "ok", "value": `+value+`}`, "peers -o json", "")
	require.True(t, json.Valid([]byte(printed)))
	assert.JSONEq(t, value, printed)
	assert.Regexp(t, `^[ -~]+\n$`, printed)
}

func TestAPartOfAListSaysSo(t *testing.T) {
	_, printed := askConsole(http.StatusOK, `{"status": "ok", "value": [{"key": "k"}], "total": 700}`, "actions dead sql", "")
	assert.Contains(t, printed, "That is 1 of 700")
	_, printed = askConsole(http.StatusOK, `{"status": "ok", "value": {"rows": [{}], "total": 700}}`, "rules try x -", "")
	assert.Contains(t, printed, "the last 1 of 700")
	_, printed = askConsole(http.StatusOK, `{"status": "ok", "value": {"items": [], "more": true}}`, "rules waiting x", "")
	assert.Contains(t, printed, "There may be more")
	_, printed = askConsole(http.StatusOK, "<html>", "rules", "")
	assert.Contains(t, printed, "does not answer as a console does")
}

func TestWhyEndsWithTheWaitThatRanOut(t *testing.T) {
	const value = `{"events": [{"type": "Start"}], "wait": {"until": "2026-01-02T03:04:05.678Z", "text": "no Finish came"}}`
	_, printed := askConsole(http.StatusOK, `{"status": "ok", "value": `+value+`}`, "rules why 1f", "")
	assert.Regexp(t, `Start.*\nUntil 2026-01-02T03:04:05Z: no Finish came\n$`, printed)
}
