package epl_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
)

var (
	// An example is rules, perhaps titled "wrong", and perhaps a script of events and rows as in testdata.
	manualExample = regexp.MustCompile("(?s)```sql([^\n]*)\n(.*?)```(?:\\s*```text\n(.*?)\n```)?")
	manualGo      = regexp.MustCompile("(?s)```go\n(.*?)```")
	// A row of a table whose first cell is an expression and whose second is its value.
	manualValue = regexp.MustCompile("(?m)^\\| `([^`]+)` \\| is `([^`]+)`")
)

func manualPage(t *testing.T, name string) string { return sources(t, "../docs/"+name)[0].Text }

// The first example of a page declares the event types of the others.
func TestTheManualsExamples(t *testing.T) {
	for _, name := range []string{"language.md", "functions.md", "traps.md"} {
		page := manualPage(t, name)
		examples := manualExample.FindAllStringSubmatch(page, -1)
		require.Greater(t, len(examples), 1, name)
		for _, example := range examples[1:] {
			types, wrong, rules, script := examples[0][2], strings.Contains(example[1], "wrong"), example[2], example[3]
			program, err := epl.Compile(types + rules)
			if !assert.NoError(t, err, name) {
				continue
			}
			assert.Equal(t, wrong, len(program.Warnings()) > 0, "%s: %s%s", name, rules, program.Warnings())
			if script == "" {
				continue
			}
			got := strings.TrimPrefix(runScript(t, types, rules+script), rules)
			if page = strings.Replace(page, example[0], strings.Replace(example[0], script, got, 1), 1); !*updateScripts {
				assert.Equal(t, script, got, "%s: %s", name, rules)
			}
		}
		if *updateScripts {
			require.NoError(t, os.WriteFile("../docs/"+name, []byte(page), 0o600))
		}
	}
}

func TestTheManualsValues(t *testing.T) {
	rows := manualValue.FindAllStringSubmatch(manualPage(t, "language.md")+manualPage(t, "functions.md"), -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		script := "select " + strings.ReplaceAll(row[1], `\|`, "|") + " as v from A\nat 0s A"
		assert.Equal(t, script+"\n=> 0s v="+row[2], runScript(t, "create schema A();", script))
	}
}

func TestTheManualNamesEveryFunction(t *testing.T) {
	words := regexp.MustCompile(`\w+`).FindAllString(manualPage(t, "functions.md"), -1)
	for _, name := range slices.Concat(builtin.FunctionNames(), builtin.MethodNames(), builtin.EnumerationNames(), aggregate.Names()) {
		assert.True(t, slices.Contains(words, name[strings.LastIndex(name, ".")+1:]), name)
	}
}

func TestTheLibrarysGoIsFromItsExamples(t *testing.T) {
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	examples := squeezed(sources(t, "example_test.go")[0].Text)
	blocks := manualGo.FindAllStringSubmatch(manualPage(t, "library.md"), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		assert.True(t, strings.Contains(examples, squeezed(block[1])), block[1])
	}
}
