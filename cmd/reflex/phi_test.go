package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// beats writes 100 s of one beat a second, with the 90th to 94th lost.
func beats(header string, line func(at time.Time) string) string {
	text := header
	for i := range 101 {
		if i < 90 || i > 94 {
			text += line(time.Unix(1700000000+int64(i), 0).UTC()) + "\n"
		}
	}
	return text
}

func heartbeatLine(at time.Time) string {
	return fmt.Sprintf(`{"@time":%d,"@event":"heartbeat","source":"a"}`, at.UnixMilli())
}

func TestPhiGivesTheSameFiguresForEveryWayToWriteTimes(t *testing.T) {
	unix := func(at time.Time) string { return fmt.Sprint(at.Unix()) }
	files := map[string]string{
		"seconds.txt":  beats("", unix),
		"millis.txt":   beats("", func(at time.Time) string { return fmt.Sprint(at.UnixMilli()) }),
		"column.csv":   beats("\ufeffBeats of db-1\r\n\r\ntime\r\n", func(at time.Time) string { return at.Format(`"2006-01-02 15:04:05"`) + "\r" }),
		"hosts.csv":    beats("Time;Host\n", func(at time.Time) string { return unix(at) + ";a" }),
		"events.jsonl": beats("", heartbeatLine),
		"agent.log":    beats("", func(at time.Time) string { return at.Format(time.RFC3339) + " INFO alive" }),
	}
	inDirectoryWith(t, files)
	want := runReflex(beats("", func(at time.Time) string { return fmt.Sprint(at.Unix() % 1000) }), "phi", "--unit", "s", "--thresholds", "8,4")
	assert.Regexp(t, `(?m)^fixed +4 +4s +1 +1234\nfixed +8 +8s +0 +0\n`, want.stdout)
	assert.Equal(t, "65 gaps of 1.077s on average, from 1 source\n", want.stderr)
	for name := range files {
		assert.Equal(t, want, runReflex("", "phi", "--thresholds", "4,8", name), name)
	}
}

func TestPhiTellsSourcesApartAndPlots(t *testing.T) {
	inDirectoryWith(t, map[string]string{"b.csv": beats("time,rack\n", func(at time.Time) string { return fmt.Sprintf("%d,a\n%[1]d.5,b", at.Unix()) })})
	got := runReflex("", "phi", "b.csv", "--source-field", "rack", "-o", "json", "--svg", "plot.svg")
	assert.Contains(t, got.stdout, `{"model":"fixed","threshold":4,"detection_seconds":4,"mistakes":2,"mistakes_per_day":1234.28`, got.stderr)
	image, err := os.ReadFile("plot.svg")
	require.NoError(t, err)
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal(image, &svg))
	assert.Subset(t, svg.Texts, []string{"adaptive", "bertier", "detection time (s)", "0"})
}

func TestPhiSaysWhatIsWrong(t *testing.T) {
	good := beats("", heartbeatLine)
	for want, c := range map[string]struct{ input, flags string }{
		"stdin:1: the time is 0, too small for a unix time; for times from any start, give --unit": {"0\n1000\n2000\n", ""},
		`stdin:4: "soon" is not a time`:       {"1700000000\n1700000001\n1700000002\nsoon\n", ""},
		"no source has more than 31 beats":    {"1700000000\n1700000001\n", ""},
		"no record of type heartbeat":         {"", ""},
		"no record of type ping":              {good, "--event ping"},
		"--thresholds: 0 must be above 0":     {good, "--thresholds 0"},
		"--svg: the file's name must end in ": {good, "--svg beats.csv"},
	} {
		got := runReflex(c.input, append([]string{"phi"}, strings.Fields(c.flags)...)...)
		assert.Contains(t, got.stderr, want)
		assert.Equal(t, 1, got.exitCode, want)
	}
}

func TestReplayAndTestRunTheDetectorWithTheCollectorsSettings(t *testing.T) {
	inDirectoryWith(t, map[string]string{
		"r.epl":       "@Name('down') select source, level from peer.suspect;",
		"config.yaml": "{extensions: {phi_accrual: {model: fixed, levels: {late: 5.5}}}, service: {extensions: [phi_accrual]}}",
		"r.test.yaml": `{phi_accrual: {model: fixed, levels: {late: 5.5}},
  tests: [{name: dies, events: [{event: heartbeat, with: {source: a}}], expect: [{at: 5.5s, row: {level: late}}]}]}`,
	})
	got := runReflex(beats("", heartbeatLine), "replay", "-r", "r.epl", "-o", "json")
	assert.Equal(t, 3, strings.Count(got.stdout, "\n"))
	assert.Empty(t, got.stderr)
	assert.Equal(t, outcome{stdout: `{"rule":"down","time":"2023-11-14T22:14:54.500Z","row":{"source":"a","level":"late"}}` + "\n"},
		runReflex(beats("", heartbeatLine), "replay", "-r", "r.epl", "-o", "json", "--config", "config.yaml"))
	got = runReflex("", "test", "r.test.yaml")
	assert.Zero(t, got.exitCode, got)
}
