//go:build integration && unix

package sqlexporter

import (
	"fmt"
	"testing"

	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/test/servers"
)

func BenchmarkSQLite(b *testing.B) { benchmark(b, "sqlite", newSQLiteDSN) }

func BenchmarkPostgreSQL(b *testing.B) { benchmark(b, "postgres", servers.PostgreSQL(b).NewDSN) }

func BenchmarkMariaDB(b *testing.B) { benchmark(b, "mysql", servers.MariaDB(b).NewDSN) }

func benchmark(b *testing.B, driver string, newDSN func(testing.TB) string) {
	for _, c := range []struct {
		name      string
		count     int
		arguments []any
	}{
		{"table", 300_000, []any{"table", "t"}},
		{"events", 300_000, nil},
		{"key", 300_000, []any{"table", "t", "key", "node"}},
		{"statement", 30_000, []any{"statement", "insert"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			db := connect(b, driver, newDSN(b))
			db.run("CREATE TABLE mine (node varchar(20), cpu float)")
			actiontest.Start(b, NewFactory(), map[string]any{
				"driver": driver, "dsn": db.dsn, "statements": map[string]any{"insert": "INSERT INTO mine VALUES (:node, :cpu)"},
			}, actiontest.HostWithDisk(b)).Throughput(b, c.count, func(n int) *match.Match {
				m := actiontest.Match(n, "node", fmt.Sprint("node-", n%10_000), "cpu", float64(n%1000)/10, "jobs", n%50, "healthy", n%7 != 0)
				return actiontest.To("sql", m, c.arguments...)
			})
		})
	}
}
