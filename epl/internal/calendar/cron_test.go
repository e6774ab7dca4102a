package calendar

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func at(rfc3339 string) int64 { return must(time.Parse(time.RFC3339, rfc3339)).UnixMilli() }

var (
	newYear = at("2024-01-01T00:00:00Z")
	newYork = must(time.LoadLocation("America/New_York"))
	// These change their clocks at midnight, by half an hour, or by a whole day.
	oddZones = []string{"America/New_York", "America/Havana", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia"}
)

// cronOf reads positions such as `*/5 1:3,7 last * 5last`.
func cronOf(spec string, zone *time.Location) (*Cron, error) {
	forms := map[string]string{"": "value", "*": "any", "*/": "step", ":": "range"}
	digits := regexp.MustCompile(`\d+`)
	var fields [][]Field
	for position := range strings.FieldsSeq(spec) {
		var union []Field
		for text := range strings.SplitSeq(position, ",") {
			field := Field{Form: digits.ReplaceAllString(text, "")}
			if form, ok := forms[field.Form]; ok {
				field.Form = form
			}
			for _, n := range digits.FindAllString(text, -1) {
				field.Args = append(field.Args, must(strconv.Atoi(n)))
			}
			union = append(union, field)
		}
		fields = append(fields, union)
	}
	return NewCron(fields, zone)
}

// firstTimes writes the first four times that next gives.
func firstTimes(from int64, zone *time.Location, layout string, next func(now, fired int64) (int64, bool)) string {
	var times []string
	for due, ok := next(from, 0); ok && len(times) < 4; due, ok = next(due, int64(len(times))) {
		times = append(times, in(due, zone).Format(layout))
	}
	return strings.Join(times, ", ")
}

func TestCron(t *testing.T) {
	const date, clock = "01-02", "02 15:04:05.999"
	for _, c := range [][3]string{
		// Esper's answers.
		{"0 0 */10 * *", date, "01-10, 01-20, 01-30, 02-10"},
		{"0 0 1:2,*/20 * *", date, "01-02, 01-20, 02-01, 02-02"},
		{"0 0 1,2 * 1,2", date, "01-02, 01-08, 01-09, 01-15"},
		{"0 0 1:31 * 1", date, "01-08, 01-15, 01-22, 01-29"},
		{"0 0 last * 1", date, "01-31, 02-29, 03-31, 04-30"},
		{"0 0 31 * *", date, "01-31, 03-31, 05-31, 07-31"},
		{"0 0 last * *", date, "01-31, 02-29, 03-31, 04-30"},
		{"0 0 * * 5last", date, "01-26, 02-23, 03-29, 04-26"},
		{"0 0 * * last", date, "01-06, 01-13, 01-20, 01-27"},
		{"0 0 * * */2", date, "01-02, 01-04, 01-06, 01-07"},
		{"0 0 31weekday * *", date, "01-31, 02-29, 03-29, 04-30"},
		{"0 0 * * 3weekday", date, "01-03, 02-02, 03-04, 04-03"},
		{"0 0 lastweekday * *", date, "01-31, 02-29, 03-29, 04-30"},
		{"*/25 0 1 * *", clock, "01 00:25:00, 01 00:50:00, 01 00:00:00, 01 00:25:00"},
		{"0 0 1 * * 5 1,500", clock, "01 00:00:05.001, 01 00:00:05.5, 01 00:00:05.001, 01 00:00:05.5"},
		// Those that Esper gets wrong, or that take years.
		{"0 0 1weekday 6 *", date, "06-03, 06-02, 06-01, 06-01"},
		{"0 0 5last * *", date, "05-31, 05-31, 05-31, 05-31"},
		{"0 0 * */2 1", date, "02-05, 02-12, 02-19, 02-26"},
		{"0 0 * * 7", date, "01-07, 01-14, 01-21, 01-28"},
		{"0 23:1 * * *", clock, "01 01:00:00, 01 23:00:00, 02 00:00:00, 02 01:00:00"},
		{"0 0 29 2 *", "2006", "2024, 2028, 2032, 2036"},
		{"0 0 30 2 *", date, ""},
	} {
		cron := must(cronOf(c[0], time.UTC))
		if got := firstTimes(newYear, nil, c[1], func(now, _ int64) (int64, bool) { return cron.Next(now) }); got != c[2] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[2])
		}
	}
}

func TestCronWhenTheClocksChange(t *testing.T) {
	const spring, autumn = "2024-03-10T00:45:00-05:00", "2024-11-03T00:45:00-04:00"
	for _, c := range [][3]string{
		{"30 2 * * *", spring, "10 03:00 EDT, 11 02:30 EDT, 12 02:30 EDT, 13 02:30 EDT"},
		{"30 * * * *", spring, "10 01:30 EST, 10 03:30 EDT, 10 04:30 EDT, 10 05:30 EDT"},
		{"30 1 * * *", autumn, "03 01:30 EDT, 04 01:30 EST, 05 01:30 EST, 06 01:30 EST"},
		{"30 * * * *", autumn, "03 01:30 EDT, 03 01:30 EST, 03 02:30 EST, 03 03:30 EST"},
		{"0 12 * * *", "2040-12-29T13:00:00-05:00", "30 12:00 EST, 31 12:00 EST, 01 12:00 EST, 02 12:00 EST"},
	} {
		cron := must(cronOf(c[0], newYork))
		if got := firstTimes(at(c[1]), newYork, "02 15:04 MST", func(now, _ int64) (int64, bool) { return cron.Next(now) }); got != c[2] {
			t.Errorf("%s from %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// nearChange returns a zone, and a time within a day of a change of its clocks or of a year's end.
func nearChange(r *rand.Rand) (*time.Location, int64) {
	zone := must(time.LoadLocation(oddZones[r.IntN(len(oddZones))]))
	t := at("2005-01-01T00:00:00Z") + r.Int64N(40*365*day)
	if end := stretchAt(t, zone).end; inRange(end) {
		t = end
	}
	return zone, t + (r.Int64N(96)-48)*30*minute + r.Int64N(3) - 1
}

// A restart asks again from a later time, and must get the same answer.
func TestCronDoesNotDependOnWhenItIsAsked(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	specs := []string{"0 0 * * *", "30 2 * * *", "*/20 0:2 * * *", "15 * * * *", "45 23 * * *"}
	for range 3000 {
		zone, from := nearChange(r)
		spec := specs[r.IntN(len(specs))]
		cron := must(cronOf(spec, zone))
		due, ok := cron.Next(from)
		if !ok || due <= from || due > from+25*hour {
			t.Fatalf("%s after %s: got %s", spec, in(from, zone), in(due, zone))
		}
		for _, later := range []int64{from + r.Int64N(due-from), due - 1} {
			if again, _ := cron.Next(later); again != due {
				t.Fatalf("%s: %s after %s, but %s after %s", spec, in(due, zone), in(from, zone), in(again, zone), in(later, zone))
			}
		}
	}
}

func TestCronErrors(t *testing.T) {
	for spec, want := range map[string]string{
		"60 * * * *": "minutes: 60 is not between 0 and 59", "* * 0 * *": "days of the month: 0 is not between 1 and 31",
		"*/0 * * * *": "must be 1 or more", "* * * */13 *": "months: no value", "last * * * *": "only to days",
		"* * * *": "found 4 fields", "0 0 13 * 1:5": "write * for the other", "* * * * 8last": "8 is not between 0 and 7",
	} {
		if _, err := cronOf(spec, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}
