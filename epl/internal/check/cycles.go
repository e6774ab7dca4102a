package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// forwards returns the type whose every event makes the statement insert one, or nil.
func forwards(s *ir.Statement) *ir.Schema {
	q := s.Query
	if s.Insert == nil || s.Context != nil || s.Inserted == syntax.Removed || len(q.Streams) != 1 || q.Streams[0].Filter == nil {
		return nil
	}
	stream := q.Streams[0]
	holdsBack := func(w *ir.Window) bool { return w.Batch || strings.HasPrefix(w.Name, "first") }
	if q.Where != nil || q.Having != nil || q.Output != nil || q.Limit != nil || q.Alert != nil ||
		len(stream.Filter.Conditions)+len(stream.Filter.Contained) > 0 || slices.ContainsFunc(stream.Windows, holdsBack) ||
		stream.Store() != nil && slices.ContainsFunc(stream.Store().Stream.Windows, holdsBack) {
		return nil
	}
	return stream.Filter.Schema
}

// refuseEndlessCycles reports inserts that feed one another with no condition to stop them.
// A cycle that has a condition is stopped when it runs, if it must be.
func refuseEndlessCycles(statements []*statement) {
	readers := map[*ir.Schema][]*statement{}
	for _, s := range statements {
		if from := forwards(s.out); from != nil {
			readers[from] = append(readers[from], s)
		}
	}
	const visiting, done = 1, 2
	seen := map[*ir.Schema]int{}
	var path []string
	var visit func(*ir.Schema)
	visit = func(schema *ir.Schema) {
		seen[schema], path = visiting, append(path, schema.Name)
		for _, s := range readers[schema] {
			if target := s.out.Insert.Target; seen[target] == visiting {
				cycle := append(slices.Clone(path[slices.Index(path, target.Name):]), target.Name)
				s.hintf(s.tree.Body, "add a filter that ends it", "this insert closes a cycle that never ends: %s", strings.Join(cycle, " -> "))
			} else if seen[target] == 0 {
				visit(target)
			}
		}
		seen[schema], path = done, path[:len(path)-1]
	}
	for _, s := range statements {
		if from := forwards(s.out); from != nil && seen[from] == 0 {
			visit(from)
		}
	}
}
