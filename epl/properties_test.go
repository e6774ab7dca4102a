package epl_test

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/epl/internal/plan"
)

func TestOptimisationsChangeNoRow(t *testing.T) {
	eachSuite(t, func(t *testing.T, c recordedCase) {
		want := play{}.rows(t, c)
		for _, off := range plan.Optimisations {
			assert.Equal(t, want, play{options: []epl.Option{epl.Without(off)}}.rows(t, c), "%s without %s: %s", c.Name, off, c.Rules)
		}
		assert.Equal(t, want, play{options: []epl.Option{epl.Without(plan.Optimisations...)}}.rows(t, c), "%s without any: %s", c.Name, c.Rules)
	})
}

// restoring writes the engine out and reads it back, at one point in four.
func restoring(t *testing.T) func(*epl.Program, *epl.Engine) *epl.Engine {
	r := rand.New(rand.NewPCG(1, 2))
	return func(program *epl.Program, engine *epl.Engine) *epl.Engine {
		if r.IntN(4) > 0 {
			return engine
		}
		var stored bytes.Buffer
		_, err := engine.Snapshot().WriteTo(&stored)
		require.NoError(t, err)
		snapshot, err := epl.ReadSnapshot(&stored)
		require.NoError(t, err)
		restored, changes, err := program.Restore(snapshot)
		require.NoError(t, err)
		require.Len(t, changes.Kept, len(program.Rules()))
		return restored
	}
}

func TestRestoringChangesNoRow(t *testing.T) {
	eachSuite(t, func(t *testing.T, c recordedCase) {
		assert.Equal(t, play{}.rows(t, c), play{between: restoring(t)}.rows(t, c), "%s: %s", c.Name, c.Rules)
	})
}

func TestSheddingHoldsTheLimitAndSurvivesRestoring(t *testing.T) {
	const limit, irreducible = 700, 1500 // a rule cannot shed its own record, or its one group
	eachSuite(t, func(t *testing.T, c recordedCase) {
		within := func(_ *epl.Program, engine *epl.Engine) *epl.Engine {
			for _, stats := range engine.Stats() {
				require.LessOrEqual(t, stats.StateBytes, int64(limit+irreducible), "%s: %s", c.Name, c.Rules)
			}
			return engine
		}
		want := play{limit: limit, between: within}.rows(t, c)
		assert.Equal(t, want, play{limit: limit, between: restoring(t)}.rows(t, c), "%s: %s", c.Name, c.Rules)
	})
}

// Each shape is put in a context whose partitions end. Whatever they held must be freed with them.
func TestEndedPartitionsLeaveNothing(t *testing.T) {
	for _, c := range ownCases(t, 2) {
		if c.Rules = inEndingContext(c.Rules); c.Rules == "" {
			continue
		}
		var last *epl.Engine
		c.Events = append(c.Events, c.Events[len(c.Events)-1])
		play{between: func(_ *epl.Program, engine *epl.Engine) *epl.Engine { last = engine; return engine }}.rows(t, c)
		for _, rule := range last.Snapshot().Rules() {
			assert.Empty(t, rule.Records, "%s: %s", c.Name, c.Rules)
		}
	}
}

// inEndingContext returns "" for rules that have a context already, or cannot have one.
func inEndingContext(rules string) string {
	if strings.Contains(rules, "context") || strings.Contains(rules, "update istream") {
		return ""
	}
	statements := strings.SplitAfter(rules, ";")
	for i, statement := range statements {
		if at := statementStart.FindStringIndex(statement); at != nil && !strings.Contains(statement, "create schema") {
			statements[i] = statement[:at[0]] + "\ncontext Brief " + statement[at[0]:]
		}
	}
	return "create context Brief initiated by C(n = 1) terminated after 3 sec;\n" + strings.Join(statements, "")
}

var statementStart = regexp.MustCompile(`(?m)^(select|insert|on|create|into)\b`)
