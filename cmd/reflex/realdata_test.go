package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sharedData returns a public data set that may not be copied into this repository.
func sharedData(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("../../../shared/data", name))
	require.NoError(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the data set is not beside the repository: %v", err)
	}
	return path
}

func replayRows(t *testing.T, rules, stdin string, args ...string) (rows []map[string]any) {
	inDirectoryWith(t, map[string]string{"r.epl": rules})
	got := runReflex(stdin, append([]string{"replay", "--rules", "r.epl", "--output", "json"}, args...)...)
	require.Equal(t, outcome{stdout: got.stdout}, got)
	for line := range strings.Lines(got.stdout) {
		var match struct{ Row map[string]any }
		require.NoError(t, json.Unmarshal([]byte(line), &match))
		rows = append(rows, match.Row)
	}
	return rows
}

func TestOpenSSHFailedLogins(t *testing.T) {
	const failure = `Failed password for (?:invalid user )?(?P<user>.*) from (?P<ip>\S+) port \d+ ssh2`
	for file, ending := range map[string]string{"OpenSSH_2k.log": "$", "OpenSSH_2k.log_structured.csv": ","} {
		t.Run(file, func(t *testing.T) {
			rows := replayRows(t, "@Parse('"+failure+ending+"') create schema FailedLogin(user string, ip string); select ip from FailedLogin",
				"", sharedData(t, "loghub/"+file))
			byAddress, busiest := map[any]int{}, 0
			for _, row := range rows {
				byAddress[row["ip"]]++
				busiest = max(busiest, byAddress[row["ip"]])
			}
			assert.Equal(t, []int{518, 23, 286}, []int{len(rows), len(byAddress), busiest})
		})
	}
}

func TestOpenStackRequestsPairWithTheirSpawns(t *testing.T) {
	rows := replayRows(t, `
		@Parse('\[(?P<request>req-\S+) .*"POST \S+/servers HTTP') create schema Asked(request string);
		@Parse('\[(?P<request>req-\S+) .*seconds to spawn') create schema Spawned(request string);
		select event_time(s) - event_time(a) as ms
		from pattern [every a=Asked -> s=Spawned(request = a.request) where timer:within(1 min)]`,
		"", sharedData(t, "loghub/OpenStack_2k.log"))
	require.Len(t, rows, 21)
	var gaps []float64
	for _, row := range rows {
		gaps = append(gaps, row["ms"].(float64))
	}
	assert.Equal(t, []float64{19955, 21413}, []float64{slices.Min(gaps), slices.Max(gaps)})
}

func TestKTHJobsThatOverranByOverAMinute(t *testing.T) {
	log, err := os.ReadFile(sharedData(t, "swf/KTH-SP2.swf"))
	require.NoError(t, err)
	var events strings.Builder // job by job, and so far from time order
	events.WriteString("@time,@event,job_id,estimate_seconds\n")
	for line := range strings.Lines(string(log)) {
		var id, submit, wait, took, estimate, unused int64
		if _, err := fmt.Sscan(line, &id, &submit, &wait, &took, &unused, &unused, &unused, &unused, &estimate); err == nil {
			fmt.Fprintf(&events, "%d,job.start,%d,%d\n%d,job.complete,%[2]d,\n", (submit+wait)*1000, id, estimate, (submit+wait+took)*1000)
		}
	}
	assert.Len(t, replayRows(t, `select s.job_id as job_id from pattern [every s=job.start ->
		(timer:interval((s.estimate_seconds + 60.5) sec) and not job.complete(job_id = s.job_id))]`, events.String()), 64)
}

func TestEveryLineOfEveryLogHasItsStampFound(t *testing.T) {
	for _, name := range []string{"Apache", "Hadoop", "Linux", "OpenSSH", "OpenStack", "Zookeeper"} {
		t.Run(name, func(t *testing.T) {
			assert.Len(t, replayRows(t, "select body from Log", "", sharedData(t, "loghub/"+name+"_2k.log")), 2000)
		})
	}
}

func TestTheOTLPSpecificationsExample(t *testing.T) {
	assert.Equal(t, []map[string]any{{"body": "Example log record", "service": "my.service"}},
		replayRows(t, "select body, resource('service.name') as service from Log", "", sharedData(t, "otlp/logs.json")))
}
