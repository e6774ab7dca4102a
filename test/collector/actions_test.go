//go:build integration && unix

package collector

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/test/servers"
)

// hook is a webhook that can be down, and that ignores a repeated idempotency key.
type hook struct {
	url  string
	down atomic.Bool

	mu      sync.Mutex
	seen    map[string]bool
	numbers []int
}

func newHook(t *testing.T) *hook {
	h := &hook{seen: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body struct{ Row struct{ N int } }
		if h.down.Load() || json.NewDecoder(request.Body).Decode(&body) != nil {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if key := request.Header.Get("Idempotency-Key"); !h.seen[key] {
			h.seen[key], h.numbers = true, append(h.numbers, body.Row.N)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/SECRET-PATH"
	return h
}

func (h *hook) received() []int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.numbers
}

// answer returns a query's one number, or -1 while it fails.
func answer(db *sql.DB, query string) (n int) {
	if db.QueryRow(query).Scan(&n) != nil {
		return -1
	}
	return n
}

func openDatabase(t *testing.T, driver, dsn string) *sql.DB {
	db, err := servers.Connect(driver, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func ticks(first, count int) []byte {
	b := newBatch()
	for n := first; n < first+count; n++ {
		b.add("Tick", time.Now()).PutInt("n", int64(n))
	}
	return b.bytes()
}

func TestIntegrationActionsSurviveAnOutageAndKills(t *testing.T) {
	const rounds, perRound, total = 10, 2000, 20_000
	postgres, mariadb := servers.PostgreSQL(t), servers.MariaDB(t)
	postgresDSN, mariadbDSN, sqliteDSN := postgres.NewDSN(t), mariadb.NewDSN(t), filepath.Join(t.TempDir(), "test.db")
	healthy, away := newHook(t), newHook(t)
	databases := []*sql.DB{openDatabase(t, "sqlite", sqliteDSN), openDatabase(t, "mysql", mariadbDSN), openDatabase(t, "postgres", postgresDSN)}
	_, err := databases[1].Exec("CREATE TABLE tally AS SELECT 0 AS calls")
	require.NoError(t, err)
	c := newCollector(t, `create schema Tick(n int);
@Action(to='sql', table='ticks') @Action(to='sql/postgres', table='ticks')
@Action(to='sql/mariadb', table='ticks') @Action(to='sql/mariadb', statement='tally')
@Action(to='webhook') @Action(to='webhook/away') @Action(to='log')
select n from Tick;`, "processors::cep::min_delay: 10ms", fmt.Sprintf(`exporters:
  log: {path: actions.jsonl, format: json}
  sql: {dsn: %q}
  sql/postgres: {driver: postgres, dsn: %q}
  sql/mariadb: {driver: mysql, dsn: %q, statements: {tally: UPDATE tally SET calls = calls + 1}}
  webhook: {endpoint: %q}
  webhook/away: {endpoint: %q}`, sqliteDSN, postgresDSN, mariadbDSN, healthy.url, away.url),
		"service::pipelines::logs::exporters: [log, sql, sql/postgres, sql/mariadb, webhook, webhook/away]")

	// Each kill comes while a round's matches are on their way to the targets that are up.
	away.down.Store(true)
	postgres.Stop()
	for round := range rounds {
		c.start()
		require.NoError(t, c.post(ticks(round*perRound, perRound), ""))
		c.await("deliveries flow", func() bool { return len(healthy.received()) > round*perRound })
		c.kill()
	}
	c.start()
	inOrder := make([]int, total)
	for n := range inOrder {
		inOrder[n] = n
	}
	complete := func(h *hook, databases ...*sql.DB) {
		c.await("the webhook has all", func() bool { return len(h.received()) >= total })
		require.Equal(t, inOrder, h.received())
		for _, db := range databases {
			c.await("the database has all", func() bool { return answer(db, "SELECT count(DISTINCT n) FROM ticks") == total })
			require.Equal(t, total, answer(db, "SELECT count(*) FROM ticks"))
		}
	}
	complete(healthy, databases[:2]...)
	assert.Equal(t, total, answer(databases[1], "SELECT calls FROM tally"))
	c.await("only the dead targets' matches wait", func() bool { return c.metric("otelcol_action_waiting") == 2*total })

	away.down.Store(false)
	postgres.Start()
	c.await("the backlog moves", func() bool { return len(away.received()) > 0 })
	c.kill()
	c.start()
	complete(away, databases...)
	assert.Zero(t, c.metric("otelcol_action_dead_letters"))

	written, err := os.ReadFile(filepath.Join(c.dir, "actions.jsonl"))
	require.NoError(t, err)
	distinct := map[string]bool{}
	for line := range strings.Lines(string(written)) {
		if strings.Contains(line, `"row":{"n":`) && json.Valid([]byte(line)) {
			distinct[line] = true
		}
	}
	assert.Len(t, distinct, total)
	assert.Contains(t, c.log(), "answered 503")
	assert.NotContains(t, c.log(), "SECRET")
}

func TestIntegrationACopiedMatchTriggersNothing(t *testing.T) {
	h := newHook(t)
	c := newCollector(t, `create schema Tick(n int);
@Name('tick') @Action(to='webhook') @Action(to='sql') @Action(to='log') select n from Tick;`,
		"processors::cep: {min_delay: 10ms, passthrough: true}",
		fmt.Sprintf("exporters: {webhook: {endpoint: %q}, sql: {}, log: {path: actions.log}, file: {path: output.json}}", h.url),
		"service::pipelines::logs::exporters: [webhook, sql, log, file]")
	c.start()
	require.NoError(t, c.post(ticks(1, 1), ""))
	var copied plog.Logs
	c.await("the match is in the output", func() bool {
		output, _ := os.ReadFile(filepath.Join(c.dir, "output.json"))
		for line := range strings.Lines(string(output)) {
			if logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(line)); err == nil && strings.Contains(line, "reflex.rule") {
				copied = logs
				return true
			}
		}
		return false
	})
	sendCopies := func() {
		logs := plog.NewLogs()
		copied.CopyTo(logs)
		require.NoError(t, c.post(batch{logs: logs}.bytes(), ""))
		logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Attributes().PutStr("log.record.uid", "a-new-one")
		require.NoError(t, c.post(batch{logs: logs}.bytes(), ""))
	}

	// Deliveries are in order, so once the next real match has arrived, a forged one would have too.
	sendCopies()
	require.NoError(t, c.post(ticks(2, 1), ""))
	c.await("both real matches are sent", func() bool { return len(h.received()) > 1 && c.metric("otelcol_action_sent") >= 6 })
	assert.EqualValues(t, 6, c.metric("otelcol_action_sent")+c.metric("otelcol_action_waiting"))

	c.kill()
	require.NoError(t, os.RemoveAll(filepath.Join(c.dir, "state")))
	c.overrides = append(c.overrides, "service::pipelines::logs::processors: []")
	c.start()
	sendCopies()
	assert.Zero(t, c.metric("otelcol_action_waiting")+c.metric("otelcol_action_sent"))
	assert.Equal(t, []int{1, 2}, h.received())
	assert.Equal(t, 2, answer(openDatabase(t, "sqlite", filepath.Join(c.dir, "reflex.db")), "SELECT count(*) FROM events"))
}
