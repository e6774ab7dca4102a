package epl_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// scalingShapes grow with N, which is the number of keys, of rules, or of rows in a window.
// Events come one a millisecond, and I is the number of a rule.
var scalingShapes = [][2]string{
	{"equal filters", "select n from A(k = 'I', x > 0.99);"},
	{"range filters", "select n from A(n between I and I);"},
	{"text filters", "select n from A(k like '%needle I of many%');"},
	{"many patterns", "select a.n from pattern [every a=A(n = I) -> B(k = a.k) where timer:within(1 sec)];"},
	{"sliding", "select k, avg(x), min(x), count(distinct n) from A#time(N msec) group by k having count(*) > 9"},
	{"one window", "select max(x), stddev(x), percentile(x, 0.9), ewma(x, 1 sec), first(k) from A#length(N) having max(x) > 2"},
	{"median", "select median(x) from A#length(N) having median(x) > 2"},
	{"unique", "select max(x) from A#unique(k) having max(x) > 2"},
	{"sort", "select n from A#sort(N, x) where x > 2"},
	{"tumble", "select k, sum(x) from A#tumble(N msec) group by k having count(*) > 9"},
	{"pattern", "select a.n from pattern [every a=A -> timer:interval(N msec) and not B(k = a.k)] where a.x > 2"},
	{"pattern by range", "select a.n from pattern [every a=A -> B(x > a.x + 1) where timer:within(N msec)]"},
	{"recognize", "select * from A match_recognize (partition by k measures P.n as n pattern (P Q+ R) define Q as Q.x > prev(Q.x), R as R.x > 2)"},
	{"join", "select a.n from A#time(N msec) a, B#time(N msec) b where a.k = b.k and a.x > b.x + 1"},
	{"join by range", "select a.n from A#time(N msec) a, B#time(N msec) b where a.x > b.x and b.x >= 2"},
	{"subquery", "select n from A a where x > 1 + (select avg(x) from B#time(N msec)) or n in (select n + 1000000 from B#length(N))"},
	{"named window", "create window W#time(N msec) as A; insert into W select * from A; on B b delete from W w where w.k = b.k; select count(*) from W having count(*) < 0"},
	{"table", "create table T(k string primary key, c count(*)); into table T select count(*) as c from A group by k; select n from B where T[k].c < 0"},
	{"keyed context", "create context K partition by k from A; context K select sum(x) from A#length(2) having sum(x) > 2"},
	{"overlapping context", "create context K initiated by B as b terminated after N msec; context K select n from A(k = context.b.k) where x > 2"},
}

// BenchmarkScaling shows whether an event's cost depends on N. Compare each shape's two lines.
func BenchmarkScaling(b *testing.B) {
	for _, shape := range scalingShapes {
		for _, n := range []int{500, 5000} {
			b.Run(fmt.Sprint(shape[0], "/", n), func(b *testing.B) { benchmarkShape(b, shape[1], n) })
		}
	}
}

func benchmarkShape(b *testing.B, shape string, n int) {
	rules := strings.NewReplacer("N", strconv.Itoa(n)).Replace(shape)
	if strings.Contains(shape, "I") {
		var all strings.Builder
		for i := range n {
			all.WriteString(strings.ReplaceAll(shape, "I", strconv.Itoa(i)))
		}
		rules = all.String()
	}
	program, err := epl.Compile(testSchemas + rules)
	require.NoError(b, err)
	engine, r, now := program.NewEngine(origin), rand.New(rand.NewPCG(1, 1)), origin
	schemas, keys, values := []*epl.Schema{program.Schema("A"), program.Schema("B")}, make([]string, n), make([]epl.Value, 3)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	step := func() {
		now = now.Add(time.Millisecond)
		values[0], values[1], values[2] = epl.String(keys[r.IntN(n)]), epl.Int(r.Int64N(int64(n))), epl.Float(r.Float64())
		if engine.AdvanceTo(now) != nil || engine.SendValues(schemas[r.IntN(2)], values) != nil {
			b.Fatal("a rule failed")
		}
	}
	for range 4 * n {
		step()
	}
	for b.Loop() {
		step()
	}
}

// BenchmarkSend compares the ways of sending one event to a sliding average.
func BenchmarkSend(b *testing.B) {
	program, err := epl.Compile(testSchemas + "select k, avg(x) from A#length(1000) group by k")
	require.NoError(b, err)
	type event struct {
		K string
		N int
		X float64
	}
	for _, e := range []any{&event{"a", 1, 2}, map[string]any{"k": "a", "n": 1, "x": 2.0}, []any{"a", 1, 2.0}} {
		engine := program.NewEngine(origin)
		b.Run(fmt.Sprintf("%T", e), func(b *testing.B) {
			for b.Loop() {
				if err := engine.Send("A", e); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	engine, schema, values := program.NewEngine(origin), program.Schema("A"), []epl.Value{epl.String("a"), epl.Int(1), epl.Float(2)}
	b.Run("values", func(b *testing.B) {
		for b.Loop() {
			if err := engine.SendValues(schema, values); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkStartOf5000Rules(b *testing.B) {
	var rules strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&rules, "select k, avg(x) from A(k = '%d')#time(1 min) group by k having avg(x) > 1;\n", i)
		fmt.Fprintf(&rules, "select a.k from pattern [every a=A(n = %d) -> timer:interval(5 sec) and not B(k = a.k)];\n", i)
	}
	for b.Loop() {
		program, err := epl.Compile(testSchemas + rules.String())
		require.NoError(b, err)
		program.NewEngine(origin)
	}
}
