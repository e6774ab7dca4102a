package ruletest

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/rulefiles"
)

func TestTheCookbookPassesOnSeveralThreads(t *testing.T) {
	paths, err := filepath.Glob("../../examples/rules/*.test.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		suite, err := Load(path)
		require.NoError(t, err)
		text, err := rulefiles.ReadText(path)
		require.NoError(t, err)
		doc, err := decode(path, text)
		require.NoError(t, err)
		zone, err := time.LoadLocation(doc.Timezone.text)
		require.NoError(t, err)
		sources, err := rulefiles.Load(rulePatterns(path, doc.Rules)...)
		require.NoError(t, err)
		for _, threads := range []int{2, 7} {
			suite.Program, err = rulefiles.CompileDivided(sources, zone, threads)
			require.NoError(t, err)
			for _, result := range suite.Run() {
				assert.Empty(t, result.Failure, "%s on %d threads: %s", path, threads, result.Name)
			}
		}
	}
}
