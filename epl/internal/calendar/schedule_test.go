package calendar

import (
	"math"
	"strings"
	"testing"
)

func TestSchedulesAnswerAsEsper(t *testing.T) {
	for iso, want := range map[string]string{
		"PT1H":                         "01-01 01:00",
		"R/PT9H":                       "01-01 09:00, 01-01 18:00, 01-02 03:00, 01-02 12:00",
		"R2/PT1H":                      "01-01 01:00, 01-01 02:00",
		"R0/PT1H":                      "",
		"R3/P1M1W":                     "02-08 00:00, 03-15 00:00, 04-22 00:00",
		"2024-01-01T05:00:00Z":         "01-01 05:00",
		"2024-01-01T00:00:00Z":         "",
		"2024-01-01T05:00:00Z/PT1H":    "01-01 06:00",
		"2023-12-31T20:30:00Z/PT1H":    "",
		"R1/2024-01-01T05:00:00Z/PT1H": "01-01 05:00",
		"R3/2023-12-31T22:30:00Z/PT1H": "01-01 00:30",
		"R3/2024-01-01T00:00:00Z/PT1H": "01-01 01:00, 01-01 02:00",
		"R/2023-10-31T00:00:00Z/P1M":   "01-30 00:00, 02-29 00:00, 03-29 00:00, 04-29 00:00",
	} {
		s := must(ParseSchedule(iso, nil))
		if got := firstTimes(newYear, nil, "01-02 15:04", func(now, fired int64) (int64, bool) { return s.Next(newYear, now, fired) }); got != want {
			t.Errorf("%s: got %s, want %s", iso, got, want)
		}
	}
}

func TestScheduleErrors(t *testing.T) {
	for iso, want := range map[string]string{
		"": "not a date", "Rx/PT1H": "repetitions", "R2/PT1.5S": "period", "R/PT0S": "positive", "R2": "one period",
		"R2/2024-01-01T05:00:00Z": "one period", "PT1H/2024-01-01T05:00:00Z": "one period", "2024-02-30/P1D": "not a date",
	} {
		if _, err := ParseSchedule(iso, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", iso, err, want)
		}
	}
}

func FuzzSchedule(f *testing.F) {
	f.Add("R3/2023-12-31T22:30:00+01:00/P1Y2M3W4DT5H6M7S")
	f.Add("R/0001/P99999999999999999999M")
	f.Fuzz(func(t *testing.T, iso string) {
		if s, err := ParseSchedule(iso, newYork); err == nil {
			if due, ok := s.Next(newYear, newYear+day, 0); ok && due <= newYear+day {
				t.Errorf("%s is due in the past", iso)
			}
		}
	})
}

func TestPeriods(t *testing.T) {
	for _, c := range []struct {
		from   string
		period Period
		want   int64
	}{
		{"2024-01-31T09:00:00-05:00", Period{Months: 1}, at("2024-02-29T09:00:00-05:00")},
		{"2024-01-31T09:00:00-05:00", Period{Months: 1, Millis: hour}.Times(3), at("2024-04-30T12:00:00-04:00")},
		{"2024-03-31T09:00:00-04:00", Period{Months: -13}, at("2023-02-28T09:00:00-05:00")},
		{"2024-02-10T02:30:00-05:00", Period{Months: 1}, at("2024-03-10T03:30:00-04:00")},
		{"2024-01-01T00:00:00Z", Period{Millis: day}.Times(math.MaxInt64), math.MaxInt64},
		{"2024-01-01T00:00:00Z", Period{Months: -2}.Times(math.MaxInt64), math.MinInt64},
	} {
		if got := c.period.AddTo(at(c.from), newYork); got != c.want {
			t.Errorf("%s plus %v: got %s", c.from, c.period, in(got, newYork))
		}
	}
}
