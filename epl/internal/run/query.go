package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// buildQuery builds a select whose rows go to sink. With no sink it only keeps its aggregates.
func (s *statement) buildQuery(q *ir.Query, r *reader, sink func(*result.Row)) *result.Result {
	into := s.spec.IntoTable != nil && q == s.spec.Query
	snapshots := q.Output != nil && q.Output.Mode == "snapshot"
	removals := q.Grouped() || q.Removals || q.Output != nil
	if len(q.Streams) > 1 {
		return s.buildJoin(q, r, sink, into, removals)
	}
	// With a memo, a row that leaves is read again only if a row is given for it.
	rereads := !q.PerGroup && (q.Removals || q.Output != nil) || q.Grouped() && !result.UsesMemo(q) || into
	arranged := q.Streams[0].Pattern != nil && !q.Grouped() && (q.OrderBy != nil || q.Limit != nil)
	st := s.newStream(q.Streams[0], streamNeeds{
		together: arranged, columns: rereads && len(q.Streams[0].Windows) > 0, removals: removals, folded: q.Folded, filtered: q.Where != nil,
	})
	site := s.site([]*stream{st}, st.leaving(q.InTurn), sink)
	if site.Current = func() []state.ID { return nil }; st.stack != nil {
		site.Memo = st.rows.Slab
		if snapshots {
			site.Current = func() []state.ID { return st.stack.Collect(nil) }
		}
	}
	res, process := s.newResult(q, site, into)
	if st.onChange = process; q.Folded {
		st.onFold, st.onChange = res.Fold, func(_, _ []state.ID, forced bool) { res.Release(forced) }
	}
	st.listen(r)
	return res
}

// site returns what a query over some streams stands on.
func (s *statement) site(streams []*stream, leaving aggregate.Leaving, sink func(*result.Row)) result.Site {
	site := result.Site{Scope: s.scope, Builder: s.builder, Leaving: leaving, Sink: sink}
	for _, st := range streams {
		site.Builder, site.Cursors = site.Builder.With(st.spec.Source, &st.cursor).Supplying(st.supply), append(site.Cursors, &st.cursor)
	}
	site.Builder = site.Builder.Supplying(func(_ *eval.Builder, e *ir.Expr) eval.Eval {
		if e.Op != ir.OpWindowBound {
			return nil
		}
		return streams[e.Index].stack.Bound(e.Name == "window_end")
	})
	site.Assign = func(set []*ir.Assignment, b *eval.Builder) func() { return s.assigner(set, b, nil) }
	site.Later = func(work func()) { s.unit.later = append(s.unit.later, work) }
	return site
}

// newResult builds a query's result, and returns it with what takes the changes of its windows.
func (s *statement) newResult(q *ir.Query, site result.Site, intoTable bool) (*result.Result, func(added, removed []state.ID, forced bool)) {
	var write func(added, removed []state.ID)
	if intoTable {
		if write = s.storeOf(s.spec.IntoTable.Table).writer(s.spec.IntoTable, q, site); site.Sink == nil {
			return nil, func(added, removed []state.ID, _ bool) { write(added, removed) }
		}
	}
	res := result.New(q, site)
	s.results = append(s.results, res)
	s.add(operator{
		open: res.Open, terminate: res.Terminate, close: res.Close,
		bytes: res.Bytes, shed: res.Shed, abandon: res.Abandon,
	})
	if q.Output != nil {
		s.watchVariables(q.Output.When, res)
	}
	if write == nil && q.Streams[0].Store() == nil && len(q.Streams) == 1 {
		return res, res.Process
	}
	return res, func(added, removed []state.ID, forced bool) {
		if write != nil {
			write(added, removed)
		}
		if s.loading {
			res.Load(added)
		} else {
			res.Process(added, removed, forced)
		}
	}
}

// watchVariables makes `output when` notice a change of the variables that it reads.
func (s *statement) watchVariables(when *ir.Expr, res *result.Result) {
	when.Has(func(e *ir.Expr) bool {
		if spec, ok := e.Ref.(*ir.Variable); ok && !s.unit.elsewhere {
			v, u := s.unit.engine.variables[spec], s.unit
			v.watches = append(v.watches, func() {
				if v.scope == s.scope {
					res.Recheck()
				} else if u.started {
					u.eachPartition(res.Recheck)
				}
			})
		}
		return false
	})
}
