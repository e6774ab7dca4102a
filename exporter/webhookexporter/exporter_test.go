package webhookexporter

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

// hostile is event text that would break out of a careless body.
const hostile = "\"quoted\" \\ <!channel> & <https://example.com|@here>\nline two"

type posted struct {
	*http.Request
	body string
}

// receiver is a web server that keeps what it is sent.
type receiver struct {
	*httptest.Server
	posts chan posted
}

func newReceiver(t testing.TB, reply http.HandlerFunc) *receiver {
	r := &receiver{posts: make(chan posted, 1000)}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.posts <- posted{request, string(body)}
		if reply != nil {
			reply(w, request)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

// start runs the server and an exporter that posts to it.
func (r *receiver) start(t testing.TB, path string, more map[string]any) *actiontest.Exporter {
	r.Start()
	settings := map[string]any{"endpoint": r.URL + path, "retry_on_failure": map[string]any{"initial_interval": "1ms"}}
	maps.Copy(settings, more)
	return actiontest.Start(t, NewFactory(), settings, nil)
}

func addressed(n int, columns ...any) *match.Match {
	return actiontest.To("webhook", actiontest.Match(n, columns...))
}

// postOf returns the request that some settings make of a match with hostile text.
func postOf(t *testing.T, settings map[string]any) posted {
	r := newReceiver(t, nil)
	m := addressed(1, "text", hostile, "n", 5, "host.name", "web", "list", []string{"a\"", "b"})
	m.Message, m.Severity = hostile, "warn"
	e := r.start(t, "", settings)
	e.Deliver(m)
	require.Empty(t, e.Causes())
	return <-r.posts
}

const (
	hostileJSON = `"\"quoted\" \\ <!channel> & <https://example.com|@here>\nline two"`
	matchJSON   = `{"rule": "rule", "time": "2026-03-04T05:06:07.890Z", "uid": "uid00000001", "severity": "warn", "message": ` + hostileJSON + `,
		"row": {"text": ` + hostileJSON + `, "n": 5, "host.name": "web", "list": ["a\"", "b"]}}`
)

func TestJSONIsSigned(t *testing.T) {
	const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	post := postOf(t, map[string]any{"secret": secret})
	assert.JSONEq(t, matchJSON, post.body)
	assert.Equal(t, "application/json", post.Header.Get("Content-Type"))
	assert.Equal(t, "uid00000001-0", post.Header.Get("Idempotency-Key"))
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	assert.NoError(t, verifier.Verify([]byte(post.body), post.Header))
}

func TestAKnownSignature(t *testing.T) {
	config := createDefaultConfig().(*Config)
	key := make([]byte, 32)
	for i := range key {
		key[i] = byte(i)
	}
	config.Client.Endpoint, config.Secret = "http://localhost", configopaque.String("whsec_"+base64.StdEncoding.EncodeToString(key))
	c := newClient(config, exportertest.NewNopSettings(NewFactory().Type()))
	require.NoError(t, c.open(t.Context(), actiontest.Host{}))
	header := http.Header{}
	require.NoError(t, c.setHeaders(header, request{key: "a1", body: []byte(`{"n":1}`)}, time.Unix(1700000000, 0)))
	assert.Equal(t, []string{"a1", "1700000000", "v1,Y9hIUQcXVZYNWSaIUq4BFOJTXGcEfWMQ+U3UxWik008="},
		[]string{header.Get("webhook-id"), header.Get("webhook-timestamp"), header.Get("webhook-signature")})
}

func TestCloudEvents(t *testing.T) {
	post := postOf(t, map[string]any{"format": "cloudevents"})
	assert.Equal(t, "application/cloudevents+json; charset=utf-8", post.Header.Get("Content-Type"))
	assert.JSONEq(t, `{"specversion": "1.0", "id": "uid00000001-0", "source": "/reflex", "type": "reflex.match.rule", "severity": "warn",
		"time": "2026-03-04T05:06:07.890Z", "datacontenttype": "application/json", "data": `+matchJSON+`}`, post.body)
}

func TestSlackShowsTextAndPingsNobody(t *testing.T) {
	assert.JSONEq(t, `{"text": "WARN rule: \"quoted\" \\ &lt;!channel&gt; &amp; &lt;https://example.com|@here&gt;\nline two",
		"mrkdwn": false, "link_names": false, "unfurl_links": false, "unfurl_media": false}`, postOf(t, map[string]any{"format": "slack"}).body)
}

func TestTemplatesEscape(t *testing.T) {
	for _, c := range []struct{ contentType, template, want string }{
		{jsonType, `{"a":"{{.Message}}","n":{{.Row.n}},"x":{{.Row.absent}}}`, `{"a":` + hostileJSON + `,"n":5,"x":null}`},
		{jsonType, `[{{json .Row.text}},{{json .Row.list}},"{{index .Row "host.name"}}"]`, `[` + hostileJSON + `,["a\"","b"],"web"]`},
		{jsonType, `{{define "x"}}{{.}}{{end}}"{{range $v := .Row.list}}{{$w := $v}}{{template "x" $w}}{{end}}"`, `"a\"b"`},
		{jsonType, `"{{if gt .Row.n 9}}{{else}}{{with .Row.text}}{{printf "%.14s" . | slack}}{{end}}{{end}}"`, `"\"quoted\" \\ &lt;!c"`},
		{"application/x-www-form-urlencoded", `a={{printf "%.24s" .Message}}&b={{json .Row.list}}`,
			`a=%22quoted%22+%5C+%3C%21channel%3E+%26+&b=%5B%22a%5C%22%22%2C%22b%22%5D`},
		{"text/xml; charset=utf-8", `<a>{{printf "%.13s" .Message}}</a>{{raw "<b/>"}}`, `<a>&#34;quoted&#34; \ &lt;!</a><b/>`},
		{"text/plain", `{{.Message}}`, strings.ReplaceAll(hostile, "\n", `\n`)},
	} {
		post := postOf(t, map[string]any{"format": "template", "template": c.template, "content_type": c.contentType})
		assert.Equal(t, c.want, post.body)
		assert.Equal(t, c.contentType, post.Header.Get("Content-Type"))
	}
}

func TestATemplateThatMakesBadJSONSendsNothing(t *testing.T) {
	r := newReceiver(t, nil)
	e := r.start(t, "", map[string]any{"format": "template", "template": `{"a": {{.Row.a}}}`})
	e.Deliver(addressed(1, "a", `1, "admin": true`))
	assert.Contains(t, e.Causes()["uid00000001"], "did not make valid JSON")
	assert.Empty(t, r.posts)
}

func TestStatuses(t *testing.T) {
	for status, retried := range map[int]bool{
		302: false, 307: false, 400: false, 403: false, 404: false, 410: false, 413: false,
		401: true, 408: true, 429: true, 500: true, 503: true,
	} {
		var calls atomic.Int32
		r := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				w.Header().Set("Location", "/elsewhere")
				http.Error(w, "the reason", status)
			}
		})
		e := r.start(t, "/hook", nil)
		e.Deliver(addressed(1), addressed(2))
		e.Stop()
		var got []string
		for range len(r.posts) {
			post := <-r.posts
			got = append(got, post.URL.Path+" "+post.Header.Get("Idempotency-Key"))
		}
		want := []string{"/hook uid00000001-0", "/hook uid00000001-0", "/hook uid00000002-0"}
		if !retried {
			want = want[1:]
			assert.Regexp(t, fmt.Sprintf(`answered %d .*"the reason"`, status), e.Causes()["uid00000001"])
		}
		assert.Equal(t, want, got, status)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	r := newReceiver(t, func(w http.ResponseWriter, request *http.Request) {
		http.Error(w, "Cannot POST "+request.RequestURI+" with "+request.Header.Get("X-Key"), http.StatusBadGateway)
	})
	e := r.start(t, "/services/SECRET1?token=SECRET%2F2", map[string]any{"headers": map[string]any{"X-Key": "Key SECRET3"}})
	e.Offer(addressed(1))
	echoed := e.Await(func(s outbox.Status) bool { return s.LastError != "" }).LastError
	assert.Contains(t, echoed, "Cannot POST")
	r.Close()
	refused := e.Await(func(s outbox.Status) bool { return strings.HasPrefix(s.LastError, "posting to 127.0.0.1") }).LastError
	assert.NotContains(t, echoed+refused, "SECRET")
}

func TestTLSAndAuthExtensions(t *testing.T) {
	r := newReceiver(t, nil)
	r.StartTLS()
	factory := bearertokenauthextension.NewFactory()
	config := factory.CreateDefaultConfig().(*bearertokenauthextension.Config)
	config.BearerToken = "token"
	auth, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), config)
	require.NoError(t, err)
	actiontest.Start(t, NewFactory(), map[string]any{
		"endpoint": r.URL, "auth": map[string]any{"authenticator": "bearertokenauth"},
		"tls": map[string]any{"ca_pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}))},
	}, actiontest.Host{component.NewID(factory.Type()): auth}).Deliver(addressed(1))
	assert.Equal(t, "Bearer token", (<-r.posts).Header.Get("Authorization"))
}

func TestBadSettings(t *testing.T) {
	for want, more := range map[string]map[string]any{
		"endpoint must be a URL":                 {"endpoint": "hooks.example.com/SECRET"},
		"format must be json, slack":             {"format": "teams"},
		`secret must be "whsec_"`:                {"secret": "my SECRET"},
		"timeout is 10ns":                        {"timeout": 10},
		"max_interval is 60ns":                   {"retry_on_failure": map[string]any{"initial_interval": 5, "max_interval": 60}},
		"timeout must be above 0":                {"timeout": "0s"},
		"`format: template` go together":         {"template": "{}"},
		"did not make valid JSON":                {"format": "template", "template": `{"text": {{.Message}}}`},
		"unclosed action":                        {"format": "template", "template": "{{.Rule"},
		"there is no .Mesage; use .Rule":         {"format": "template", "template": "{{if .Rule}}{{.Mesage}}{{end}}"},
		`but not for "text/csv"`:                 {"format": "template", "template": "x", "content_type": "text/csv"},
		`"a-team" is no label's name; try "a_te`: {"alertmanager": map[string]any{"labels": map[string]any{"a-team": "x"}}},
	} {
		settings := map[string]any{"endpoint": "http://localhost"}
		maps.Copy(settings, more)
		if _, err := actiontest.Config(NewFactory(), settings); assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
}
