package result

import "github.com/otelcol-reflex/reflex/epl/internal/state"

// Fold aggregates the live row of a batch that keeps no rows. The groups that the batch has touched
// gather at the end of the list, in the order that it touched them.
func (r *Result) Fold(tuple []state.ID) {
	r.touched = r.touched[:0]
	r.enter(tuple)
	for _, it := range r.touched {
		first := r.groups.first.At(r.Scope.Rec)
		r.groups.links.Remove(first, it.id, it.rec)
		r.groups.links.Append(first, it.id, it.rec)
	}
	r.touched = r.touched[:0]
}

// Release gives the rows of a folded batch: one for each group that it or the batch before has touched.
func (r *Result) Release(forced bool) {
	g := r.groups
	var earlier []group
	for _, it := range g.all() {
		if r.marks.Get(it.rec) == 0 {
			earlier = append(earlier, it)
		} else {
			r.touched = append(r.touched, it)
		}
	}
	if r.touched = append(r.touched, earlier...); len(r.touched) == 0 && forced && g.index == nil {
		r.touched = append(r.touched, g.open(nil))
	}
	r.give()
	for _, it := range r.touched {
		if r.marks.Set(it.rec, 0); g.rows.Get(it.rec) == 0 && (g.index != nil || r.previous == nil) {
			g.forget(it)
		} else {
			g.empty(it)
		}
	}
	r.touched = r.touched[:0]
}
