package check

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// streamOf returns the one stream that an expression reads.
func (s *statement) streamOf(name string, x syntax.Expr, o operand, sc *scope) *ir.Stream {
	probe := o.x
	if probe == nil && o.present != nil {
		probe = o.present()
	}
	streams := slices.DeleteFunc(slices.Clone(sc.streams), func(stream *ir.Stream) bool { return len(sc.streams) > 1 && !probe.Reads(stream.Source) })
	switch {
	case o.invalid():
	case sc.streams == nil:
		s.errorf(x, "%s cannot be used in %s", name, sc.place)
	case len(streams) != 1:
		s.errorf(x, "%s must read exactly one of the streams", name)
	default:
		return streams[0]
	}
	return nil
}

// prev checks prev, prevtail, prevcount and prevwindow, which read a stream's window.
func (s *statement) prev(name string, x *syntax.Call, sc *scope) operand {
	if !s.arity(x, name, x.Args, 1, 2, name+"(property)") {
		return plain(invalid)
	} else if sc.recognize != nil && name == "prev" {
		return plain(s.prevInDefinition(x, sc))
	}
	inner := sc.at(name)
	subject, place := x.Args[0], long(0)
	if name == "prev" {
		place = long(1)
	}
	if len(x.Args) == 2 {
		placeArg := x.Args[0]
		if subject = x.Args[1]; s.expr(subject, inner).Op == ir.OpConst {
			subject, placeArg = placeArg, subject
		}
		place = s.typed(placeArg, inner, types.Long, "the place")
	}
	of := s.operand(subject, inner)
	stream := s.streamOf(name, x, of, sc)
	if stream == nil {
		return plain(invalid)
	} else if len(stream.Windows) == 0 || stream.Store() != nil {
		return plain(s.hintf(x, "prior and previous need none", "%s needs a window on its stream, such as #length(2)", name))
	}
	stream.Prev = true
	read := func(e *ir.Expr, t *types.Type) *ir.Expr {
		return s.node(x, &ir.Expr{Op: ir.OpPrev, Name: name, Type: t, Source: stream.Source, Args: []*ir.Expr{e, place}})
	}
	switch name {
	case "prevcount":
		return plain(read(of.value(), types.Long))
	case "prevwindow":
		return plain(read(of.value(), types.ListOf(of.value().Type)))
	}
	return of.through(func(e *ir.Expr) *ir.Expr { return read(e, e.Type) })
}

// prior reads an earlier event of the stream, whatever its windows hold.
func (s *statement) prior(x *syntax.Call, sc *scope) operand {
	if !s.arity(x, "prior", x.Args, 2, 2, "prior(1, property)") {
		return plain(invalid)
	}
	inner := sc.at("prior")
	lag, of := s.fixedCount(x.Args[0], inner, 0, "the place"), s.operand(x.Args[1], inner)
	stream := s.streamOf("prior", x, of, sc)
	if stream == nil {
		return plain(invalid)
	}
	return of.through(func(e *ir.Expr) *ir.Expr {
		if e.HasOp(ir.OpPrev) || e.HasOp(ir.OpSubquery) {
			return s.errorf(x.Args[1], "prior reads the event alone")
		}
		return extra(stream.Source, e, lag)
	})
}

// groupForm checks the functions that read the group.
func (s *statement) groupForm(name string, x *syntax.Call, sc *scope) *ir.Expr {
	q := sc.query
	if name == "previous" && q == nil && sc.place == "where" {
		q = sc.outer.query // the condition moves to having
	}
	if q == nil || q.isCondition {
		return s.errorf(x, "%s cannot be used in %s", name, sc.place)
	}
	switch name {
	case "previous":
		if !s.arity(x, name, x.Args, 1, 1, "previous(value)") {
			return invalid
		}
		of := s.expr(x.Args[0], sc)
		i := slices.IndexFunc(q.Previous, func(e *ir.Expr) bool { return ir.Same(e, of) })
		if i < 0 {
			i, q.Previous = len(q.Previous), append(q.Previous, of)
		}
		return &ir.Expr{Op: ir.OpPrevious, Type: of.Type, Index: i}
	case "istream":
		s.arity(x, name, x.Args, 0, 0, "istream()")
		return &ir.Expr{Op: ir.OpArriving, Type: types.Bool}
	case "grouping":
		if !s.arity(x, name, x.Args, 1, 1, "grouping(key)") {
			return invalid
		}
		key := s.expr(x.Args[0], sc)
		if i := slices.IndexFunc(q.GroupBy, func(e *ir.Expr) bool { return ir.Same(e, key) }); i >= 0 && q.Levels != nil {
			return &ir.Expr{Op: ir.OpGrouping, Type: types.Int, Index: i}
		}
		return s.errorf(x, "grouping takes a key of a rollup, a cube or grouping sets")
	}
	if !s.arity(x, name, x.Args, 0, 0, name+"()") {
		return invalid
	} else if !slices.ContainsFunc(q.Streams, hasBounds) {
		return s.errorf(x, "%s needs a #tumble or #session window", name)
	}
	return &ir.Expr{Op: ir.OpWindowBound, Type: types.Long, Name: name, Index: slices.IndexFunc(q.Streams, hasBounds)}
}

func hasBounds(stream *ir.Stream) bool {
	return slices.ContainsFunc(stream.Windows, func(w *ir.Window) bool { return w.Name == "tumble" || w.Name == "session" })
}
