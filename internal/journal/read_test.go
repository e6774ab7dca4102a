package journal

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// weighed is a storage that notes the most bytes that one call fetched.
type weighed struct {
	Memory
	most int
}

func (w *weighed) Batch(ctx context.Context, ops ...*storage.Operation) error {
	err, size := w.Memory.Batch(ctx, ops...), 0
	for _, op := range ops {
		size += len(op.Value)
	}
	w.most = max(w.most, size)
	return err
}

func TestABacklogIsReadAPartAtATime(t *testing.T) {
	const entries = 40
	client := &weighed{}
	log, err := Open(t.Context(), client, "log", nil)
	require.NoError(t, err)
	for range entries {
		log.Append(make([]byte, 1<<20))
		require.NoError(t, log.Commit(t.Context()))
	}

	log, err = Open(t.Context(), client, "log", nil)
	require.NoError(t, err)
	var read uint64
	require.NoError(t, log.Read(t.Context(), 0, func(number uint64, _ []byte) bool {
		require.Equal(t, read, number)
		read++
		return true
	}))
	require.EqualValues(t, entries, read)
	require.Less(t, client.most, bytesPerRead+2<<20)
}
