package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const cookbook = "../../examples/rules"

func TestEveryRecipeIsListedAndPassesItsTestsWithoutWarnings(t *testing.T) {
	recipes, err := filepath.Glob(cookbook + "/*.epl")
	require.NoError(t, err)
	require.NotEmpty(t, recipes)
	index, err := os.ReadFile(cookbook + "/README.md")
	require.NoError(t, err)
	for _, recipe := range recipes {
		t.Run(filepath.Base(recipe), func(t *testing.T) {
			got := runReflex("", "test", strings.TrimSuffix(recipe, ".epl")+".test.yaml")
			assert.True(t, got.exitCode == 0 && got.stderr == "", "%s%s", got.stderr, got.stdout)
			assert.Contains(t, string(index), "("+filepath.Base(recipe)+")")
		})
	}
}

func TestTheRecipesLoadTogether(t *testing.T) {
	got := runReflex("", "check", "--strict", cookbook)
	assert.Zero(t, got.exitCode, got.stderr)
}
