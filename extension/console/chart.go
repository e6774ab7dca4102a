package console

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	usualPoints, maxPoints = 100, 1000
	maxSeries              = 10
	day                    = 24 * time.Hour
)

// roundSteps are the steps that read well on an axis.
var roundSteps = []time.Duration{
	time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 7 * day, 30 * day, 365 * day,
}

type chartQuery struct {
	historyFilter
	// Without it, avg if there is a column, and else count.
	Function string `json:"function,omitempty" jsonschema:"enum=count,enum=avg,enum=min,enum=max,enum=sum"`
	// A column of numbers.
	Column string `json:"column,omitempty"`
	// A column, or reflex.rule: a series for each of its values.
	GroupBy string `json:"group_by,omitempty"`
	// About the most points to give: 100 unless set, and 1,000 at most.
	Points uint16 `json:"points,omitempty"`
}

type chart struct {
	// When each step starts, in Unix milliseconds.
	Times       []int64 `json:"times"`
	StepSeconds float64 `json:"step_seconds"`
	// The ten with the most matches.
	Series []series `json:"series"`
	// How many more series there are.
	Omitted int `json:"omitted"`
	// How many matches there are in all.
	Total int64 `json:"total"`
}

type series struct {
	Name string `json:"name"`
	// One for each step. Where there is no match, a count is 0 and anything else null.
	Values []*float64 `json:"values"`
}

func (c *console) chartHistory(call *call, p chartQuery) (*chart, error) {
	summary := registry.Summary{Function: cmp.Or(p.Function, "avg"), Column: p.Column, GroupBy: p.GroupBy}
	if p.Function == "count" || p.Function == "" && p.Column == "" {
		summary.Function, summary.Column = "count", ""
	} else if p.Column == "" || !slices.Contains([]string{"avg", "min", "max", "sum"}, summary.Function) {
		return nil, probe.Errorf(probe.Invalid, "function must be count, or with a column avg, min, max or sum")
	}
	archive, selection, err := c.selection(p.historyFilter)
	if err != nil {
		return nil, err
	}
	if selection.From.IsZero() || selection.Until.IsZero() {
		first, last, err := archive.Span(call.context(), selection)
		if err != nil {
			return nil, err
		}
		if selection.From.IsZero() {
			selection.From = first
		} else if now := c.clock.Now(); now.After(last) {
			last = now
		}
		selection.Until = cmp.Or(selection.Until, last.Add(time.Millisecond))
	}
	if selection.From.IsZero() || !selection.From.Before(selection.Until) {
		return &chart{Times: []int64{}, Series: []series{}}, nil
	}
	least := selection.Until.Sub(selection.From) / time.Duration(min(cmp.Or(int(p.Points), usualPoints), maxPoints))
	at, _ := slices.BinarySearch(roundSteps, least)
	summary.Step = roundSteps[min(at, len(roundSteps)-1)]
	summary.Start = selection.From.Truncate(summary.Step)
	buckets, err := archive.Summarize(call.context(), selection, summary)
	if err != nil {
		return nil, err
	}
	return newChart(summary, selection.Until, buckets), nil
}

func newChart(summary registry.Summary, until time.Time, buckets []registry.Bucket) *chart {
	c := &chart{StepSeconds: summary.Step.Seconds()}
	for t := summary.Start; t.Before(until); t = t.Add(summary.Step) {
		c.Times = append(c.Times, t.UnixMilli())
	}
	counts := map[string]int64{}
	for _, b := range buckets {
		counts[b.Group] += b.Count
		c.Total += b.Count
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	c.Omitted = max(0, len(names)-maxSeries)
	names = names[:len(names)-c.Omitted]
	var empty *float64
	if summary.Column == "" {
		empty = new(0.0)
	}
	c.Series = each(names, func(name string) series { return series{name, slices.Repeat([]*float64{empty}, len(c.Times))} })
	for _, b := range buckets {
		if at := slices.Index(names, b.Group); at >= 0 && b.Step >= 0 && b.Step < len(c.Times) && !math.IsNaN(b.Value) && !math.IsInf(b.Value, 0) {
			c.Series[at].Values[b.Step] = &b.Value
		}
	}
	return c
}
