//go:build packages && linux

package packages

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestManifestsFitTheKubernetesAPI(t *testing.T) {
	checker := filepath.Join(t.TempDir(), "kubecheck")
	run(t, "testdata/kubecheck", "go", "build", "-modfile=kubecheck.mod", "-o", checker, "main.go")
	check := func(manifest string) (string, error) {
		command := exec.Command(checker)
		command.Stdin = strings.NewReader(manifest)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	for name, workload := range map[string]string{"agent": "DaemonSet", "sidecar": "Deployment", "gateway": "StatefulSet"} {
		manifest := read(t, root, "deploy/kubernetes", name+".yaml")
		kinds, err := check(manifest)
		require.NoError(t, err, "%s: %s", name, kinds)
		assert.Contains(t, kinds, workload)

		complaint, err := check(strings.Replace(manifest, "mountPath", "mountpath", 1))
		require.Error(t, err)
		assert.Contains(t, complaint, "unknown field")
	}
}
