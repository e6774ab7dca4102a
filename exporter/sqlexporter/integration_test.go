//go:build integration && unix

package sqlexporter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func TestIntegrationPostgreSQL(t *testing.T) {
	testServer(t, servers.PostgreSQL(t), "CREATE USER guest", "GRANT CREATE ON SCHEMA public TO guest", "reflex@")
}

func TestIntegrationMariaDB(t *testing.T) {
	testServer(t, servers.MariaDB(t), "GRANT SELECT ON * TO guest@localhost IDENTIFIED BY ''", "GRANT CREATE, INSERT ON * TO guest@localhost", "root@")
}

func testServer(t *testing.T, server *servers.Database, createGuest, grant, owner string) {
	runSuite(t, server.Driver, server.NewDSN)
	failing := func(status outbox.Status) bool { return status.LastError != "" }

	t.Run("restarts lose and repeat nothing", func(t *testing.T) {
		db := connect(t, server.Driver, server.NewDSN(t))
		server.Stop()
		e := db.exporter(nil)
		for round := range 3 {
			var matches []*match.Match
			for n := round*20_000 + 1; n <= (round+1)*20_000; n++ {
				matches = append(matches, into("t", n, "n", n))
			}
			e.Offer(matches...)
			sent := e.Await(failing).Sent
			server.Start()
			e.Await(func(status outbox.Status) bool { return status.Sent > sent })
			server.Stop() // in the middle of the backlog
		}
		server.Start()
		assert.Zero(t, e.Deliver().Failed)
		assert.Equal(t, []string{"60000|60000"}, db.rows("SELECT count(*), count(DISTINCT n) FROM t"))
	})

	t.Run("a missing grant is waited for", func(t *testing.T) {
		db := connect(t, server.Driver, server.NewDSN(t))
		db.run(createGuest)
		if server.Driver == "postgres" {
			db.run("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
		}
		e := db.exporter(map[string]any{"dsn": strings.Replace(db.dsn, owner, "guest@", 1)})
		e.Offer(into("t", 1, "n", 1))
		assert.Contains(t, e.Await(failing).LastError, "denied")
		db.run(grant)
		assert.Zero(t, e.Deliver().Failed)
		assert.Equal(t, []string{"1"}, db.rows("SELECT n FROM t"))
	})
}
