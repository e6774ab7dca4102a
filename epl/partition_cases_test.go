package epl_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/otelcol-reflex/reflex/epl"
)

var assembledCount = flag.Int("assembled", 200, "how many programs the partition tests put together from testdata/parts.epl")

// assembledCases are seeded random programs whose statements feed one another and share stores and a variable.
func assembledCases(t testing.TB) (cases []recordedCase) {
	declarations, text, _ := strings.Cut(sources(t, "testdata/parts.epl")[0].Text, "\n\n")
	parts := strings.Split(strings.TrimSpace(text), "\n")
	types, keys := []string{"A", "B", "C", "X", "Y", "Z"}, []string{"k", "k", "n", "text"}
	for seed := range *assembledCount {
		r, rules := rand.New(rand.NewPCG(11, uint64(seed))), declarations
		var inserted []int
		for i := range 2 + r.IntN(6) {
			in, also := r.IntN(3), r.IntN(3)
			if len(inserted) > 0 && r.IntN(3) > 0 {
				in = inserted[r.IntN(len(inserted))]
			}
			part, out := parts[r.IntN(len(parts))], max(in+1, 3+r.IntN(2))
			for i == 0 && !strings.Contains(part, "into") {
				part = parts[r.IntN(len(parts))]
			}
			switch {
			case strings.Contains(part, "into W") || strings.Contains(part, "into Last") || strings.Contains(part, "update W"):
				in = also // or a store could feed itself
			case strings.Contains(part, "$out") && out < len(types)-1:
				inserted = append(inserted, out)
			case r.IntN(2) == 0:
				in, also = also, in
			}
			rules += "\n" + strings.NewReplacer("$in", types[in], "$also", types[also], "$out", types[out],
				"$key", keys[r.IntN(len(keys))], "$other", "x", "$name", fmt.Sprint("Context", i)).Replace(part)
		}
		cases = append(cases, recordedCase{Name: fmt.Sprint("assembled program ", seed), Rules: rules, Events: randomEvents(r, 80)})
	}
	return cases
}

// scriptCases are the tests of testdata's scripts whose rules compile.
func scriptCases(t testing.TB) (cases []recordedCase) {
	for _, script := range sources(t, "testdata/*.txt") {
		parts := strings.Split(script.Text, "\n\ntest ")
		for _, test := range parts[1:] {
			name, body, _ := strings.Cut(test, "\n")
			c := recordedCase{Name: script.Name + ": " + name, Events: []map[string]any{{"@time": float64(scriptStart.UnixMilli())}}}
			for line := range strings.Lines(parts[0] + "\n" + body) {
				if strings.HasPrefix(line, "at ") {
					at, eventType, properties := parseStep(t, line)
					event := map[string]any{"@time": float64(at.UnixMilli())}
					if maps.Copy(event, properties); properties != nil {
						event["@event"] = eventType
					}
					c.Events = append(c.Events, event)
				} else if !strings.HasPrefix(line, "=>") && !strings.HasPrefix(line, "# ") {
					c.Rules += line
				}
			}
			if _, err := epl.Compile(c.Rules); err == nil {
				cases = append(cases, c)
			}
		}
	}
	return cases
}
