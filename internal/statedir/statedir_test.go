package statedir

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/journal"
)

// running returns the directory of a processor cep/é_1 that still holds its files, and has had one match since its snapshot.
func running(t *testing.T) (dir string) {
	factory := filestorage.NewFactory()
	config := factory.CreateDefaultConfig().(*filestorage.Config)
	config.Directory = t.TempDir()
	extension, err := factory.Create(t.Context(), extensiontest.NewNopSettings(factory.Type()), config)
	require.NoError(t, err)
	client := func(name string) storage.Client {
		c, err := extension.(storage.Extension).GetClient(t.Context(), component.KindProcessor, component.MustNewIDWithName("cep", "é_1"), name)
		require.NoError(t, err)
		return c
	}
	store := journal.NewStore(client(journal.LogStorage), client(journal.SnapshotStorage))
	t.Cleanup(func() { require.NoError(t, store.Close(t.Context())) })
	_, err = store.Recover(t.Context(), new(evaluator.Evaluator))
	require.NoError(t, err)

	rules, err := evaluator.Compile([]epl.Source{{Name: "a.epl", Text: "@Name('soon') select 1 as n from pattern [timer:interval(1 sec)]"}}, nil, time.UTC)
	require.NoError(t, err)
	began := time.Unix(1704067200, 0)
	state := evaluator.New(evaluator.Settings{MaxRuleBytes: 1 << 20, MaxPendingBytes: 1 << 20}, rules, began)
	_, err = store.Checkpoint(t.Context(), store.Position(), state.Snapshot())
	require.NoError(t, err)
	state.Hooks.Journal = store.Append
	state.Tick(began.Add(time.Second))
	require.NoError(t, store.Commit(t.Context()))
	return config.Directory
}

func TestItReadsARunningProcessorsSnapshotAndJournal(t *testing.T) {
	processors, err := Read(t.Context(), running(t))
	require.NoError(t, err)
	require.Len(t, processors, 1)
	require.Equal(t, "cep/é_1", processors[0].ID)
	require.Empty(t, processors[0].Recovery.Damage)
	rule := processors[0].State.SavedRules()[0]
	require.Equal(t, []any{"soon", uint64(1)}, []any{rule.Name, rule.Matches})
}

func TestItReportsDamageAndChangesNothing(t *testing.T) {
	source, dir := running(t), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(source)))
	path := filepath.Join(dir, "processor_cep_~00E9_1_snapshots")
	whole, err := os.ReadFile(path)
	require.NoError(t, err)

	damaged := bytes.ReplaceAll(whole, []byte("timer"), []byte("tXmer"))
	require.NoError(t, os.WriteFile(path, damaged, 0o600))
	processors, err := Read(t.Context(), dir)
	require.NoError(t, err)
	require.Nil(t, processors[0].State)
	require.ErrorContains(t, processors[0].Recovery.Damage[0], "checksum")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, bytes.Equal(damaged, after))

	for _, ruined := range [][]byte{nil, []byte("not a database"), whole[:2*os.Getpagesize()+100]} {
		require.NoError(t, os.WriteFile(path, ruined, 0o600))
		_, err = Read(t.Context(), dir)
		require.ErrorContains(t, err, "snapshots is damaged")
	}
}

func TestADirectoryWithNoState(t *testing.T) {
	_, err := Read(t.Context(), t.TempDir())
	require.ErrorContains(t, err, "holds no state")
}
