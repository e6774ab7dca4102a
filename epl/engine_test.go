package epl_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

const testSchemas = "create schema A(k string, n int, x double); create schema B(k string, n int, x double);\n"

var origin = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// rig is an engine whose matches and notices are kept as text.
type rig struct {
	*epl.Engine
	t       *testing.T
	program *epl.Program
	seen    []string
}

func mustCompile(t *testing.T, rules string) *epl.Program {
	t.Helper()
	program, err := epl.Compile(testSchemas + rules)
	require.NoError(t, err)
	return program
}

func newRig(t *testing.T, rules string) *rig {
	r := &rig{t: t, program: mustCompile(t, rules)}
	r.Engine = r.program.NewEngine(origin)
	r.Listen(func(m *epl.Match) {
		r.seen = append(r.seen, strings.Join(strings.Fields(fmt.Sprint(m.Rule.Name, " ", m.Time.Sub(origin), " ", m.State, " ", m.Reason, " ", m.Values)), " "))
	})
	r.OnNotice(func(n epl.Notice) { r.seen = append(r.seen, n.Rule.Name+" "+n.Kind) })
	return r
}

func (r *rig) at(offset time.Duration) *rig {
	require.NoError(r.t, r.AdvanceTo(origin.Add(offset)))
	return r
}

func (r *rig) send(name string, k, n, x any) *rig {
	require.NoError(r.t, r.Send(name, []any{k, n, x}))
	return r
}

func (r *rig) late(name string, own time.Duration, k string) *rig {
	require.NoError(r.t, r.SendLate(r.program.Schema(name), []epl.Value{epl.String(k), {}, {}}, origin.Add(own)))
	return r
}

// expect checks what has been seen since the last call.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	assert.Equal(r.t, want, r.seen)
	r.seen = nil
}

func TestSendTakesStructsMapsAndSlices(t *testing.T) {
	type inner struct{ X float32 }
	type event struct {
		inner
		Key string `epl:"k"`
		N   *uint8
	}
	r := newRig(t, "@Name('r') select * from A")
	for _, e := range []any{event{inner{1.5}, "a", new(uint8(2))}, &event{Key: "b"}, map[string]any{"k": "c", "n": "3"}, map[string]int{"x": 4}, []any{"e", 5.0, 5}} {
		require.NoError(t, r.Send("A", e))
	}
	r.expect("r 0s [a 2 1.5]", "r 0s [b null 0.0]", "r 0s [c 3 null]", "r 0s [null null 4.0]", "r 0s [e 5 5.0]")

	require.EqualError(t, r.Send("a", nil), "there is no event type named a; did you mean A?")
	require.EqualError(t, r.Send("A", map[string]any{"n": 1.5}), "sending A: n is of type int, which cannot hold 1.5")
	require.EqualError(t, r.Send("A", []any{1}), "sending A: it has 3 properties, not 1")
	require.ErrorContains(t, r.Send("A", struct{ Other int }{}), "no exported field")
	require.ErrorContains(t, r.Send("A", 7), "not a int")
	r.expect()
}

func TestEngineCopiesWhatItKeeps(t *testing.T) {
	r := newRig(t, "insert into K select k from A; @Name('r') select window(k) from K#length(2)")
	text := []byte("the first key, too long to be inline")
	require.NoError(t, r.SendValues(r.program.Schema("A"), []epl.Value{epl.Bytes(text), {}, {}}))
	clear(text)
	r.send("A", "b", nil, nil).expect("r 0s [[the first key, too long to be inline]]", "r 0s [[the first key, too long to be inline, b]]")
}

func TestListenerMaySend(t *testing.T) {
	r := newRig(t, "@Name('a') select n from A; @Name('also') select n from A; @Name('b') select n from B")
	r.Listen(func(m *epl.Match) {
		if m.Rule.Name == "a" {
			require.NoError(t, r.Send("B", map[string]any{"n": 2}))
			require.Error(t, r.AdvanceTo(origin.Add(time.Hour)))
		}
	})
	r.send("A", nil, 1, nil).expect("a 0s [1]", "also 0s [1]", "b 0s [2]")
}

func TestListenerPanicIsTheCallers(t *testing.T) {
	r := newRig(t, "@Name('r') select count(*) from A")
	fail := true
	r.Listen(func(*epl.Match) {
		if fail {
			panic("mine")
		}
	})
	require.PanicsWithValue(t, "mine", func() { r.send("A", nil, nil, nil) })
	fail = false
	r.send("A", nil, nil, nil).expect("r 0s [1]", "r 0s [2]")
}

func TestNothingThatLeftLeavesATrace(t *testing.T) {
	r := newRig(t, "@Name('r') select avg(x), stddev(x), max(x) from A#length(2) output last every 6 events")
	for _, x := range []float64{1, math.NaN(), 1e300, math.Inf(1), 3, 5} {
		r.send("A", nil, nil, x)
	}
	r.expect("r 0s [4.0 1.4142135623730951 5.0]")
}

func TestPercentileIsWithinItsBound(t *testing.T) {
	engine := mustCompile(t, "select percentile(x, 0.9) as p from A#length(200)").NewEngine(origin)
	random := rand.New(rand.NewPCG(1, 1))
	var window []float64
	engine.Listen(func(m *epl.Match) {
		sorted := slices.Sorted(slices.Values(window))
		require.InEpsilon(t, sorted[(9*len(sorted)+9)/10-1], m.Get("p"), 0.001)
	})
	for range 3000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(8)))
		window = append(window[max(0, len(window)-199):], x)
		require.NoError(t, engine.Send("A", []any{nil, nil, x}))
	}
}

func TestLateEventsAreNoBurstAndNoAbsence(t *testing.T) {
	r := newRig(t, `@Name('window') select count(*) from A#time(1 min) output snapshot every 30 sec;
		@Name('within') select a.k from pattern [every a=A -> B(k = a.k) where timer:within(1 min)];
		@Name('absent') select a.k from pattern [every a=A -> timer:interval(20 sec) and not B(k = a.k)]`)
	r.at(time.Hour).late("A", time.Minute, "far").late("B", 3*time.Minute, "far")
	r.late("A", 4*time.Minute, "near").late("B", 4*time.Minute+time.Second, "near")
	r.late("A", time.Hour-time.Second, "alone").at(time.Hour + 30*time.Second)
	r.expect("within 1h0m0s [near]", "absent 1h0m20s [alone]", "window 1h0m30s [1]")
	require.Equal(t, uint64(3), r.Stats()[0].Late)
}

func TestDiscountDelaysWaitsAndNotWindows(t *testing.T) {
	r := newRig(t, `@Name('wait') select a.k from pattern [every a=A -> timer:interval(10 sec)]; @Name('window') select rstream k from A#time(10 sec)`)
	r.send("A", "before", nil, nil).at(time.Second).Discount(time.Minute)
	r.at(61*time.Second).send("A", "after", nil, nil).at(time.Hour)
	r.expect("window 10s [before]", "wait 1m10s [before]", "wait 1m11s [after]", "window 1m11s [after]")
}

func TestEndlessCyclesAreStopped(t *testing.T) {
	_, err := epl.Compile(testSchemas + "insert into B select * from A; insert into A select * from B")
	require.ErrorContains(t, err, "a cycle that never ends: A -> B -> A")

	for _, rules := range []string{
		"insert into A select * from A(n > 0)",
		"insert into A select * from A(n > 0); insert into A select * from A(n < 9)",
		"create window W#length(2) as A; insert into W select * from A; on W(n > 0) as t update W as w set n = 1",
	} {
		r := newRig(t, rules+"; @Name('other') select n from B")
		require.ErrorContains(t, r.Send("A", []any{nil, 1, nil}), "does not end", rules)
		r.seen = nil
		r.send("B", nil, 2, nil).expect("other 0s [2]")
	}

	r := newRig(t, "insert into A select n + 1 as n from A(n < 5000); @Name('end') select n from A(n = 5000)")
	r.send("A", nil, 0, nil).expect("end 0s [5000]")
}

func TestARuleAtItsLimitShedsItsOldest(t *testing.T) {
	for _, rule := range []string{
		"select k from A group by k having count(*) > 1",
		"select k from A#keepall group by k having count(*) > 1",
		"select k from A#groupwin(k)#length(2) where prev(k) = k",
		"select a.k from pattern [every a=A -> A(k = a.k)]",
		"select * from A match_recognize (partition by k measures P.k as k pattern (P Q) define P as true)",
		"context PerKey select k from A having count(*) > 1",
	} {
		r := newRig(t, "create context PerKey partition by k from A; @Name('r') "+rule)
		r.SetStateLimit(100_000)
		for i := range 20_000 {
			r.send("A", fmt.Sprint(i), nil, nil)
		}
		require.LessOrEqual(t, r.Stats()[0].StateBytes, int64(100_000), rule)
		require.True(t, r.Refilling(r.program.Rules()[0]), rule)
		r.send("A", "0", nil, nil).send("A", "19999", nil, nil).expect("r limit", "r 0s [19999]")
		require.False(t, r.at(time.Hour).Refilling(r.program.Rules()[0]), rule)
	}
}

func TestStateEndsWithItsWindows(t *testing.T) {
	r := newRig(t, `select k, count(distinct n), min(x) from A#time(1 sec) group by k output first every 2 sec;
		select k, count(*) from A#groupwin(k)#time(1 sec) group by k; select k, count(*) from A#tumble(1 sec) group by k;
		select k, count(*) from A#session(1 sec) group by k; @Alert select k from A#time(1 sec) group by k;
		select a.k from pattern [every a=A -> B(k = a.k) where timer:within(1 sec)];
		select * from A#time(1 sec) a, B#time(1 sec) b where a.k = b.k`)
	for i := range 5000 {
		r.at(time.Duration(i)*time.Millisecond).send("A", fmt.Sprint("a key that never comes again ", i), i, 1.0)
	}
	for _, rule := range r.at(time.Hour).Snapshot().Rules() {
		assert.Empty(t, rule.Records, rule.Name)
	}
}

func TestAnAlertWaitsForTheExpiriesOfItsInstant(t *testing.T) {
	for _, otherKey := range []bool{false, true} {
		r := newRig(t, "@Name('r') @Alert(for='1 sec') select k from A#time(1 sec) group by k having count(*) > 0")
		if otherKey {
			r.send("A", "other", nil, nil) // so that the window's timer is set again after the alert's
		}
		r.at(500*time.Millisecond).send("A", "a", nil, nil).at(time.Minute).expect()
	}
}

func TestAFloodingJoinFailsAlone(t *testing.T) {
	r := newRig(t, "@Name('flood') select count(*) from B#lastevent d, A#keepall a, A#keepall b, A#keepall c; @Name('other') select n from B")
	for range 250 {
		r.send("A", nil, nil, nil)
	}
	require.ErrorContains(t, r.Send("B", []any{nil, 1, nil}), "one event joined more than 10000000 rows")
	r.send("A", nil, nil, nil).send("B", nil, 2, nil).expect("flood failure", "other 0s [1]", "flood 0s [1]", "other 0s [2]")
}
