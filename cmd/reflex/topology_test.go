package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// askTopology runs a command against a console that gives one value, and returns the body that it sent.
func askTopology(value, stdin string, args ...string) (status int, output, sent string) {
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = string(body)
		_, _ = io.WriteString(w, `{"status": "ok", "value": `+value+`}`)
	}))
	var text strings.Builder
	status = run(append([]string{"topology", "--endpoint", console.URL}, args...), strings.NewReader(stdin), &text, &text)
	console.Close()
	return status, text.String(), sent
}

func TestTopologyDiffPassesOnlyOnAgreement(t *testing.T) {
	const drift = `{"status": "drift", "differences": [{"name": "a\u001b[2J"}]}`
	for reports, want := range map[string]int{
		`[{"status": "in_sync"}]`:                   0,
		`[{"status": "in_sync"}, ` + drift + `]`:    2,
		`[{"status": "no_record"}]`:                 1,
		`[` + drift + `, {"status": "unreadable"}]`: 1,
	} {
		for _, format := range []string{"table", "json"} {
			status, output, _ := askTopology(reports, "", "diff", "-o", format)
			assert.Equal(t, want, status, "%s as %s", reports, format)
			assert.NotContains(t, output, "\x1b")
		}
	}
}

func TestTopologySendsJustWhatWasGiven(t *testing.T) {
	_, _, sent := askTopology("{}", "", "request", "change", "queue", "a/b", "--auto-delete", "-m", "why", "-c", "prod")
	assert.JSONEq(t, `{"action": "change", "kind": "queue", "name": "a/b", "auto_delete": "true", "reason": "why", "cluster": "prod"}`, sent)
	_, _, sent = askTopology("{}", "", "restore", "d1", "--confirm", "a,b", "--confirm", "c")
	assert.JSONEq(t, `{"only": ["d1"], "confirm": ["a,b", "c"]}`, sent)
	_, _, sent = askTopology("{}", `{"users": [{"password_hash": "HASH"}], "queues": [{"name": "mail"}]}`, "import", "-", "--vhost", "/")
	assert.Contains(t, sent, "mail")
	assert.NotContains(t, sent, "HASH")
}
