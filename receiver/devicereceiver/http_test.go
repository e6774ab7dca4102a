package devicereceiver

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/otelcol-reflex/reflex/probe/probetest"
)

// post sends a body to the first front end. The headers come in pairs.
func (r *running) post(path, body string, headers ...string) (status int, answer receipt) {
	request, err := http.NewRequest(http.MethodPost, "http://"+r.frontEnd(0).Address+path, strings.NewReader(body))
	require.NoError(r.t, err)
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	_ = json.NewDecoder(response.Body).Decode(&answer) // the server's own refusals are plain text
	return response.StatusCode, answer
}

func (r *running) status(path, body string, headers ...string) int {
	status, _ := r.post(path, body, headers...)
	return status
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text) // memory does not fail
	_ = writer.Close()
	return packed.String()
}

func TestAnUploadIsAnsweredOnceThePipelineHasIt(t *testing.T) {
	r := start(t, `listen: [{http: "127.0.0.1:0", max_upload_size: 1000, decoder: {type: csv, properties: {kwh: double}}}]`)
	status, answer := r.post("/?device=meter-7", "kwh\n1.5\nlots\n2\n")
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, receipt{Events: 2, Errors: 1, Error: `kwh: "lots" is not of type double`}, answer)
	events := r.Drain()
	require.Len(t, events, 3)
	assert.Subset(t, events[2], probetest.Event{"device.id": "meter-7", "kwh": 2.0})

	assert.Equal(t, http.StatusBadRequest, r.status("/", "1\n2\n"))
	assert.Equal(t, http.StatusForbidden, r.status("/", "kwh\n1", "Sec-Fetch-Site", "cross-site"))
	assert.Equal(t, http.StatusOK, r.status("/", gzipped("kwh\n1"), "Content-Encoding", "gzip"))
	large := "kwh" + strings.Repeat("\n1", 1000)
	assert.Equal(t, http.StatusRequestEntityTooLarge, r.status("/", large))
	assert.Equal(t, http.StatusRequestEntityTooLarge, r.status("/", gzipped(large), "Content-Encoding", "gzip"))

	r.refusal.Store(new(consumererror.NewPermanent(errors.New("never"))))
	assert.Equal(t, http.StatusInternalServerError, r.status("/", "kwh\n1"))
}

func TestAnUploadThatIsSentAgainKeepsItsIds(t *testing.T) {
	r := start(t, `listen: [{http: "127.0.0.1:0", decoder: nmea}]`)
	uids := func(path, key string) (all []any) {
		r.post(path, heading+depth, "Idempotency-Key", key)
		for _, event := range r.Drain() {
			all = append(all, event["log.record.uid"])
		}
		return all
	}
	first := uids("/", "a")
	assert.NotEqual(t, first[0], first[1])
	assert.Equal(t, first, uids("/", "a"))
	assert.NotEqual(t, first, uids("/", "b"))
	assert.NotEqual(t, first, uids("/?device=other", "a"))
	long := strings.Repeat("k", 300)
	assert.NotEqual(t, uids("/", long+"1"), uids("/", long+"2"))
	r.post("/", depth, "Idempotency-Key", "a")
	assert.NotContains(t, first, r.Next("nmea.dpt")["log.record.uid"], "another upload under a key that was used before")
	assert.Equal(t, http.StatusBadRequest, r.status("/?device="+long, depth))
}

type hostWith map[component.ID]component.Component

func (h hostWith) GetExtensions() map[component.ID]component.Component { return h }

func TestUploadsCanNeedAToken(t *testing.T) {
	factory := bearertokenauthextension.NewFactory()
	config := factory.CreateDefaultConfig().(*bearertokenauthextension.Config)
	config.BearerToken = "secret"
	checker, err := factory.Create(context.Background(), extensiontest.NewNopSettings(factory.Type()), config)
	require.NoError(t, err)
	r := startOn(t, hostWith{component.NewID(factory.Type()): checker}, `listen: [{http: "127.0.0.1:0", decoder: json, auth: {authenticator: bearertokenauth}}]`)
	assert.Equal(t, http.StatusUnauthorized, r.status("/", "{}", "Authorization", "Bearer guess"))
	assert.Empty(t, r.Drain())
	assert.Equal(t, http.StatusOK, r.status("/", "{}", "Authorization", "Bearer secret"))
}

const picture = "\x89PNG\r\n\x1a\n and so on"

func requireStored(t *testing.T, event probetest.Event, directory, content string) {
	t.Helper()
	assert.Subset(t, event, probetest.Event{"device.protocol": "file", "size": int64(len(content)), "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	paths, err := filepath.Glob(filepath.Join(directory, "*", "*", "*", filepath.Base(event["url"].(string))))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	assert.True(t, strings.HasSuffix(event["url"].(string), filepath.ToSlash(paths[0])))
	stored, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	assert.Equal(t, content, string(stored))
}

func TestFilesGoToADirectory(t *testing.T) {
	directory := t.TempDir()
	r := start(t, `listen:
  - {http: "127.0.0.1:0", store: {directory: %q}}
  - {tcp: "127.0.0.1:0", store: {directory: %[1]q}, max_upload_size: 100}
  - {tcp: "127.0.0.1:0", store: {directory: %[1]q}, framing: {length: {size: 1}}}`, directory)
	require.NoError(t, os.Remove(filepath.Join(directory, ".arriving")), "as a script that clears old files does")
	for range 2 {
		assert.Equal(t, http.StatusOK, r.status("/..%2f..%2fgate.html?device=camera", picture))
		event := r.Next("device.file")
		requireStored(t, event, directory, picture)
		assert.Subset(t, event, probetest.Event{"device.id": "camera", "name": "../../gate.html", "content_type": "image/png"})
		assert.Equal(t, ".png", filepath.Ext(event["url"].(string)))
	}

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	require.NoError(t, form.WriteField("note", "no file"))
	part, err := form.CreateFormFile("image", "page.html")
	require.NoError(t, err)
	_, err = io.WriteString(part, "<html><script>")
	require.NoError(t, errors.Join(err, form.Close()))
	assert.Equal(t, http.StatusBadRequest, r.status("/", body.String()[:body.Len()-70], "Content-Type", form.FormDataContentType()))
	assert.Equal(t, http.StatusOK, r.status("/", body.String(), "Content-Type", form.FormDataContentType()))
	event := r.Next("device.file")
	requireStored(t, event, directory, "<html><script>")
	assert.Equal(t, ".bin", filepath.Ext(event["url"].(string)))

	require.NoError(t, r.connect(1, "a whole connection").Close())
	requireStored(t, r.Next("device.file"), directory, "a whole connection")
	r.connect(1, strings.Repeat("x", 101))
	assert.Contains(t, r.Next("device.error")["error"], "max_upload_size")

	r.connect(2, "\x03one\x03two")
	requireStored(t, r.Next("device.file"), directory, "one")
	requireStored(t, r.Next("device.file"), directory, "two")
	r.Stop()
	left, err := os.ReadDir(filepath.Join(directory, ".arriving"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAFileWaitsForItsStoreOrItsSenderIsTold(t *testing.T) {
	directory := t.TempDir()
	obstacle := filepath.Join(directory, time.Now().UTC().Format("2006"))
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	r := start(t, `listen: [{http: "127.0.0.1:0", store: {directory: %q}}, {tcp: "127.0.0.1:0", store: {directory: %[1]q}}]`, directory)
	assert.Equal(t, http.StatusServiceUnavailable, r.status("/", picture))
	assert.Contains(t, r.Next("device.error")["error"], "cannot be stored")

	require.NoError(t, r.connect(1, picture).Close())
	assert.Contains(t, r.Next("device.error")["error"], "will be tried again")
	require.NoError(t, os.Remove(obstacle))
	requireStored(t, r.Next("device.file"), directory, picture)
}

func TestAStalledUploadIsCutOff(t *testing.T) {
	r := start(t, `listen: [{http: "127.0.0.1:0", decoder: json, idle_timeout: 200ms}]`)
	for _, head := range []string{"POST / HTTP/1.1", "POST / HTTP/1.1\r\nContent-Encoding: gzip", "GET / HTTP/1.1"} {
		conn, err := net.Dial("tcp", r.frontEnd(0).Address)
		require.NoError(t, err)
		defer conn.Close()
		write(t, conn, head+"\r\nHost: reflex\r\nContent-Length: 100\r\n\r\n{}")
		answer, _ := io.ReadAll(conn) // it returns once the server hangs up
		assert.NotContains(t, string(answer), "200 OK")
	}
	assert.Empty(t, r.Drain())
}

func TestAnUploadOutwaitsItsIdleTimeoutWhileThePipelineRefuses(t *testing.T) {
	r := start(t, `listen: [{http: "127.0.0.1:0", decoder: json, idle_timeout: 500ms}]`)
	r.refusal.Store(&errFull)
	go func() {
		<-r.refused // the next offer comes a second later
		r.refusal.Store(nil)
	}()
	assert.Equal(t, http.StatusOK, r.status("/", gzipped("{}"), "Content-Encoding", "gzip"))
	assert.Len(t, r.Drain(), 1)
}
