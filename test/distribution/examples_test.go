package distribution

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/test/programs"
)

// run runs a command in the repository's root, once that is built, and returns all that it printed.
func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	programs.Build(t, root)
	command := exec.Command(program, arguments...)
	command.Dir = root
	command.Env = append(os.Environ(), "INGEST_TOKEN=token", "NODE_NAME=node", "DEMO_STATE="+t.TempDir(),
		"SLACK_URL=http://localhost/slack", "REFLEX_SERVER=http://localhost:4318", "BACKEND_URL=http://localhost:4318",
		"POD_IP=127.0.0.1", "REFLEX_TOKEN=secret")
	output, err := command.CombinedOutput()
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

// forEachConfig visits every shipped config, with the rules that it runs. Paths are from the repository's root.
func forEachConfig(t *testing.T, test func(t *testing.T, path string, c config, rules []string)) {
	paths, err := fs.Glob(os.DirFS(root), "examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	runsIn := map[string]string{"examples/demo/config.yaml": ".", "examples/ocb/config.yaml": "examples/ocb", "cmd/reflex/starter/config.yaml": "cmd/reflex/starter"}
	for _, path := range paths {
		runsIn[path] = "."
	}
	visit := func(t *testing.T, path string, content []byte, locate func(rules string) string) {
		var c config
		require.NoError(t, yaml.Unmarshal(content, &c))
		var rules []string
		for _, pattern := range c.Processors["cep"].Rules {
			if _, fallback, found := strings.Cut(pattern, ":-"); found {
				pattern = strings.TrimSuffix(fallback, "}")
			}
			rules = append(rules, locate(pattern))
		}
		test(t, path, c, rules)
	}
	for path, directory := range runsIn {
		t.Run(path, func(t *testing.T) {
			visit(t, path, read(t, path), func(rules string) string { return filepath.Join(directory, rules) })
		})
	}
	for _, name := range []string{"agent", "sidecar", "gateway"} {
		t.Run("kubernetes/"+name, func(t *testing.T) {
			var configMap struct{ Data map[string]string } // each manifest's first document
			require.NoError(t, yaml.Unmarshal(read(t, "deploy/kubernetes/"+name+".yaml"), &configMap))
			volume := t.TempDir()
			mount := strings.NewReplacer("/etc/reflex", volume, "/hostfs", "/")
			for file, content := range configMap.Data {
				require.NoError(t, os.WriteFile(filepath.Join(volume, file), []byte(mount.Replace(content)), 0o600))
			}
			visit(t, filepath.Join(volume, "config.yaml"), []byte(configMap.Data["config.yaml"]), mount.Replace)
		})
	}
}

func TestConfigsAreValidAndTheirRulesFit(t *testing.T) {
	forEachConfig(t, func(t *testing.T, path string, _ config, rules []string) {
		run(t, "bin/otelcol-reflex", "validate", "--config", path, "--set", "extensions::file_storage::directory="+t.TempDir())
		if rules != nil {
			run(t, "bin/reflex", append([]string{"check", "--strict", "--config", path}, rules...)...)
		}
	})
}

func TestConfigsLoseNothing(t *testing.T) {
	forEachConfig(t, func(t *testing.T, _ string, c config, _ []string) {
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
