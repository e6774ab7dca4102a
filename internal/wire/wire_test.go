package wire

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func TestFieldsReadBackAndEveryTruncationFails(t *testing.T) {
	var w Writer
	w.Uint(math.MaxUint64)
	w.Int(math.MinInt64)
	w.Fixed(7)
	w.Bool(true)
	w.Text("é")
	w.Value(epl.List(epl.Float(1.5), epl.String("x")))
	read := func(r *Reader) []any { return []any{r.Uint(), r.Int(), r.Fixed(), r.Bool(), r.Text(), r.Value().Any()} }

	whole := NewReader(w)
	require.Equal(t, []any{uint64(math.MaxUint64), int64(math.MinInt64), uint64(7), true, "é", []any{1.5, "x"}}, read(whole))
	require.NoError(t, whole.Err())
	for size := range len(w) {
		cut := NewReader(w[:size])
		read(cut)
		require.ErrorIs(t, cut.Err(), ErrMalformed, "%d bytes", size)
	}
}
