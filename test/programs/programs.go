// Package programs builds the collector and the reflex tool, for tests that run them.
package programs

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var build struct {
	sync.Once
	output []byte
	err    error
}

// Build brings bin/ up to date in the repository's root, the first time that it is called.
func Build(t testing.TB, root string) {
	t.Helper()
	build.Do(func() { build.output, build.err = exec.Command("make", "-C", root, "build").CombinedOutput() })
	require.NoError(t, build.err, "%s", build.output)
}

// Path returns the absolute path of a program, once that is built.
func Path(t testing.TB, root, name string) string {
	t.Helper()
	Build(t, root)
	path, err := filepath.Abs(filepath.Join(root, "bin", name))
	require.NoError(t, err)
	return path
}
