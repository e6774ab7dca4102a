package stamp

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a date and time that a user typed, as unix milliseconds. It must have a year.
func ParseTime(text string, zone *time.Location) (int64, error) {
	const noYear = 1
	millis, err := NewParser(Options{Zone: zone, Year: noYear}, []string{text}).Parse(text)
	if err != nil || millis < 0 {
		return 0, fmt.Errorf("%.60q is not a time such as 2024-01-31T09:00:00Z", text)
	}
	return millis, nil
}

var leadingDays = regexp.MustCompile(`^\+?(\d{1,4})d`)

// ParseDuration reads a span that a user typed: Go's 1h30m, with d for days of 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	rest, days := strings.ReplaceAll(text, " ", ""), 0
	if found := leadingDays.FindStringSubmatch(rest); found != nil {
		days, _ = strconv.Atoi(found[1]) // the pattern allows only digits
		rest = "0s" + rest[len(found[0]):]
	}
	span, err := time.ParseDuration(rest)
	if span += time.Duration(days) * 24 * time.Hour; err != nil || span < 0 {
		return 0, fmt.Errorf("%.60q is not a span such as 500ms, 90s, 1h30m or 2d", text)
	}
	return span, nil
}
