package calendar

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var isoLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	"2006-01-02Z07:00", time.DateOnly, "2006-01", "2006",
}

// ParseISO reads an ISO 8601 date, with or without a time. One that has no offset is in zone.
func ParseISO(text string, zone *time.Location) (int64, bool) {
	for _, layout := range isoLayouts {
		t, err := time.ParseInLocation(layout, text, time.UTC)
		if err == nil && strings.Contains(layout, "Z") {
			return t.UnixMilli(), true
		} else if err == nil {
			return instantOf(t, zone), true
		}
	}
	return 0, false
}

var (
	isoPeriod      = regexp.MustCompile(`^P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$`)
	isoPeriodUnits = [...]Period{{12, 0}, {1, 0}, {0, week}, {0, day}, {0, hour}, {0, minute}, {0, second}}
)

func parseISOPeriod(text string) (sum Period, ok bool) {
	counts := isoPeriod.FindStringSubmatch(text)
	if counts == nil {
		return sum, false
	}
	for i, unit := range isoPeriodUnits {
		n, _ := strconv.ParseInt(counts[i+1], 10, 64) // 0 if absent, and the greatest if too large
		part := unit.Times(n)
		sum = Period{saturatingAdd(sum.Months, part.Months), saturatingAdd(sum.Millis, part.Millis)}
	}
	return sum, true
}
