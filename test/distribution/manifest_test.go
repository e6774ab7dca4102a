// Package distribution tests what is shipped: the manifest, the example configs and the demo.
package distribution

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
)

const root = "../.."

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return content
}

// The builder only labels the components with the manifest's versions; go.mod decides what is built.
func TestManifestVersionsEqualGoMod(t *testing.T) {
	module, err := modfile.Parse("go.mod", read(t, "go.mod"), nil)
	require.NoError(t, err)
	versions := map[string]string{module.Module.Mod.Path: "v0.0.0"}
	for _, required := range module.Require {
		versions[required.Mod.Path] = required.Mod.Version
	}
	manifests := string(read(t, "builder-config.yaml")) + string(read(t, "examples/ocb/builder-config.yaml"))
	listed := regexp.MustCompile(`gomod: (\S+) (\S+)`).FindAllStringSubmatch(manifests, -1)
	require.NotEmpty(t, listed)
	for _, entry := range listed {
		assert.Equal(t, versions[entry[1]], entry[2], entry[1])
	}
}

func TestEveryComponentIsInTheManifest(t *testing.T) {
	components, err := filepath.Glob(root + "/*/*/metadata.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, components)
	for _, metadata := range components {
		directory, err := filepath.Rel(root, filepath.Dir(metadata))
		require.NoError(t, err)
		assert.Contains(t, string(read(t, "builder-config.yaml")), "/reflex/"+filepath.ToSlash(directory)+"\n")
	}
}

func TestManifestsRunThisVersionsImage(t *testing.T) {
	version := regexp.MustCompile(`(?m)^  version: (\S+)`).FindSubmatch(read(t, "builder-config.yaml"))[1]
	for _, name := range []string{"agent", "sidecar", "gateway"} {
		assert.Contains(t, string(read(t, "deploy/kubernetes/"+name+".yaml")), "image: reflex:"+string(version)+"\n")
	}
}
