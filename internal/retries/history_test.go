package retries

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

func restarted(t *testing.T, h *History) *History {
	var w wire.Writer
	h.Snapshot().Encode(&w, func() {})
	r := wire.NewReader(w)
	restored := Restore(r)
	require.NoError(t, r.Err())
	return &restored
}

func TestFineBatchesAndUIDsAreKnownForFifteenMinutes(t *testing.T) {
	h, batch := &History{}, Fingerprint{Hash: 1, Precision: Fine}
	require.False(t, h.IsRetry(batch))
	h.Take(0, batch)
	h.UIDs.Add(0, 2)

	h = restarted(t, h)
	h.Expire(15 * time.Minute)
	require.True(t, h.IsRetry(batch))
	require.True(t, h.UIDs.Has(2))
	h.Expire(16 * time.Minute)
	require.False(t, h.IsRetry(batch))
	require.False(t, h.UIDs.Has(2))
}

func TestACoarseBatchIsARetryOnlyAfterAFailedReply(t *testing.T) {
	h, batch := &History{}, Fingerprint{Hash: 1, Precision: WholeSeconds}
	h.Take(0, batch)
	h.BeginCall(batch)
	require.False(t, h.IsRetry(batch), "its call is still in progress, so this is another sender's")
	require.True(t, restarted(t, h).IsRetry(batch), "a crash fails the call")

	h.EndCall(batch)
	require.True(t, h.IsRetry(batch))
	h.Answered(batch.Hash)
	require.False(t, h.IsRetry(batch))
}

func TestAWindowKeepsItsNewestWithinItsCapacity(t *testing.T) {
	var w Window
	const added = capacity + 3*blockSize
	for hash := range uint64(added) {
		w.Add(0, hash)
	}
	require.LessOrEqual(t, len(w.present), capacity)
	require.False(t, w.Has(0))
	require.True(t, w.Has(added-capacity+blockSize))
}

func TestHashReadsEveryBitOfAText(t *testing.T) {
	seen := map[Hash]bool{}
	for size := range 40 {
		seen[Hash(0).Text(string(make([]byte, size)))] = true
		for bit := range 8 * size {
			text := make([]byte, size)
			text[bit/8] = 1 << (bit % 8)
			seen[Hash(0).Text(string(text))] = true
		}
	}
	require.Len(t, seen, 40+8*39*40/2)
}

func TestHashTellsValuesApart(t *testing.T) {
	seen := map[Hash]any{}
	for _, raw := range []any{
		nil, "", "0", "true", 0, 1, 2, 3, 0.0, 1.0, true, false, []byte("0"), []any{}, []any{nil}, []any{"a", "b"}, []any{"b", "a"},
		[]any{"ab"}, []any{[]any{"a"}, "b"}, []any{[]any{"a", "b"}}, map[string]any{}, map[string]any{"a": "b"}, map[string]any{"b": "a"},
	} {
		value := pcommon.NewValueEmpty()
		require.NoError(t, value.FromRaw(raw))
		for _, before := range []Hash{0, Hash(0).Word(1)} {
			hash := before.Value(value)
			require.NotContains(t, seen, hash, "%#v and %#v", raw, seen[hash])
			seen[hash] = raw
		}
	}
}
