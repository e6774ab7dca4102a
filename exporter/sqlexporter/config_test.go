package sqlexporter

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
)

func TestBadSettings(t *testing.T) {
	for want, settings := range map[string]map[string]any{
		`driver must be sqlite, postgres or mysql`:   {"driver": "oracle"},
		`dsn is needed for postgres`:                 {"driver": "postgres"},
		`dsn: it is not like "postgres://`:           {"driver": "postgres", "dsn": "postgres://me:hun/ter2@localhost/db"},
		`dsn: it is not like "user:password@tcp`:     {"driver": "mysql", "dsn": "mysql://me:hunter2@localhost:3306/db"},
		`timeout is 30ns`:                            {"timeout": 30},
		`retention must be 0, or at least 1s`:        {"retention": 30},
		`events_table: "a b" is no table's name`:     {"events_table": "a b"},
		`statements::s: write each parameter as :na`: {"statements": map[string]any{"s": "DELETE FROM t WHERE a = ?"}},
		`max_waiting`: {"outbox": map[string]any{"max_waiting": -1}},
	} {
		_, err := actiontest.Config(NewFactory(), settings)
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "ter2")
		}
	}
}

func TestAServersDSNIsNotTakenForAFile(t *testing.T) {
	for _, dsn := range []string{
		"postgres://me:hunter2@localhost/db", "host=localhost password=hunter2", "password = hunter2",
		"me:hunter2@tcp(localhost:3306)/db", "me:hunter2@/db", "me:hun?ter2@unix(/run/mysqld.sock)/db",
	} {
		_, err := actiontest.Config(NewFactory(), map[string]any{"dsn": dsn})
		if assert.ErrorContains(t, err, "set driver to postgres or mysql") {
			assert.NotContains(t, err.Error(), "ter2")
		}
	}
	for _, dsn := range []string{":memory:", "file:///var/a@b/x.db?mode=rwc", `C:\Users\me@work\x.db`, "/data/host=web1/x.db", "file:a@b.db"} {
		_, err := actiontest.Config(NewFactory(), map[string]any{"dsn": dsn})
		assert.NoError(t, err, dsn)
	}
}

func TestAFileThatCannotBeOpenedFailsTheStart(t *testing.T) {
	target, err := newTarget(&Config{Driver: "sqlite", DSN: "no-such-directory/reflex.db"})
	require.NoError(t, err)
	assert.ErrorContains(t, target.Open(t.Context(), nil, nil), "opening the database no-such-directory/reflex.db")
}

func TestBadActions(t *testing.T) {
	target := openTarget(t, map[string]any{"dsn": ":memory:", "statements": map[string]any{"end": "SELECT :a"}})
	to := func(columns []any, arguments ...any) error {
		d := actiontest.Deliveries(actiontest.To("sql", actiontest.Match(1, columns...), arguments...))[0]
		_, err := target.Parameters(action.Arguments(d), action.ColumnNames(d))
		return err
	}
	a := []any{"a", 1}
	assert.EqualError(t, to(a, "key", "a"), "key needs a table")
	assert.EqualError(t, to(a, "table", "t", "key", "a,b"), `key: the rule has no column "b"; it has a`)
	assert.EqualError(t, to(a, "statement", "ned"), `the exporter's config has no statement "ned"; it has [end]`)
	assert.ErrorContains(t, to(a, "table", "t; drop table u"), "is no table's name")
	assert.ErrorContains(t, to(a, "table", "Events"), "is the general table")
	assert.ErrorContains(t, to([]any{"a", 1, "A", 2}, "table", "t"), `two columns are called "A"`)
	assert.ErrorContains(t, to([]any{"reflex_uid", 1}, "table", "t"), "is Reflex's own")
}

func TestEventDataChoosesNoTable(t *testing.T) {
	db := connect(t, "sqlite", newSQLiteDSN(t))
	db.exporter(nil).Deliver(actiontest.To("sql", actiontest.Match(1, "table", "t", "key", "table", "statement", "s")))
	assert.Equal(t, []string{"events"}, db.rows("SELECT name FROM sqlite_schema WHERE type = 'table'"))
}

func TestADryRunSaysTheStatementAndOpensNothing(t *testing.T) {
	dsn := newSQLiteDSN(t)
	actiontest.Start(t, NewFactory(), map[string]any{"dsn": dsn, "dry_run": true}, nil).Deliver(into("t", 1, "n", 1))
	files, _ := filepath.Glob(dsn + "*")
	assert.Empty(t, files)

	said, err := openTarget(t, map[string]any{"dsn": dsn}).Describe(actiontest.Deliveries(into("t", 1, "n", 1))[0])
	require.NoError(t, err)
	assert.Equal(t, `run INSERT INTO "t" ("reflex_time", "n", "reflex_uid") VALUES (?, ?, ?) with [1772600767890,1,"uid00000001-0"]`, said)
}
