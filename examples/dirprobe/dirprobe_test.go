package dirprobe

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/probe/probetest"
)

func TestItCountsAndRemovesFiles(t *testing.T) {
	path := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(path, "a"), nil, 0o600))
	p := probetest.Start(t, NewFactory(), map[string]any{"path": path}, nil)
	require.EqualValues(t, 1, p.Next("dir.backlog")["files"])

	p.Do("remove", map[string]any{"name": "a"})
	require.NoError(t, p.Write(t.Context(), "interval", "1s"))
	require.EqualValues(t, 0, p.Next("dir.backlog")["files"])
}
