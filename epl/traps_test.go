package epl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// suggested returns the rules with the statement that a warning is about replaced by the one in its hint.
func suggested(program *epl.Program, rules string, w *epl.Diagnostic) (string, bool) {
	_, meant, ok := strings.Cut(w.Hint, ":\n")
	for _, rule := range program.Rules() {
		if w.Line >= rule.Line && w.Line <= rule.Line+strings.Count(rule.Text, "\n") {
			return strings.Replace(rules, rule.Text, meant, 1), ok
		}
	}
	return strings.Replace(rules, strings.TrimSuffix(w.Source, ";"), meant, 1), ok // a declaration, on one line
}

// Each line of a case is another spelling of its trap.
func TestTraps(t *testing.T) {
	golden(t, "traps.txt", func(t *testing.T, spellings string, schemas epl.Option) string {
		var out strings.Builder
		for line := range strings.Lines(spellings) {
			rules := strings.ReplaceAll(line, "; ", ";\n")
			program, err := epl.Compile(rules, schemas)
			if !assert.NoError(t, err) || !assert.NotEmpty(t, program.Warnings(), rules) {
				continue
			}
			for _, w := range program.Warnings() {
				fmt.Fprintf(&out, "%s: %s\n  %s\n", string([]rune(w.Source)[w.Column-1:][:w.Length]), w.Message, strings.ReplaceAll(w.Hint, "\n", "\n  "))
				if meant, ok := suggested(program, rules, w); ok {
					if mended, err := epl.Compile(meant, schemas); assert.NoError(t, err) {
						assert.Less(t, strings.Count(mended.Warnings().Error(), w.Message), strings.Count(program.Warnings().Error(), w.Message), meant)
					}
				}
			}
		}
		return out.String()
	})
}

func TestCorrectRulesHaveNoWarning(t *testing.T) {
	schemas, _, _ := strings.Cut(sources(t, "testdata/golden/traps.txt")[0].Text, "\n-- ")
	program, err := epl.CompileSources(sources(t, "testdata/golden/correct.epl"), epl.WithSchemas(epl.Source{Text: schemas}))
	require.NoError(t, err)
	assert.Empty(t, program.Warnings().Error())
}

func TestRecipesHaveNoWarning(t *testing.T) {
	for _, c := range conformanceFiles(t, "recipes") {
		program, err := epl.Compile(c.Rules)
		require.NoError(t, err, c.Name)
		assert.Empty(t, program.Warnings().Error(), c.Name)
	}
}

// The recorded cases are every odd corner of the language, and many of them fall into a trap.
func TestEverySuggestionCompiles(t *testing.T) {
	eachSuite(t, func(t *testing.T, c recordedCase) {
		program, err := epl.Compile(c.Rules)
		require.NoError(t, err, c.Name)
		for _, w := range program.Warnings() {
			if meant, ok := suggested(program, c.Rules, w); ok {
				_, err := epl.Compile(meant)
				assert.NoError(t, err, "%s: %s", c.Name, w)
			}
		}
	})
}

func FuzzWarningsAndPlans(f *testing.F) {
	schemas, cases, _ := strings.Cut(sources(f, "testdata/golden/traps.txt")[0].Text, "\n-- ")
	for line := range strings.Lines(cases + sources(f, "testdata/golden/correct.epl")[0].Text) {
		if strings.HasSuffix(line, ";\n") {
			f.Add(line)
		}
	}
	f.Fuzz(func(_ *testing.T, rules string) {
		if program, err := epl.Compile(schemas + rules); err == nil {
			_ = program.Warnings().Error() + program.Explain()
		}
	})
}

func TestWarningsAreLimited(t *testing.T) {
	program, err := epl.Compile("create schema A(n int); select * from A where " + strings.Repeat("n = null or ", 3000) + "false")
	require.NoError(t, err)
	assert.Len(t, program.Warnings(), 1000)
	assert.Equal(t, "write is null", program.Warnings()[0].Hint, "a long statement is not repeated")
}
