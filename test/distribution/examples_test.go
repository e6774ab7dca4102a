package distribution

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var build = sync.OnceValues(func() ([]byte, error) { return exec.Command("make", "-C", root, "build").CombinedOutput() })

// run runs a command in the repository's root, once that is built, and returns all that it printed.
func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := build()
	require.NoError(t, err, "%s", output)
	command := exec.Command(program, arguments...)
	command.Dir = root
	command.Env = append(os.Environ(), "INGEST_TOKEN=token", "NODE_NAME=node", "DEMO_STATE="+t.TempDir(),
		"SLACK_URL=http://localhost/slack", "REFLEX_SERVER=http://localhost:4318")
	output, err = command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// config holds the settings by which a collector can lose or reorder data.
type config struct {
	Extensions map[string]struct{ Fsync bool }
	Receivers  map[string]struct {
		Storage string
		Retry   map[string]any `yaml:"retry_on_failure"`
	}
	Processors map[string]struct{ Rules []string }
	Exporters  map[string]struct {
		Queue map[string]any `yaml:"sending_queue"`
		Retry map[string]any `yaml:"retry_on_failure"`
	}
}

func forEachConfig(t *testing.T, test func(t *testing.T, path string, c config)) {
	paths, err := filepath.Glob(root + "/examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range append(paths, root+"/examples/demo/config.yaml") {
		path, err := filepath.Rel(root, path)
		require.NoError(t, err)
		t.Run(path, func(t *testing.T) {
			var c config
			require.NoError(t, yaml.Unmarshal(read(t, path), &c))
			test(t, path, c)
		})
	}
}

func TestConfigsAreValidAndTheirRulesFit(t *testing.T) {
	forEachConfig(t, func(t *testing.T, path string, c config) {
		run(t, "bin/otelcol-reflex", "validate", "--config", path, "--set", "extensions::file_storage::directory="+t.TempDir())
		for _, rules := range c.Processors["cep"].Rules {
			if _, fallback, found := strings.Cut(rules, ":-"); found {
				rules = strings.TrimSuffix(fallback, "}")
			}
			run(t, "bin/reflex", "check", "--strict", "--config", path, rules)
		}
	})
}

func TestConfigsLoseNothing(t *testing.T) {
	forEachConfig(t, func(t *testing.T, _ string, c config) {
		assert.True(t, c.Extensions["file_storage"].Fsync)
		for id := range c.Processors {
			assert.NotRegexp(t, "^batch", id)
		}
		for id, receiver := range c.Receivers {
			if kind, _, _ := strings.Cut(id, "/"); strings.HasSuffix(kind, "log") {
				assert.Equal(t, map[string]any{"enabled": true, "max_elapsed_time": 0}, receiver.Retry, id)
				assert.True(t, kind != "file_log" || receiver.Storage != "", "%s must keep its place in each file", id)
			}
		}
		for id, exporter := range c.Exporters {
			if strings.HasPrefix(id, "otlp") {
				assert.Subset(t, exporter.Queue, map[string]any{"storage": "file_storage", "num_consumers": 1}, id)
				assert.Subset(t, exporter.Retry, map[string]any{"max_elapsed_time": 0}, id)
			}
		}
	})
}

func TestTheDemoPrintsWhatTheReadmeShows(t *testing.T) {
	var found []string
	for line := range strings.Lines(run(t, "go", "run", "./examples/demo")) {
		if strings.HasPrefix(line, "2026-") && !strings.Contains(line, "end_of_log") {
			found = append(found, line)
		}
	}
	require.NotEmpty(t, found)
	assert.Contains(t, string(read(t, "README.md")), "```\n"+strings.Join(found, "")+"```\n")
}

func TestTheStarterRuleFindsTroubleInAnyLog(t *testing.T) {
	assert.Contains(t, run(t, "bin/reflex", "replay", "--rules", "examples/starter.epl", "examples/demo/fleet.log"), "firing")
}
