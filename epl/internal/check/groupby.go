package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// keySets are the levels that a part of a group by clause stands for, each as the places of its keys.
type keySets [][]int

func (s *statement) groupBy(q *query, items []syntax.Expr) {
	sets, rolled := keySets{nil}, false
	for _, item := range items {
		more, isRollup := s.keySets(q, item)
		var product keySets
		for _, set := range sets {
			for _, other := range more {
				product = append(product, slices.Concat(set, other))
			}
		}
		if sets, rolled = product, rolled || isRollup; len(sets) > maxLevels {
			s.errorf(item, "a group by can have at most %d levels", maxLevels)
			return
		}
	}
	for i := 0; rolled && i < len(sets); i++ {
		level := make([]bool, len(q.GroupBy))
		for _, key := range sets[i] {
			level[key] = true
		}
		q.Levels = append(q.Levels, level)
	}
}

func (s *statement) keySets(q *query, x syntax.Expr) (sets keySets, isRollup bool) {
	call, _ := x.(*syntax.Call)
	if call == nil || call.Receiver != nil {
		return keySets{s.keys(q, x)}, false
	}
	switch strings.ToLower(call.Name.Value) {
	case "rollup":
		sets = keySets{nil}
		for _, arg := range call.Args {
			sets = slices.Insert(sets, 0, slices.Concat(sets[0], s.keys(q, arg)))
		}
	case "cube":
		sets = keySets{nil}
		for _, arg := range call.Args[:min(len(call.Args), 13)] { // enough to pass maxLevels
			keys, doubled := s.keys(q, arg), keySets{}
			for _, set := range sets {
				doubled = append(doubled, slices.Concat(set, keys), set)
			}
			sets = doubled
		}
	case "grouping sets":
		for _, arg := range call.Args {
			inner, _ := s.keySets(q, arg)
			sets = append(sets, inner...)
		}
	default:
		return keySets{s.keys(q, x)}, false
	}
	return sets, true
}

// keys adds a key, or a tuple of them, to the query, and returns their places.
func (s *statement) keys(q *query, x syntax.Expr) (places []int) {
	items := []syntax.Expr{x}
	if tuple, ok := x.(*syntax.Tuple); ok {
		items = tuple.Items
	}
	for _, key := range s.exprs(items, q.scope.at("group by")) {
		i := slices.IndexFunc(q.GroupBy, func(e *ir.Expr) bool { return ir.Same(e, key) })
		if i < 0 {
			i, q.GroupBy = len(q.GroupBy), append(q.GroupBy, key)
		}
		places = append(places, i)
	}
	return places
}
