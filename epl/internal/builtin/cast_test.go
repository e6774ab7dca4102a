package builtin

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

func textArg(s string) Arg { return property(tString, value.String(s)) }

func outcome(eval Eval, err error) string {
	if err != nil {
		return err.Error()
	}
	return eval().String()
}

func TestCast(t *testing.T) {
	row := property(types.RowOf("E", []types.Field{{Name: "n", Type: tInt}}), value.List([]val{integer(1)}))
	for _, c := range []struct {
		from Arg
		to   *typ
		want string
	}{
		{textArg(" +12 "), tInt, "12"}, {textArg("010"), tInt, "10"}, {textArg("0x1F"), tInt, "null"}, {textArg("1.5"), tInt, "null"},
		{textArg("3000000000"), tInt, "null"}, {textArg("12L"), tLong, "12"}, {textArg("1e3f"), tDouble, "1000.0"},
		{textArg(" TRUE "), tBool, "true"}, {textArg("yes"), tBool, "null"},
		{property(tDouble, value.Float(1e30)), tInt, "2147483647"}, {property(tDouble, value.Float(-2.9)), tLong, "-2"},
		{property(tDouble, value.Float(math.NaN())), tInt, "0"}, {property(tLong, value.Int(5e9)), tInt, "705032704"},
		{property(tInt, integer(1)), tBool, "null"}, {property(tBool, value.Bool(true)), tInt, "null"},
		{property(tAny, value.String("500")), tInt, "500"}, {property(tAny, integer(2)), tDouble, "2.0"},
		{property(tAny, value.List([]val{integer(2)})), types.ListOf(tDouble), "[2.0]"},
		{properties["ni"], tString, "null"}, {row, tString, "{n=1}"},
		{properties["holes"], tInt, "cannot cast int[] to int"},
		{literal(tString, value.String("1.5")), tInt, `cannot cast "1.5" to int`},
	} {
		if got := outcome(Cast(c.from, c.to)); got != c.want {
			t.Errorf("cast(%s, %s): got %s, want %s", c.from.Eval(), c.to, got, c.want)
		}
	}
}

func TestParseDate(t *testing.T) {
	for _, c := range [][3]string{
		{"2024-02-03T10:11:12.5+01:00", "iso", "1706951472500"},
		{"2024-02-03", "yyyy-MM-dd", "1706918400000"},
		{"soon", "yyyy-MM-dd", "null"},
		{"2024", "yyyy'", "a quote in the date pattern is not closed"},
	} {
		if got := outcome(ParseDate(textArg(c[0]), literal(tString, value.String(c[1])), time.UTC)); got != c[2] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		subject, pattern Arg
		regexp           bool
		want             string
	}{
		{property(tInt, integer(123)), textArg("1%"), false, "true"},
		{property(tDouble, value.Float(1.5)), textArg(`1\.5`), true, "true"},
		{textArg("ab"), textArg("a"), true, "false"},
		{textArg("ab"), properties["ns"], false, "null"},
		{properties["ns"], textArg("%"), false, "null"},
		{properties["true"], textArg("%"), false, "only text and numbers can be matched with a pattern, not boolean"},
	} {
		if got := outcome(Match(c.subject, c.pattern, 0, c.regexp)); got != c.want {
			t.Errorf("%s against %s: got %s, want %s", c.subject.Eval(), c.pattern.Eval(), got, c.want)
		}
	}
}

func TestCachedPatternsOutliveTheEventThatBroughtThem(t *testing.T) {
	buffer := []byte("a%")
	eval, err := Match(textArg("ab"), property(tString, value.Bytes(buffer)), 0, false)
	if err != nil {
		t.Fatal(err)
	}
	for _, first := range []byte("abab") {
		if buffer[0] = first; eval().Bool() != (first == 'a') {
			t.Errorf("ab like %s: got %s", buffer, eval())
		}
	}
}

// Every overload, on every mix of awkward arguments, gives a value of its declared type.
func TestAwkwardArguments(t *testing.T) {
	ints := []val{value.Null, integer(0), integer(-1), integer(2), value.Int(math.MinInt32), value.Int(math.MaxInt32)}
	samples := map[types.Kind][]val{
		types.KindBool:   {value.Null, value.Bool(true)},
		types.KindInt:    ints,
		types.KindLong:   append([]val{value.Int(math.MinInt64), value.Int(math.MaxInt64)}, ints[:4]...),
		types.KindDouble: {value.Null, value.Float(0), value.Float(-1e300), value.Float(math.NaN()), value.Float(math.Inf(1))},
		types.KindString: {value.Null},
		types.KindList:   {value.Null, properties["holes"].Eval()},
		types.KindMap:    {value.Null, value.Map(nil)},
		types.KindAny:    {value.Null, integer(1), value.Float(math.Inf(-1)), value.List(nil)},
	}
	for s := range strings.SplitSeq("|é😀\xff|($|%,09f|year|month|week|day|msec|yyyy z w", "|") {
		samples[types.KindString] = append(samples[types.KindString], value.String(s))
	}
	zone := time.FixedZone("", -3600)
	var try func(f *Function, args []Arg)
	try = func(f *Function, args []Arg) {
		if len(args) < len(f.Params) {
			for _, v := range samples[f.Params[len(args)].Kind] {
				try(f, append(args, literal(f.Params[len(args)], v)))
			}
		} else if eval, err := f.Bind(Call{Args: args, Zone: zone}); err == nil && !fits(eval(), f.Result) {
			t.Errorf("%s gave %s, which is no %s", f.Name, eval(), f.Result)
		}
	}
	for _, name := range append(FunctionNames(), MethodNames()...) {
		for _, f := range append(Functions(strings.ToUpper(name)), Methods(name)...) {
			try(f, nil)
		}
	}
}

func FuzzPatternArguments(f *testing.F) {
	f.Add(`{"a": [1, {"b": "c"}]}`, "$.a[1]['b']")
	f.Add("x", "%-5s %1$,08.2f%n")
	f.Fuzz(func(t *testing.T, subject, pattern string) {
		for name, args := range map[string][]Arg{"json": {textArg(subject), textArg(pattern)}, "String.format": {textArg(pattern), textArg(subject)}} {
			function := Functions(name)[0]
			if eval, err := function.Bind(Call{Args: args}); err != nil || !fits(eval(), function.Result) {
				t.Errorf("%s: %s", name, outcome(eval, err))
			}
		}
	})
}
