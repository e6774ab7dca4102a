package stamp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var now = time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC)

func rfc3339(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }

func findAll(t *testing.T, options Options, lines ...string) (times []string) {
	t.Helper()
	options.Now = now
	p := NewParser(options, lines)
	for _, line := range lines {
		millis, err := p.Find(line)
		require.NoError(t, err, line)
		times = append(times, rfc3339(millis))
	}
	return times
}

func TestCommonLayoutsAreRecognised(t *testing.T) {
	for line, want := range map[string]string{
		"2024-05-06T07:08:09.123456+02:00 web sshd[1]: hello":            "2024-05-06T05:08:09.123Z",
		"May 6, 2024, 7:08:09\u202fPM INFO as Java writes it":            "2024-05-06T19:08:09Z",
		"2024-05-06\u00a007:08:09 p.m. pasted":                           "2024-05-06T19:08:09Z",
		`time="2024-05-06T07:08:09Z" level=info`:                         "2024-05-06T07:08:09Z",
		"2015-10-18 18:01:47,978 INFO [main]":                            "2015-10-18T18:01:47.978Z",
		"2015-07-29 17:41:44,747 - INFO":                                 "2015-07-29T17:41:44.747Z",
		"2024-05-06 07:08:09 -1234 is no offset":                         "2024-05-06T07:08:09Z",
		"2024-05-06 07:08:09 Zookeeper is no zone":                       "2024-05-06T07:08:09Z",
		"2024-05-06 07:08:09.5 UTC [81] LOG: from 2020-01-01 00:00:00":   "2024-05-06T07:08:09.5Z",
		"2024-05-06 07:08:09 GMT+0530":                                   "2024-05-06T01:38:09Z",
		"api.log.1.2017-05-16_13:53:08 2017-05-16 00:00:00.008 25746":    "2017-05-16T00:00:00.008Z",
		"2024/05/06 07:08:09 [error] 7#7":                                "2024-05-06T07:08:09Z",
		`192.0.2.1 - - [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0"`:    "2000-10-10T20:55:36Z",
		"[Sun Dec 04 04:47:44.250 2005] [notice] ok":                     "2005-12-04T04:47:44.25Z",
		"1:M 06 May 2024 07:08:09.123 * Ready":                           "2024-05-06T07:08:09.123Z",
		"May 06, 2024 7:08:09 PM org.apache.catalina.startup":            "2024-05-06T19:08:09Z",
		"06.05.2024 07:08:09 Start":                                      "2024-05-06T07:08:09Z",
		"31/01/2024 07:08:09 only the day can be first":                  "2024-01-31T07:08:09Z",
		"1/31/2024 12:08:09 AM only the month can be first":              "2024-01-31T00:08:09Z",
		"Feb  3 06:55:46 host sshd[24200]: no year, so the latest":       "2025-02-03T06:55:46Z",
		"<34>Dec 10 06:55:46 host sshd[24200]: not the coming December":  "2024-12-10T06:55:46Z",
		"Feb 29 06:55:46 host cron: the latest year that had such a day": "2024-02-29T06:55:46Z",
	} {
		assert.Equal(t, []string{want}, findAll(t, Options{}, line), line)
	}
}

func TestGivenLayouts(t *testing.T) {
	for _, c := range []struct{ layout, line, want string }{
		{"%y%m%d %H%M%S", "081109 203615 148 INFO dfs.DataNode", "2008-11-09T20:36:15Z"},
		{"%Y%m%d-%H:%M:%S:%L", "20171223-22:15:29:606|Step_LSC", "2017-12-23T22:15:29.606Z"},
		{"%F %T.%f", "x 2017-05-16 00:00:00.008 y", "2017-05-16T00:00:00.008Z"},
		{"%F_%T", "api.log.1.2017-05-16_13:53:08 2017-05-16 00:00:00.008", "2017-05-16T13:53:08Z"},
		{"%d/%m/%Y %I:%M %p", "at 01/02/2024 01:30 pm", "2024-02-01T13:30:00Z"},
		{"[%m.%d %T]", "[10.30 16:49:06] chrome.exe", "2024-10-30T16:49:06Z"},
		{"%s", "pid=4242 audit(1714979289.123:77)", "2024-05-06T07:08:09.123Z"},
		{"%Y-%j %T%z", "2024-060 00:00:00+01", "2024-02-28T23:00:00Z"},
		{"%b %e %T", "Jul  1 09:00:55 host", "2024-07-01T09:00:55Z"},
		{"100%% %F", "100% 2024-05-06", "2024-05-06T00:00:00Z"},
	} {
		layout, err := Compile(c.layout)
		require.NoError(t, err)
		assert.Equal(t, []string{c.want}, findAll(t, Options{Layout: layout}, c.line), c.layout)
	}
}

func TestBadLayouts(t *testing.T) {
	for layout, want := range map[string]string{"2006-01-02": "no strptime directives", "%Y %Q": `unknown directive "%Q"`, "%Y %": `unknown directive "%"`} {
		_, err := Compile(layout)
		assert.ErrorContains(t, err, want)
	}
}

func TestAYearlessLogRunsIntoTheNextYear(t *testing.T) {
	assert.Equal(t,
		[]string{"2021-03-01T00:00:00Z", "2021-12-31T23:59:59Z", "2022-01-01T00:00:01Z", "2021-12-31T23:59:58Z", "2022-01-01T00:00:02Z"},
		findAll(t, Options{Year: 2021}, "Mar  1 00:00:00", "Dec 31 23:59:59", "Jan  1 00:00:01", "Dec 31 23:59:58", "Jan  1 00:00:02"))
}

func TestTheRepeatedHourStaysInOrder(t *testing.T) {
	for zone, c := range map[string]struct{ lines, want []string }{
		"Europe/Berlin": {
			[]string{"2024-10-27 02:10:00", "2024-10-27 02:50:00", "2024-10-27 02:05:00"},
			[]string{"2024-10-27T00:10:00Z", "2024-10-27T00:50:00Z", "2024-10-27T01:05:00Z"},
		},
		"America/New_York": {
			[]string{"2024-11-03 00:50:00", "2024-11-03 01:50:00", "2024-11-03 01:05:00"},
			[]string{"2024-11-03T04:50:00Z", "2024-11-03T05:50:00Z", "2024-11-03T06:05:00Z"},
		},
	} {
		location, err := time.LoadLocation(zone)
		require.NoError(t, err)
		assert.Equal(t, c.want, findAll(t, Options{Zone: location}, c.lines...), zone)
	}
}

func TestALaterDateSettlesTheOrderOfDayAndMonth(t *testing.T) {
	assert.Equal(t, []string{"2024-02-01T10:00:00Z", "2024-02-13T10:00:00Z"}, findAll(t, Options{}, "01/02/2024 10:00:00", "13/02/2024 10:00:00"))
}

func TestWhatCannotBeKnownIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"01/02/2024 10:00:00":          "give --time-layout '%d/%m/%Y %T' or '%m/%d/%Y %T'",
		"Mon Jan  1 10:00:00 CET 2024": "give the zone with --timezone",
		"2023-02-29 10:00:00":          "is not a time",
		"yesterday":                    "is not a time",
	} {
		_, err := NewParser(Options{}, []string{text}).Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAgreesWithPackageTime(t *testing.T) {
	layouts := []string{time.RFC3339Nano, time.RFC1123Z, time.RubyDate, "02/Jan/2006:15:04:05 -0700", "2006-01-02 03:04:05.000 PM Z07:00"}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "quarters"))
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		text := time.UnixMilli(rapid.Int64Range(0, 1<<42).Draw(t, "millis")).In(zone).Format(layout)
		want, err := time.Parse(layout, text)
		require.NoError(t, err)
		line := "host-7 [" + text + "] 12 things"
		got, err := NewParser(Options{}, []string{line}).Find(line)
		require.NoError(t, err, line)
		require.Equal(t, want.UnixMilli(), got, line)
	})
}

func TestTypedSpansAndTimes(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "+90s": 90 * time.Second, "2d": 48 * time.Hour, "1d 1h30m": 1530 * time.Minute} {
		got, err := ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "5", "-1s", "5 minutes"} {
		_, err := ParseDuration(text)
		assert.Error(t, err, text)
	}
	_, err := ParseTime("Jan 1 10:00:00", time.UTC)
	assert.Error(t, err, "a typed time needs a year")
}

func FuzzParser(f *testing.F) {
	f.Add("%F %T%z", "x 2024-02-29 23:59:60+01:0")
	f.Add("%b %d %T %Z", "Feb 29 01:02:03 CET")
	f.Fuzz(func(_ *testing.T, layoutText, line string) {
		layout, _ := Compile(layoutText) // nil, after an error, tries the common layouts
		p := NewParser(Options{Layout: layout, Now: now}, []string{line})
		_, _ = p.Find(line)
		_, _ = p.Parse(line)
	})
}
