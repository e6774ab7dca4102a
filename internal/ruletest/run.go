package ruletest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/replay"
	"github.com/otelcol-reflex/reflex/internal/rowprint"
)

// maxExtraRows is how many rows beyond those expected are kept and shown.
const maxExtraRows = 20

// Result is the outcome of one test.
type Result struct {
	Name    string
	Line    int
	Failure string // indented lines that say what went wrong, or "" for a pass
}

// Run runs each test on a fresh engine.
func (s *Suite) Run() []Result {
	results := make([]Result, len(s.tests))
	for i, t := range s.tests {
		results[i] = Result{Name: t.name.text, Line: t.name.line}
		if lines := t.run(s.Program, &s.detector); len(lines) > 0 {
			results[i].Failure = "    " + strings.Join(lines, "\n    ")
		}
	}
	return results
}

func (t *test) run(program *epl.Program, settings *detector.Settings) (failure []string) {
	timeline, binder := replay.NewTimeline(program), binding.New(program)
	defer timeline.Close()
	timeline.At(t.start)
	for _, e := range t.events {
		for i := range e.repeat {
			timeline.At(e.millis + i*e.every)
			binder.BindFields(&e.fields, e.typeName, e.text, timeline.Event)
		}
	}
	var rows []*epl.Match
	dropped := 0
	err := timeline.Run(program, replay.Run{
		Until: t.until, Detector: settings,
		OnMatch: func(m *epl.Match) {
			if len(rows) < len(t.expect)+maxExtraRows {
				rows = append(rows, m.Clone())
			} else {
				dropped++
			}
		},
		OnNotice: func(n epl.Notice) { failure = []string{"rule " + n.Rule.Name + ": " + n.Text} },
	})
	if err != nil {
		return []string{err.Error()}
	}
	if failure = append(failure, t.difference(rows)...); len(failure) == 0 {
		return nil
	}
	if dropped > 0 {
		failure = append(failure, fmt.Sprintf("and %d more rows", dropped))
	}
	for _, finding := range binder.Findings() {
		failure = append(failure, "note: "+finding.Message)
	}
	return failure
}

// difference lists all rows, then the missing ones, unless they are just those expected.
func (t *test) difference(rows []*epl.Match) (lines []string) {
	owners, missing := t.pair(rows)
	if len(missing) == 0 && len(rows) == len(t.expect) {
		return nil
	}
	var unexpected []*epl.Match
	for i, m := range rows {
		verdict := "as expected  "
		if owners[i] == nil {
			verdict, unexpected = "unexpected   ", append(unexpected, m)
		}
		lines = append(lines, verdict+join(offset(m.Time.UnixMilli()-t.start), m.Rule.Name, m.State, string(rowprint.AppendColumns(nil, m))))
	}
	for _, x := range missing {
		lines = append(lines, fmt.Sprintf("missing      %s  (line %d)", x.describe(t.start), x.line))
		if nearest := t.nearest(x, unexpected); nearest != nil {
			lines = append(lines, "             in the nearest row, "+strings.Join(nearest, "; "))
		}
	}
	return lines
}

// pair gives each expectation a row of its own, where possible. One that says little may have to
// give its row up to one that says more, so this is a bipartite matching, by augmenting paths.
func (t *test) pair(rows []*epl.Match) (owners, missing []*expectation) {
	owners = make([]*expectation, len(rows))
	var place func(x *expectation, tried []bool) bool
	place = func(x *expectation, tried []bool) bool {
		for _, free := range []bool{true, false} {
			for i, m := range rows {
				if tried[i] || (owners[i] == nil) != free || m.Rule.Name != x.Rule.text || x.differences(m, t.start) != nil {
					continue
				}
				if tried[i] = true; free || place(owners[i], tried) {
					owners[i] = x
					return true
				}
			}
		}
		return false
	}
	for i := range t.expect {
		if !place(&t.expect[i], make([]bool, len(rows))) {
			missing = append(missing, &t.expect[i])
		}
	}
	return owners, missing
}

func (t *test) nearest(x *expectation, rows []*epl.Match) []string {
	var all [][]string
	for _, m := range rows {
		if m.Rule.Name == x.Rule.text {
			all = append(all, x.differences(m, t.start))
		}
	}
	if len(all) == 0 {
		return nil
	}
	return slices.MinFunc(all, func(a, b []string) int { return len(a) - len(b) })
}
