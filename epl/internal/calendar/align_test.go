package calendar

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestAlign(t *testing.T) {
	for _, c := range []struct {
		zone, t      string
		span         int64
		start        string
		actualLength int64
	}{
		{"UTC", "2024-01-01T10:15:00Z", 15 * minute, "2024-01-01T10:15:00Z", 15 * minute},
		{"UTC", "1969-12-31T23:59:59Z", hour, "1969-12-31T23:00:00Z", hour},
		{"Asia/Kathmandu", "2024-01-01T10:59:00+05:45", hour, "2024-01-01T10:00:00+05:45", hour},
		{"Asia/Kathmandu", "1970-01-01T00:08:00Z", 7 * minute, "1970-01-01T00:07:00Z", 7 * minute},
		{"America/New_York", "2024-03-10T12:00:00-04:00", day, "2024-03-10T00:00:00-05:00", 23 * hour},
		{"America/New_York", "2024-11-03T00:10:00-04:00", day, "2024-11-03T00:00:00-04:00", 25 * hour},
		{"America/New_York", "2024-11-03T01:10:00-05:00", hour, "2024-11-03T01:00:00-05:00", hour},
		{"America/New_York", "2024-11-03T23:00:00-05:00", week, "2024-10-28T00:00:00-04:00", week + hour},
		{"America/Havana", "2024-11-03T12:00:00-05:00", day, "2024-11-03T00:00:00-04:00", 25 * hour},
		{"America/Havana", "2024-03-10T12:00:00-04:00", day, "2024-03-10T01:00:00-04:00", 23 * hour},
	} {
		zone := must(time.LoadLocation(c.zone))
		if start, end := Align(at(c.t), c.span, zone); start != at(c.start) || end-start != c.actualLength {
			t.Errorf("%+v: got %s to %s", c, in(start, zone), in(end, zone))
		}
	}
}

func TestAlignedIntervalsTileTime(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	spans := []int64{1, 7 * minute, 15 * minute, 20 * minute, 45 * minute, hour, 90 * minute, 2 * hour, day, 2 * day, week}
	for range 5000 {
		zone, now := nearChange(r)
		span := spans[r.IntN(len(spans))]
		start, end := Align(now, span, zone)
		for _, inside := range []int64{start, end - 1} {
			if s, e := Align(inside, span, zone); s != start || e != end || now < start || now >= end {
				t.Fatalf("%d ms at %s in %s: %d to %d, but %d to %d at %d", span, in(now, zone), zone, start, end, s, e, inside)
			}
		}
		if next, _ := Align(end, span, zone); next != end {
			t.Fatalf("%d ms at %s in %s: the next interval starts at %d, not %d", span, in(now, zone), zone, next, end)
		}
	}
}
