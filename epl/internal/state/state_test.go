package state

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func TestFieldsGiveBackWhatWasSet(t *testing.T) {
	samples := map[*types.Type][]value.Value{
		types.Bool:   {value.Bool(true), value.Bool(false)},
		types.Int:    {value.Int(0), value.Int(math.MinInt32), value.Int(math.MaxInt32)},
		types.Long:   {value.Int(0), value.Int(math.MinInt64)},
		types.Double: {value.Float(0), value.Float(math.NaN()), value.Float(math.Inf(-1))},
		types.Any:    {value.Int(1), value.List(nil), value.Map([]value.Value{value.String("a long key, which needs a blob"), value.Null})},
	}
	for length := range 200 {
		samples[types.String] = append(samples[types.String], value.String(strings.Repeat("abcdefg\x00", 25)[:length]))
	}
	for of, values := range samples {
		store := NewStore()
		slab := store.NewSlab("test")
		field := slab.Field("value", of)
		id, rec := slab.Alloc()
		for _, v := range append(values, value.Null) {
			field.Set(rec, v)
			field.Set(rec, field.Get(rec))
			require.True(t, value.Equal(v, field.Get(rec)), "%s %v", of, v)
		}
		slab.Free(id)
		store.Sweep()
		require.Zero(t, store.Bytes())
	}
}

func TestAppendGrowsAList(t *testing.T) {
	slab := NewStore().NewSlab("test")
	field := slab.Field("list", types.Any)
	_, rec := slab.Alloc()
	var want []value.Value
	for i := range int64(300) {
		want = append(want, value.Int(i*i))
		field.Append(rec, value.Int(i*i))
		require.True(t, value.Equal(value.List(want), field.Get(rec)))
	}
}

func TestMultiAgreesWithAMapOfLists(t *testing.T) {
	r, store := rand.New(rand.NewPCG(1, 1)), NewStore()
	slab := store.NewSlab("test")
	field := slab.Field("key", types.String)
	multi := slab.NewMulti("key", Owner{}, field)
	model := map[string][]ID{}
	for step := range 60_000 {
		key := strings.Repeat("k", r.IntN(3)*9) + string(rune('a'+r.IntN(3000)))
		growing := step/15_000%2 == 0
		if ids := model[key]; growing && r.IntN(4) > 0 {
			id, rec := slab.Alloc()
			field.Set(rec, value.String(key))
			multi.Add(id, rec)
			model[key] = append(ids, id)
		} else if len(ids) > 0 {
			i := r.IntN(len(ids))
			multi.Remove(ids[i], slab.At(ids[i]))
			slab.Free(ids[i])
			store.Sweep()
			model[key] = slices.Delete(ids, i, i+1)
		}
		found := multi.Collect(multi.Find(0, []value.Value{value.String(key)}), nil)
		require.True(t, slices.Equal(model[key], found), "step %d", step)
	}
}

func TestTreeAgreesWithASortedSlice(t *testing.T) {
	r, slab := rand.New(rand.NewPCG(2, 2)), NewStore().NewSlab("test")
	field := slab.Field("key", types.Long)
	tree := slab.NewTree("order", SortKey{Field: field})
	var root ID
	var model []int64
	for range 20_000 {
		n := r.Int64N(500)
		key := []value.Value{value.Int(n)}
		place, found := slices.BinarySearch(model, n)
		require.Equal(t, place, tree.Rank(root, key, false))
		if r.IntN(2) == 0 {
			id, rec := slab.Alloc()
			field.Set(rec, key[0])
			tree.Insert(&root, id, rec)
			model = slices.Insert(model, place, n)
			require.Equal(t, n, field.Get(slab.At(tree.Nth(root, place))).Int())
		} else if require.Equal(t, found, tree.Remove(&root, key) != 0); found {
			model = slices.Delete(model, place, place+1)
		}
		require.Equal(t, len(model), tree.Len(root))
	}
}

func TestTimersFireInOrderAtTheirOwnTimes(t *testing.T) {
	type timer struct {
		id  ID
		due int64
	}
	for _, start := range []int64{0, -1000, 1_700_000_000_000} {
		r, store, now := rand.New(rand.NewPCG(3, 3)), NewStore(), start
		store.Timers.OnEarlier = func() {}
		var set, fired []timer
		slab := store.NewSlab("test")
		kind := slab.NewTimer("test", func(id ID) { fired = append(fired, timer{id, now}) })
		for range 5000 {
			id, rec := slab.Alloc()
			due := now + 1 + r.Int64N(1<<r.IntN(30))
			kind.Set(id, rec, now, due)
			set = append(set, timer{id, due})
			if i := r.IntN(4 * len(set)); i < len(set) && set[i].due > now {
				kind.Cancel(slab.At(set[i].id))
				set = slices.Delete(set, i, i+1)
			}
			target := now + r.Int64N(1<<r.IntN(20))
			for store.Timers.Wake <= target {
				now = max(now, store.Timers.Wake)
				store.Timers.Fire(now)
			}
			now = target
		}
		slices.SortStableFunc(set, func(a, b timer) int { return cmp.Compare(a.due, b.due) })
		require.Equal(t, slices.DeleteFunc(set, func(t timer) bool { return t.due > now }), fired)
	}
}

func TestSlabInTurnIsAQueue(t *testing.T) {
	r, store := rand.New(rand.NewPCG(4, 4)), NewStore()
	slab := store.NewSlab("test")
	slab.InTurn()
	number := slab.Int("number")
	var oldest ID
	var made, freed int64
	for step := range 200_000 {
		if made == freed || r.IntN(10) < 3+4*(step/40_000%2) {
			id, rec := slab.Alloc()
			if number.Set(rec, made); made == freed {
				oldest = id
			}
			made++
			continue
		}
		require.Equal(t, freed, number.Get(slab.At(oldest)))
		slab.Free(oldest)
		oldest, freed = slab.After(oldest), freed+1
		store.Sweep()
	}
}

func TestImageIsRestoredByName(t *testing.T) {
	old := NewStore()
	slab := old.NewSlab("rows")
	text, n := slab.Field("text", types.String), slab.Int("n")
	slab.Derive(func() { slab.Ref("dropped") })
	for i := range int64(1000) {
		id, rec := slab.Alloc()
		text.Set(rec, value.String(strings.Repeat("x", int(i%40))))
		if n.Set(rec, i); i%10 == 0 {
			slab.Free(id)
		}
	}
	image := old.Image()

	rearranged := NewStore()
	slab = rearranged.NewSlab("rows")
	n, text = slab.Int("n"), slab.Field("text", types.String)
	require.NoError(t, rearranged.Restore(image))
	require.Equal(t, 900, slab.Len())
	require.Equal(t, int64(998), n.Get(slab.At(999)))
	require.Equal(t, strings.Repeat("x", 38), text.Get(slab.At(999)).Str())
	for range 100 {
		id, _ := slab.Alloc()
		require.Equal(t, ID(1), id%10, "a free record is used again")
	}

	changed := NewStore()
	changed.NewSlab("rows").Int("n")
	require.ErrorContains(t, changed.Restore(image), `"text string"`)
	require.Zero(t, changed.Bytes())
}
