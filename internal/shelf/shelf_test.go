package shelf

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/otelcol-reflex/reflex/internal/journal"
)

func open(t require.TestingT, disk *journal.Memory) *Shelf {
	s, err := Open(context.Background(), disk, "shelf", func(damage journal.Damage) { require.NoError(t, damage) })
	require.NoError(t, err)
	return s
}

func contents(s *Shelf) (pairs [][2]string) {
	for key, value := range s.All() {
		pairs = append(pairs, [2]string{key, string(value)})
	}
	return pairs
}

func TestReopeningGivesWhatWasCommitted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		disk := &journal.Memory{}
		s := open(t, disk)
		var model, committed [][2]string
		without := func(key string) [][2]string {
			return slices.DeleteFunc(slices.Clone(model), func(pair [2]string) bool { return pair[0] == key })
		}
		keys := rapid.SampledFrom([]string{"", "a", "b", "c"})
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				key, value := keys.Draw(t, "key"), rapid.String().Draw(t, "value")
				s.Set(key, []byte(value))
				model = append(without(key), [2]string{key, value})
			},
			"delete": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				s.Delete(key)
				model = without(key)
			},
			"commit": func(t *rapid.T) {
				require.NoError(t, s.Commit(context.Background()))
				committed = model
			},
			"crash": func(t *rapid.T) { s, model = open(t, disk), committed },
			"":      func(t *rapid.T) { require.True(t, slices.Equal(model, contents(s))) },
		})
	})
}

func TestHistoryIsForgotten(t *testing.T) {
	disk := &journal.Memory{}
	s := open(t, disk)
	s.Set("old", []byte("kept"))
	for i := range 10 * minHistory {
		s.Set("busy", []byte(strconv.Itoa(i)))
		require.NoError(t, s.Commit(t.Context()))
	}
	first, next := s.log.Bounds()
	require.Less(t, next-first, uint64(2*minHistory))
	require.Equal(t, contents(s), contents(open(t, disk)))
	require.EqualValues(t, len("kept10239"), s.Bytes())
}
