package sqlexporter

import (
	"database/sql"
	"encoding/json"
	"maps"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

// suite is what every database must do. SQLite runs it here, and the others as integration tests.
var suite = map[string]func(*testing.T, *database){
	"a table gets fitting types":         fittingTypes,
	"columns are added":                  columnsAreAdded,
	"text stays text":                    textStaysText,
	"key upserts":                        keyUpserts,
	"a redelivery changes nothing":       redeliveryChangesNothing,
	"a statement sees earlier rows":      statementSeesEarlierRows,
	"a rejected row costs no other":      rejectedRowCostsNoOther,
	"no value is rounded to fit":         noValueIsRounded,
	"the events table and its retention": eventsAndRetention,
	"someone else's events table":        foreignEventsTable,
	"a dropped table is made again":      droppedTableIsMadeAgain,
	"history reads back":                 historyReadsBack,
	"a renamed table is made again":      renamedTableIsMadeAgain,
	"a wide rule":                        wideRule,
}

func runSuite(t *testing.T, driver string, newDSN func(testing.TB) string) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, connect(t, driver, newDSN(t))) })
	}
}

func newSQLiteDSN(t testing.TB) string { return filepath.Join(t.TempDir(), "test.db") }

func TestSQLite(t *testing.T) { runSuite(t, "sqlite", newSQLiteDSN) }

// database is an empty database, as its owner sees it.
type database struct {
	*sql.DB
	*sqldialect.Dialect
	t           testing.TB
	driver, dsn string
}

func connect(t testing.TB, driver, dsn string) *database {
	dialect, err := sqldialect.Named(driver)
	require.NoError(t, err)
	db, err := dialect.Open(dsn)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return &database{DB: db, Dialect: dialect, t: t, driver: driver, dsn: dsn}
}

// exporter has a new outbox, which knows nothing of what an earlier one delivered.
func (db *database) exporter(more map[string]any) *actiontest.Exporter {
	settings := map[string]any{"driver": db.driver, "dsn": db.dsn}
	maps.Copy(settings, more)
	return actiontest.Start(db.t, NewFactory(), settings, nil)
}

func (db *database) run(statement string) {
	_, err := db.Exec(statement)
	require.NoError(db.t, err)
}

// rows returns each row as its values between bars.
func (db *database) rows(query string) (all []string) {
	db.t.Helper()
	rows, err := db.Query(query)
	require.NoError(db.t, err)
	defer rows.Close()
	columns, _ := rows.Columns()
	for rows.Next() {
		targets, texts := make([]any, len(columns)), make([]string, len(columns))
		for i := range targets {
			targets[i] = new(sql.NullString)
		}
		require.NoError(db.t, rows.Scan(targets...))
		for i, target := range targets {
			if texts[i] = target.(*sql.NullString).String; !target.(*sql.NullString).Valid {
				texts[i] = "NULL"
			}
		}
		all = append(all, strings.Join(texts, "|"))
	}
	require.NoError(db.t, rows.Err())
	return all
}

func into(table string, n int, columns ...any) *match.Match {
	return actiontest.To("sql", actiontest.Match(n, columns...), "table", table)
}

func upsert(key string, n int, columns ...any) *match.Match {
	return actiontest.To("sql", actiontest.Match(n, columns...), "table", "t", "key", key)
}

func fittingTypes(t *testing.T, db *database) {
	e := db.exporter(nil)
	e.Deliver(
		into("t", 1, "b", epl.TypeBool, "i", epl.TypeLong, "d", epl.TypeDouble, "s", epl.TypeString, "l", epl.TypeList, "a", epl.Value{}),
		into("t", 2, "b", true, "i", math.MaxInt64, "d", 0.1, "s", "007", "l", []string{"x"}, "a", epl.Int(5)),
		into("t", 3, "b", false, "i", 9, "d", math.NaN(), "s", "", "l", []string{}, "a", epl.String("five")),
	)
	assert.Empty(t, e.Causes())
	assert.Equal(t, []string{`9223372036854775807|0.1|007|["x"]|5|uid00000002-0`}, db.rows("SELECT i, d, s, l, a, reflex_uid FROM t WHERE b AND i > 10"))
	assert.Equal(t, []string{"9||[]|five"}, db.rows("SELECT i, s, l, a FROM t WHERE NOT b"))
	assert.Equal(t, []string{"NULL|NULL|NULL|NULL"}, db.rows("SELECT i, d, s, l FROM t WHERE b IS NULL"))
	assert.Regexp(t, `^2026-03-04[T ]05:06:07\.89`, db.rows("SELECT reflex_time FROM t")[0])
}

func renamedTableIsMadeAgain(t *testing.T, db *database) {
	e := db.exporter(nil)
	e.Deliver(into("t", 1, "n", 1))
	db.run("ALTER TABLE t RENAME TO last_year")
	e.Deliver(into("t", 2, "n", 2))
	assert.Equal(t, []string{"2"}, db.rows("SELECT n FROM t"))
}

func columnsAreAdded(t *testing.T, db *database) {
	db.run("CREATE TABLE t (node varchar(20), note varchar(20) DEFAULT 'mine')")
	db.run("INSERT INTO t (node) VALUES ('old'), ('older')")
	alert := into("t", 3, "node", "c")
	alert.State = "firing"
	db.exporter(nil).Deliver(into("t", 1, "Node", "a"), into("t", 2, "node", "b", "cpu", 1.5), alert)
	assert.Equal(t, []string{"a|mine|NULL|NULL", "b|mine|1.5|NULL", "c|mine|NULL|firing", "old|mine|NULL|NULL", "older|mine|NULL|NULL"},
		db.rows("SELECT node, note, cpu, reflex_state FROM t ORDER BY node"))
}

func textStaysText(t *testing.T, db *database) {
	const text, name = `'); DROP TABLE t; -- \' " ? $1 :x %s 😀`, "count(*) \"`?%d"
	long := strings.Repeat("long", 50_000)
	e := db.exporter(nil)
	e.Deliver(into("select", 1, name, text, "order", long), into("select", 2, name, "a\x00b\xff", "order", ""),
		actiontest.To("sql", actiontest.Match(3, "a\x00", "\x00\\u0000")))
	assert.Empty(t, e.Causes())
	rows := db.rows("SELECT " + db.Quote(name) + ", " + db.Quote("order") + " FROM " + db.Quote("select") + " ORDER BY reflex_uid")
	assert.True(t, rows[0] == text+"|"+long)
	assert.Regexp(t, "^a[\x00\uFFFD]b\uFFFD[|]$", rows[1])
	assert.Contains(t, db.rows("SELECT data FROM events")[0], `\\u0000`)
}

func keyUpserts(t *testing.T, db *database) {
	e := db.exporter(nil)
	row := func(n int, host any, port int) *match.Match {
		return upsert("host, port", n, "host", host, "port", port, "n", n)
	}
	e.Deliver(row(1, "web", 80), row(2, "WEB", 80), row(3, "web", 443), row(4, "web", 80), row(5, epl.TypeString, 80))
	e.Deliver(row(6, "web", 443))
	assert.Equal(t, []string{"WEB|80|2", "web|80|4", "web|443|6"}, db.rows("SELECT host, port, n FROM t ORDER BY n"))
	assert.Equal(t, map[string]string{"uid00000005": `the key column "host" is null; coalesce it in the rule`}, e.Causes())
}

func redeliveryChangesNothing(t *testing.T, db *database) {
	db.run("CREATE TABLE counter (n integer)")
	db.run("INSERT INTO counter VALUES (0)")
	settings := map[string]any{"statements": map[string]any{"count": "UPDATE counter SET n = n + :step"}}
	all := func(n int) *match.Match {
		m := actiontest.To("sql", upsert("k", n, "k", "same", "step", n), "table", "plain")
		return actiontest.To("sql", actiontest.To("sql", m, "statement", "count"))
	}
	db.exporter(settings).Deliver(all(1), all(2), all(3))
	db.exporter(settings).Deliver(all(1), all(2))
	assert.Equal(t, []string{"3"}, db.rows("SELECT step FROM t"), "an old upsert does not come back")
	assert.Zero(t, db.exporter(settings).Deliver(all(3), all(4)).Failed)
	assert.Equal(t, []string{"4|4|4|10"},
		db.rows("SELECT (SELECT step FROM t), (SELECT count(*) FROM plain), (SELECT count(*) FROM events), (SELECT n FROM counter)"))
}

func statementSeesEarlierRows(t *testing.T, db *database) {
	e := db.exporter(map[string]any{"statements": map[string]any{
		"end": "UPDATE t SET note = :note, ended = :reflex_rule /* :no */ WHERE id = :job.id AND note <> ':no'",
	}})
	end := func(n, id int, arguments ...any) *match.Match {
		return actiontest.To("sql", actiontest.Match(n, "job.id", id, "note", 7), append(arguments, "statement", "end")...)
	}
	start := func(n int) *match.Match { return into("t", n, "id", n, "note", "", "ended", "") }
	e.Deliver(start(1), start(2), end(3, 1), end(4, 2, "note", "it's given"), end(5, 6), start(6))
	assert.Empty(t, e.Causes())
	assert.Equal(t, []string{"1|7|rule", "2|it's given|rule", "6||"}, db.rows("SELECT id, note, ended FROM t ORDER BY id"))
}

func rejectedRowCostsNoOther(t *testing.T, db *database) {
	db.run("CREATE TABLE t (n integer CHECK (n <> 13 AND n < 1000000), u integer UNIQUE)")
	var matches []*match.Match
	for n := 1; n <= 300; n++ {
		matches = append(matches, into("t", n, "n", n, "u", n))
	}
	matches[99], matches[199] = into("t", 100, "n", 1<<40, "u", 100), into("t", 200, "n", 200, "u", 1)
	e := db.exporter(nil)
	e.Deliver(matches...)
	assert.Equal(t, []string{"297"}, db.rows("SELECT count(*) FROM t"))
	causes := e.Causes()
	assert.Len(t, causes, 3)
	assert.Regexp(t, "(?i)constraint", causes["uid00000013"])

	db.run("DELETE FROM t WHERE u = 1")
	_, err := e.Outbox.Resend(t.Context(), []string{"uid00000200-0"})
	require.NoError(t, err)
	e.Deliver()
	assert.Equal(t, []string{"200"}, db.rows("SELECT n FROM t WHERE u = 1"))
}

func noValueIsRounded(t *testing.T, db *database) {
	e := db.exporter(nil)
	e.Deliver(into("t", 1, "n", 1), into("t", 2, "n", 2.0), into("t", 3, "n", 2.5))
	if db.Embedded {
		assert.Equal(t, []string{"1", "2", "2.5"}, db.rows("SELECT n FROM t ORDER BY n"))
		return
	}
	assert.Equal(t, []string{"1", "2"}, db.rows("SELECT n FROM t ORDER BY n"))
	assert.Equal(t, map[string]string{"uid00000003": `2.5 does not fit the column "n", which holds values of type long`}, e.Causes())
}

func eventsAndRetention(t *testing.T, db *database) {
	settings := map[string]any{"driver": db.driver, "dsn": db.dsn, "retention": "24h"}
	recent := actiontest.To("sql", actiontest.Match(0, "ip", "192.0.2.7", "tries", 5))
	recent.Time, recent.Severity, recent.State, recent.Message = time.Now().Add(-23*time.Hour), "warn", "firing", "guessing"
	matches := []*match.Match{recent}
	for n := 1; n <= rowsPerDelete+1; n++ {
		old := actiontest.To("sql", actiontest.Match(n))
		old.Time = time.Now().Add(-25 * time.Hour)
		matches = append(matches, old)
	}
	target := openTarget(t, settings)
	_, err := target.Send(t.Context(), actiontest.Deliveries(append(matches, upsert("k", -1, "k", 1))...))
	require.NoError(t, err)
	db.run("UPDATE reflex_delivered SET time = (SELECT min(time) FROM events)")
	require.NoError(t, target.Maintain(t.Context()))

	assert.Equal(t, []string{"uid00000000-0|rule|warn|firing|guessing"}, db.rows("SELECT uid, rule, severity, state, message FROM events WHERE NOT removed"))
	var data map[string]any
	require.NoError(t, json.Unmarshal([]byte(db.rows("SELECT data FROM events")[0]), &data))
	assert.Equal(t, map[string]any{"ip": "192.0.2.7", "tries": 5.0}, data)

	assert.Len(t, db.rows("SELECT uid FROM reflex_delivered"), 1, "just after a start, a repeat may yet come")
	target.writingSince = time.Now().Add(-time.Hour)
	require.NoError(t, target.Maintain(t.Context()))
	assert.Empty(t, db.rows("SELECT uid FROM reflex_delivered"))
}

func openTarget(t testing.TB, settings map[string]any) *target {
	config, err := actiontest.Config(NewFactory(), settings)
	require.NoError(t, err)
	target, err := newTarget(config.(*Config))
	require.NoError(t, err)
	require.NoError(t, target.Open(t.Context(), nil, nil))
	t.Cleanup(func() { target.Close() })
	return target
}

func foreignEventsTable(t *testing.T, db *database) {
	db.run("CREATE TABLE events (title varchar(20), time date)")
	db.run("INSERT INTO events VALUES ('party', '1999-12-31')")
	target := openTarget(t, map[string]any{"driver": db.driver, "dsn": db.dsn, "retention": "1h"})
	_, err := target.Send(t.Context(), actiontest.Deliveries(actiontest.To("sql", actiontest.Match(1))))
	assert.ErrorContains(t, err, `the table "events" is not Reflex's`)
	assert.Error(t, target.Maintain(t.Context()))
	assert.Regexp(t, `^party\|1999-12-31[^|]*$`, strings.Join(db.rows("SELECT * FROM events"), "\n"))
}

func droppedTableIsMadeAgain(t *testing.T, db *database) {
	e := db.exporter(nil)
	e.Deliver(into("t", 1, "n", 1))
	db.run("DROP TABLE t")
	e.Deliver(into("t", 2, "n", 2))
	assert.Equal(t, []string{"2"}, db.rows("SELECT n FROM t"))
}

func wideRule(t *testing.T, db *database) {
	var columns []any
	for i := range 300 {
		columns = append(columns, "c"+epl.Int(int64(i)).String(), i)
	}
	var matches []*match.Match
	for n := 1; n <= 260; n++ {
		matches = append(matches, into("t", n, columns...))
	}
	_, err := openTarget(t, map[string]any{"driver": db.driver, "dsn": db.dsn}).Send(t.Context(), actiontest.Deliveries(matches...))
	require.NoError(t, err)
	assert.Equal(t, []string{"260"}, db.rows("SELECT count(*) FROM t WHERE c299 = 299"))
}
