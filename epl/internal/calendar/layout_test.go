package calendar

import (
	"math/rand/v2"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"2024-02-30", "yyyy-MM-dd", "2024-03-01T00:00:00-05:00"},
		{"2024-2-3 tail", "yyyy-MM-dd", "2024-02-03T00:00:00-05:00"},
		{"240203", "yyMMdd", "2024-02-03T00:00:00-05:00"},
		{"Feb  3 10:11:12", "MMM d HH:mm:ss", "1970-02-03T10:11:12-05:00"},
		{"03/feb/2024:10:11:12 +0130", "dd/MMM/yyyy:HH:mm:ss Z", "2024-02-03T10:11:12+01:30"},
		{"2024-02-03T10:11:12.5Z", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-02-03T10:11:12.005Z"},
		{"2024-02-03T10:11:12.123456Z", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSX", "2024-02-03T10:11:12.123Z"},
		{"7/4/99 12:05 am PDT", "M/d/yy h:mm a z", "1999-07-04T00:05:00-07:00"},
		{"2024 1 GMT+1:30", "yyyy H z", "2024-01-01T01:00:00+01:30"},
		{"2024-03-10 02:30", "yyyy-MM-dd HH:mm", "2024-03-10T03:30:00-04:00"},
		{"2024-11-03 01:30", "yyyy-MM-dd HH:mm", "2024-11-03T01:30:00-05:00"},
		{"2024-02", "yyyy-MM-dd", ""},
		{"2024 XYZ", "yyyy z", ""},
		{"99999999999", "yyyy", ""},
	} {
		if got, ok := must(NewLayout(c[1])).Parse(c[0], newYork); ok != (c[2] != "") || ok && got != at(c[2]) {
			t.Errorf("%q: got %s, %v", c, in(got, newYork), ok)
		}
	}
}

func TestFormattedTimesParseBack(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, pattern := range []string{
		"yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "yyyyMMddHHmmssSSSZ", "EEEE, MMMM d yy G h:m:s.S a XX", "YYYY-'W'ww-u kk:mm:ss,SSS Z", "y D K a m s S Z",
	} {
		layout := must(NewLayout(pattern))
		for range 300 {
			zone, want := nearChange(r)
			text := string(layout.Append(nil, want, zone))
			if got, ok := layout.Parse(text, nil); !ok || got != want {
				t.Fatalf("%s as %s: got %s, %v", text, pattern, in(got, zone), ok)
			}
		}
	}
}

func FuzzLayout(f *testing.F) {
	f.Add("EEE, d MMM yy h:mm a 'o''clock' zzzz", "Sat, 3 Feb 24 1:02 PM o'clock GMT+1")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		layout, err := NewLayout(pattern)
		if err != nil {
			return
		}
		if parsed, ok := layout.Parse(text, newYork); ok && len(layout.Append(nil, parsed, newYork)) < len(layout.elements) {
			t.Errorf("%q wrote nothing for a part of %d", pattern, parsed)
		}
	})
}
