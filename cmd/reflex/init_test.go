package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInitWritesRulesThatFitItsConfigAndPassTheirTests(t *testing.T) {
	t.Chdir(t.TempDir())
	got := runReflex("", "init", "new/project")
	require.Zero(t, got.exitCode, got.stderr)
	t.Chdir("new/project")
	for _, args := range [][]string{{"check", "--strict", "--config", "config.yaml", "rules"}, {"test", "rules"}} {
		got := runReflex("", args...)
		assert.Zero(t, got.exitCode, got.stdout+got.stderr)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("rules", 0o700))
	require.NoError(t, os.WriteFile("rules/jobs.epl", []byte("mine"), 0o600))
	got := runReflex("", "init")
	assert.Equal(t, 1, got.exitCode)
	assert.Contains(t, got.stderr, "jobs.epl exists")
	assert.NoFileExists(t, "config.yaml")
}
