package calendar

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The counts of repetitions that are not numbers.
const (
	Forever int64 = -1
	// Unrepeated stands for no count at all. The schedule comes once: at its date, plus its period if
	// it has both. With a count of 1, it would come at the date itself.
	Unrepeated int64 = -2
)

// Schedule is the times of `timer:schedule`: a date, a period, or a period that repeats.
type Schedule struct {
	repetitions int64
	date        int64
	hasDate     bool
	period      Period // zero if there is none
	zone        *time.Location
}

// NewSchedule returns a schedule that first comes at date, or without one a period after it starts.
// A period that is not positive counts as none.
func NewSchedule(repetitions int64, date *int64, period *Period, zone *time.Location) *Schedule {
	s := &Schedule{repetitions: repetitions, zone: zone}
	if period != nil && period.Months >= 0 && period.Millis >= 0 {
		s.period = *period
	}
	if date != nil {
		s.date, s.hasDate = *date, true
	}
	if repetitions == Unrepeated {
		s.repetitions, s.date = 1, s.period.AddTo(s.date, zone)
	}
	return s
}

// ParseSchedule reads ISO 8601's [R[count]/][date/]period, or a date alone.
func ParseSchedule(iso string, zone *time.Location) (*Schedule, error) {
	s, err := parseSchedule(strings.Split(strings.TrimSpace(iso), "/"), zone)
	if err != nil {
		return nil, fmt.Errorf("invalid schedule %q: %w", iso, err)
	}
	return s, nil
}

func parseSchedule(parts []string, zone *time.Location) (*Schedule, error) {
	repetitions := Unrepeated
	if count, ok := strings.CutPrefix(parts[0], "R"); ok {
		n, err := strconv.ParseUint(count, 10, 63)
		if repetitions, parts = int64(n), parts[1:]; count == "" {
			repetitions = Forever
		} else if err != nil {
			return nil, fmt.Errorf("%q is not a number of repetitions", count)
		}
	}
	var date *int64
	if len(parts) > 0 && !strings.HasPrefix(parts[0], "P") {
		t, ok := ParseISO(parts[0], zone)
		if !ok {
			return nil, fmt.Errorf("%q is not a date such as 2024-03-01T09:00:00Z", parts[0])
		}
		if date, parts = &t, parts[1:]; len(parts) == 0 && repetitions == Unrepeated {
			return NewSchedule(repetitions, date, nil, zone), nil
		}
	}
	if len(parts) != 1 {
		return nil, errors.New("it must end with one period, as in R3/2024-03-01T09:00:00Z/PT1H")
	}
	period, ok := parseISOPeriod(parts[0])
	if !ok || period == (Period{}) {
		return nil, fmt.Errorf("%q is not a positive period such as P1DT12H", parts[0])
	}
	return NewSchedule(repetitions, date, &period, zone), nil
}

// Next returns the first time after now, for a schedule that was started at started and has come
// fired times. Dates that had passed by then count among its repetitions.
func (s *Schedule) Next(started, now, fired int64) (due int64, ok bool) {
	due = s.date
	if !s.hasDate {
		due = s.period.AddTo(started, s.zone)
	}
	if !inRange(due) || !inRange(now) || s.period == (Period{}) && due <= now {
		return 0, false
	}
	var passed int64
	if s.period.Months == 0 && due <= now {
		passed = (now-due)/s.period.Millis + 1
		due = s.period.Times(passed).AddTo(due, s.zone)
	}
	// Esper adds one period at a time, so a 31st that has once become a 30th stays that.
	for ; due <= now; passed++ {
		due = s.period.AddTo(due, s.zone)
	}
	if s.hasDate {
		fired = max(fired, passed)
	}
	if !inRange(due) || s.repetitions >= 0 && fired >= s.repetitions {
		return 0, false
	}
	return due, true
}
