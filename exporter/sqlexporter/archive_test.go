package sqlexporter

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action/actiontest"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// odd is a name that means something in SQL, in a JSON path and in a phrase.
const odd = `a.b '?' @#`

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func theArchive(t *testing.T) registry.Archive {
	for _, archive := range registry.Archives() {
		return archive
	}
	require.FailNow(t, "the exporter has published no archive")
	return nil
}

// historyReadsBack asks the general table and a rule's own the same questions.
func historyReadsBack(t *testing.T, db *database) {
	e := db.exporter(nil)
	archive := theArchive(t)
	columns := []epl.Column{{Name: "node", Type: textType}, {Name: "cpu", Type: &epl.Type{Kind: epl.TypeDouble}}, {Name: "up", Type: &epl.Type{Kind: epl.TypeBool}}, {Name: odd, Type: &epl.Type{Kind: epl.TypeLong}}}
	selections := []registry.Selection{{}, {Table: "t", Columns: columns}}
	for _, selection := range selections {
		rows, next, err := archive.Search(t.Context(), selection, "", 10)
		require.NoError(t, err, "before anything is written")
		assert.Empty(t, rows, next)
	}

	db.run("CREATE TABLE t (secret varchar(20) DEFAULT 'hunter2')")
	db.run("INSERT INTO t (secret) VALUES ('not a match')")
	for n, node := range []any{"db-1", "DB-2", `50%_"x\`, "db-1", epl.TypeString, "db-1"} {
		m := actiontest.Match(n+1, "node", node, "cpu", float64(n)*10+0.5, "up", n%2 == 0, odd, 1<<53+n)
		m.Time, m.Actions = noon.Add(time.Duration(n/2)*time.Minute), []match.Action{{To: "sql"}, {Index: 1, To: "sql", Params: []match.Param{{Name: "table", Value: epl.String("t")}}}}
		e.Deliver(m)
	}
	require.Empty(t, e.Causes())

	for _, all := range selections {
		found := func(edit func(*registry.Selection)) (numbers string) {
			selection := all
			edit(&selection)
			for after, more := "", true; more; { // in pages that split the matches of one time
				rows, next, err := archive.Search(t.Context(), selection, after, 3)
				require.NoError(t, err)
				for _, row := range rows {
					numbers += row.UID[len(row.UID)-1:]
				}
				after, more = next, next != ""
			}
			return numbers
		}
		assert.Equal(t, "654321", found(func(*registry.Selection) {}))
		assert.Equal(t, "43", found(func(s *registry.Selection) { s.From, s.Until = noon.Add(time.Minute), noon.Add(2*time.Minute) }))
		for text, want := range map[string]string{"db-": "6421", `%_"x\`: "3", "hunter2": "", "'; --": ""} {
			assert.Equal(t, want, found(func(s *registry.Selection) { s.Text = text }), "%s in %q", text, all.Table)
		}
		for condition, want := range map[registry.Condition]string{
			{Column: "node", Operator: "=", Value: "db-1"}: "641", {Column: "node", Operator: "=", Value: "db-2"}: "", {Column: "node", Operator: "!=", Value: "db-1"}: "532",
			{Column: "node", Operator: "~", Value: "%"}: "3", {Column: "cpu", Operator: ">", Value: "9"}: "65432", {Column: "cpu", Operator: "=", Value: "10.50"}: "2",
			{Column: "up", Operator: "=", Value: "true"}: "531", {Column: odd, Operator: "=", Value: "9007199254740993"}: "2",
		} {
			assert.Equal(t, want, found(func(s *registry.Selection) { s.Conditions = []registry.Condition{condition} }), "%v in %q", condition, all.Table)
		}

		rows, _, err := archive.Search(t.Context(), all, "", 2)
		require.NoError(t, err)
		assert.Equal(t, noon.Add(2*time.Minute), rows[1].Time)
		assert.JSONEq(t, fmt.Sprintf(`{"node": null, "cpu": 40.5, "up": true, %q: 9007199254740996}`, odd), string(rows[1].Row))

		all.From, all.Until, err = archive.Span(t.Context(), all)
		require.NoError(t, err)
		assert.Equal(t, []time.Time{noon, noon.Add(2 * time.Minute)}, []time.Time{all.From, all.Until})
		all.Until = all.Until.Add(time.Millisecond)
		buckets, err := archive.Summarize(t.Context(), all, registry.Summary{Start: noon.Add(-time.Minute), Step: 2 * time.Minute, Function: "count"})
		require.NoError(t, err)
		assert.ElementsMatch(t, []registry.Bucket{{Count: 2, Value: 2}, {Step: 1, Count: 4, Value: 4}}, buckets)
		buckets, err = archive.Summarize(t.Context(), all, registry.Summary{Start: noon, Step: time.Hour, Function: "avg", Column: "cpu", GroupBy: "up"})
		require.NoError(t, err)
		assert.ElementsMatch(t, []registry.Bucket{{Group: "true", Count: 3, Value: 20.5}, {Group: "false", Count: 3, Value: 30.5}}, buckets)
	}

	selections[1].Conditions = []registry.Condition{{Column: "secret", Operator: "~", Value: "h"}}
	_, _, err := archive.Search(t.Context(), selections[1], "", 1)
	assert.ErrorContains(t, err, `no rule has written a column "secret"`)
}
