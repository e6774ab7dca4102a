package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// windowForm is a window's signature. Each letter of params is an argument: a size (n), a period (p), a stamp (t),
// keys (k, all that are left), or a sort key (o, likewise). The letters after ? are optional and told apart
// by type: a reference point (r), or flow keywords (f).
type windowForm struct {
	params, usage string
	batch, inTurn bool
}

var windowForms = map[string]windowForm{
	"keepall":           {"", "", false, true},
	"lastevent":         {"", "", false, true},
	"firstevent":        {"", "", false, true},
	"length":            {"n", "(100)", false, true},
	"firstlength":       {"n", "(100)", false, true},
	"time":              {"p", "(5 min)", false, true},
	"firsttime":         {"p", "(5 min)", false, true},
	"time_accum":        {"p", "(5 min)", false, true},
	"ext_timed":         {"tp", "(stamp, 5 min)", false, true},
	"length_batch":      {"n", "(100)", true, true},
	"time_batch":        {"p?rf", "(5 min)", true, true},
	"time_length_batch": {"pn?f", "(5 min, 100)", true, true},
	"ext_timed_batch":   {"tp?r", "(stamp, 5 min)", true, true},
	"tumble":            {"p", "(15 min)", true, true},
	"session":           {"p", "(30 sec)", true, true},
	"unique":            {"k", "(key)", false, false},
	"firstunique":       {"k", "(key)", false, true},
	"sort":              {"no", "(10, price desc)", false, false},
	"rank":              {"kno", "(key, 10, price desc)", false, false},
	"time_order":        {"tp", "(stamp, 10 sec)", false, false},
	"timetolive":        {"t", "(stamp)", false, false},
	"expr":              {"c", "(current_count <= 10)", false, true},
	"expr_batch":        {"c?b", "(current_count >= 10)", true, true},
}

// windows adds a stream's windows. A statistics view makes it the input of a new stream, which is returned.
func (s *statement) windows(stream *ir.Stream, event operand, xs []*syntax.Window, outer *scope) (*ir.Stream, operand) {
	for i, x := range xs {
		sc := outer.inner("a window").show(stream.Name, event)
		switch name := x.Name.Value; {
		case name == "groupwin":
			if i > 0 || i == len(xs)-1 {
				s.errorf(x, "#groupwin comes first, and is followed by the window that each group gets")
			} else if s.arity(x, "#groupwin", x.Args, 1, many, "#groupwin(key)") {
				stream.GroupWin = s.exprs(x.Args, sc)
			}
		case name == "merge":
		case statistics[name] != nil:
			stream, event = s.statistic(stream, event, x, outer)
		default:
			if w := s.window(x, stream, sc); w != nil {
				stream.Windows = append(stream.Windows, w)
			}
		}
	}
	batches := slices.DeleteFunc(slices.Clone(stream.Windows), func(w *ir.Window) bool { return !w.Batch })
	if len(batches) > 1 || len(batches) == 1 && len(stream.Windows) > 1 && (batches[0].Name == "session" || stream.Union) {
		s.errorf(xs[len(xs)-1], "#%s cannot be combined with these other windows", batches[0].Name)
	}
	return stream, event
}

func (s *statement) window(x *syntax.Window, stream *ir.Stream, sc *scope) *ir.Window {
	name := x.Name.Value
	form, known := windowForms[name]
	if !known {
		candidates := slices.Concat(slices.Collect(maps.Keys(windowForms)), slices.Collect(maps.Keys(statistics)), []string{"groupwin"})
		s.misspelt(x.Name, candidates, "there is no window named %s", name)
		return nil
	}
	required, optional, _ := strings.Cut(form.params, "?")
	most := len(required) + len(optional)
	if strings.ContainsAny(required, "ko") {
		most = many
	}
	if !s.arity(x, "#"+name, x.Args, len(required), most, "#"+name+form.usage) {
		return nil
	}
	w, args := &ir.Window{Name: name, Batch: form.batch, InTurn: form.inTurn, KeepTrigger: true}, x.Args
	for _, param := range required {
		if len(args) == 0 {
			s.arity(x, "#"+name, nil, 1, 1, "#"+name+form.usage)
			return nil
		}
		args = s.windowArg(w, param, args, stream, sc)
	}
	for _, arg := range args {
		s.windowOption(w, optional, arg, sc.outer)
	}
	switch name {
	case "lastevent":
		w.Name, w.Size = "length", long(1)
	case "firstevent":
		w.Name, w.Size = "firstlength", long(1)
	case "time_order", "timetolive":
		w.Order = []ir.Order{{X: w.Stamp}}
	case "tumble":
		s.fixedMillis(x.Args[0], sc.outer)
	}
	return w
}

func (s *statement) windowArg(w *ir.Window, param rune, args []syntax.Expr, stream *ir.Stream, sc *scope) []syntax.Expr {
	fixed := sc.outer.inner("the size of a window")
	switch param {
	case 'n':
		if w.Size = s.typed(args[0], fixed, types.Long, "the size of a window"); w.Size.Op == ir.OpConst {
			s.fixedCount(args[0], fixed, 1, "the size of a window")
		}
	case 'p':
		w.Span = s.positiveDuration(args[0], fixed)
	case 't':
		w.Stamp = s.typed(args[0], sc, types.Long, "a stamp")
	case 'c':
		s.windowCondition(w, args[0], stream, sc)
	case 'o':
		w.Order = s.orders(args, sc)
		return nil
	case 'k':
		for ; len(args) > 0; args = args[1:] {
			key := s.expr(args[0], sc)
			if w.Name == "rank" && len(w.Keys) > 0 && !key.Reads(stream.Source) {
				break
			}
			w.Keys = append(w.Keys, key)
		}
		return args
	}
	return args[1:]
}

func (s *statement) windowOption(w *ir.Window, allowed string, x syntax.Expr, sc *scope) {
	switch e := s.expr(x, sc.inner("a window")); {
	case strings.Contains(allowed, "r") && e.Type.Integral():
		w.Reference = e
	case allowed == "b" && e.Type == types.Bool && e.Op == ir.OpConst:
		w.KeepTrigger = e.Value.Bool()
	case strings.Contains(allowed, "f") && e.Type == types.String && e.Op == ir.OpConst:
		for word := range strings.SplitSeq(strings.ToUpper(e.Value.Str()), ",") {
			switch strings.TrimSpace(word) {
			case "START_EAGER":
				w.StartEager, w.ForceUpdate = true, true
			case "FORCE_UPDATE":
				w.ForceUpdate = true
			default:
				s.errorf(x, "the keywords of a batch are FORCE_UPDATE and START_EAGER")
			}
		}
	case e.Type != invalidType:
		s.errorf(x, "#%s has no use for this argument", w.Name)
	}
}

func (s *statement) windowCondition(w *ir.Window, x syntax.Expr, stream *ir.Stream, sc *scope) {
	event := sc.open[0]
	w.Facts = &ir.Source{Shape: ir.NewShape([]types.Field{
		{Name: "current_count", Type: types.Int}, {Name: "expired_count", Type: types.Int},
		{Name: "oldest_timestamp", Type: types.Long}, {Name: "newest_timestamp", Type: types.Long},
	})}
	q := s.newQuery(sc)
	q.isCondition, q.scope.place, q.Streams = true, "a window", []*ir.Stream{stream}
	for i, fact := range w.Facts.Columns {
		q.scope.define(fact.Name, plain(w.Facts.Column(i)))
	}
	q.scope.define("newest_event", event.through(func(e *ir.Expr) *ir.Expr { return q.aggregateOf("last", e) }))
	q.scope.define("oldest_event", event.through(func(e *ir.Expr) *ir.Expr { return q.aggregateOf("first", e) }))
	w.Query, w.Condition = q.Query, s.condition(x, q.scope).Rewrite(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.OpColumn && e.Source == stream.Source && !w.Batch {
			return q.aggregateOf("first", e) // a bare property is that of the row which may have to go
		}
		return nil
	})
}
