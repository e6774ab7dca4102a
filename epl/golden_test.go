package epl_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/otelcol-reflex/reflex/epl"
)

var updateGolden = flag.Bool("update-golden", false, "rewrite what follows ==> in testdata/golden; then review the difference")

// golden checks each case of a file, `rules ==> output`. The text before the cases declares their event types.
func golden(t *testing.T, name string, run func(t *testing.T, rules string, schemas epl.Option) string) {
	const arrow = "==>\n"
	path := filepath.Join("testdata", "golden", name)
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	schemas := epl.WithSchemas(epl.Source{Text: string(archive.Comment)})
	for i, c := range archive.Files {
		t.Run(c.Name, func(t *testing.T) {
			rules, want, _ := strings.Cut(string(c.Data), arrow)
			got := strings.TrimSpace(run(t, rules, schemas))
			if archive.Files[i].Data = []byte(rules + arrow + got + "\n\n"); !*updateGolden {
				assert.Equal(t, strings.TrimSpace(want), got)
			}
		})
	}
	if *updateGolden {
		require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o600))
	}
}

func sources(t testing.TB, pattern string) (found []epl.Source) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		found = append(found, epl.Source{Name: path, Text: string(text)})
	}
	return found
}
