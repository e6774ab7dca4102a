package epl_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func TestPlacements(t *testing.T) {
	explained := regexp.MustCompile(`(?ms)^(\S+) \(.*?^  partition  (.*?)\n  state`)
	golden(t, "placements.txt", func(t *testing.T, rules string, schemas epl.Option) string {
		program, err := epl.Compile(rules, schemas, epl.WithFunction("doubt", func(string) float64 { return 0 }),
			epl.WithWatch(epl.Watch{Type: "heartbeat", Sends: []string{"Silent"}, Functions: []string{"doubt"}}))
		require.NoError(t, err)
		var text strings.Builder
		for _, found := range explained.FindAllStringSubmatch(program.Explain(), -1) {
			fmt.Fprintf(&text, "%-10s %s\n", found[1], strings.ReplaceAll(found[2], "\n  ", "\n"))
		}
		return text.String()
	})
}

const placedRules = `
create schema Start(job string, host string);
create schema Complete(job string, host string);
@Name('finish') insert into Finish select * from Complete;
@Name('overdue') select s.job from pattern [every s=Start -> (timer:interval(1 min) and not Finish(job = s.job))];
@Name('mean') insert into Busy select host, count(*) as n from Start#time(1 min) group by host;
@Name('total') select count(*) from Start(host = 'a')#length(9);
`

func TestOnlyARuleWhosePlacementChangesLosesItsState(t *testing.T) {
	before, err := epl.Compile(placedRules, epl.WithPartitions(4))
	require.NoError(t, err)
	for added, edited := range map[string][]string{
		"select host, count(*) from Finish group by host;": nil,
		"select count(*) from Finish;":                     nil,
		"select * from Busy;":                              nil,
		"select host, max(n) from Busy group by host;":     nil,
		"select max(n) from Busy;":                         {"mean"},
	} {
		after, err := epl.Compile(added+placedRules, epl.WithPartitions(4))
		require.NoError(t, err)
		for i := range 4 {
			changes, err := before.NewPartition(i, time.Time{}).Reload(after)
			require.NoError(t, err)
			assert.Equal(t, edited, changes.Edited, added)
			assert.Len(t, changes.Kept, len(before.Rules())-len(edited), added)
		}
	}
}

// A rule's version in a divided program is part of the stored format.
func TestDividedVersionsStayAsTheyAre(t *testing.T) {
	program, err := epl.Compile(placedRules, epl.WithPartitions(4))
	require.NoError(t, err)
	var versions []string
	for _, rule := range program.Rules() {
		versions = append(versions, rule.Version[:8])
	}
	assert.Equal(t, []string{"f80aa90f", "a18c8a4a", "b4d54b66", "636629ee"}, versions)
}

func TestAPartitionTakesNoOthersState(t *testing.T) {
	program, err := epl.Compile(placedRules, epl.WithPartitions(4))
	require.NoError(t, err)
	_, changes, err := program.RestorePartition(1, program.NewPartition(2, time.Time{}).Snapshot())
	require.NoError(t, err)
	assert.Empty(t, changes.Kept)
}

func TestAnEventGoesOnlyWhereItIsNeeded(t *testing.T) {
	program, err := epl.Compile(placedRules+"create schema Idle(); create schema Set(n int); create variable int v; on Set set v = n;", epl.WithPartitions(64))
	require.NoError(t, err)
	router := program.NewRouter()
	route := func(eventType string, values ...epl.Value) []int {
		return router.Route(program.Schema(eventType), values, 69, nil)
	}
	job := epl.String("job-1")
	complete, start := route("Complete", job, epl.String("b")), route("Start", job, epl.String("b"))
	require.Len(t, complete, 1)
	assert.Len(t, start, 2, "by job and by host")
	assert.Contains(t, start, complete[0])
	assert.Len(t, route("Start", job, epl.String("a")), 3, "and to the home of total, whose filter it passes")
	assert.Equal(t, []int{5}, route("Idle"))
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(route("Set", epl.Int(1))))), 64)
}

func TestInsertsThatFeedOneAnotherAreDividedInLittleTime(t *testing.T) {
	rules := "create schema S0(k string, n int);"
	for i := range 60 {
		rules += fmt.Sprintf("insert into S%d select k || k as k, n from S%d; insert into S%[1]d select k || 'x' as k, n from S%[2]d;", i+1, i)
	}
	rules += "insert into S0 select k, n - 1 as n from S60(n > 0); select k, count(*) from S60 group by k;"
	program, err := epl.Compile(rules, epl.WithPartitions(2))
	require.NoError(t, err)
	assert.Equal(t, epl.Whole, program.Rules()[121].Placement)
}
