package lint

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// selfComparisons finds `id = id`, in which both names are the same event's.
func (r rule) selfComparisons() {
	seen := map[syntax.Span]bool{}
	for _, root := range r.Exprs() {
		root.Has(func(e *ir.Expr) bool {
			if e.Op != ir.OpCompare || seen[e.Span] || !isColumn(e.Args[0]) || !ir.Same(e.Args[0], e.Args[1]) {
				return false
			} else if e.Args[0].Type == types.Double && e.Name == "!=" { // the test for NaN
				return false
			}
			seen[e.Span] = true
			name := columnName(e.Args[0])
			other, edits := r.otherEvent(e, name)
			if other != "" {
				edits = append(edits, replace(e.Args[1].Span, other+"."+name))
			}
			r.warn(e.Span, "name the other event", edits, "this compares %s with itself: both sides are the same event's", name)
			return false
		})
	}
}

// otherEvent returns the name of another event that has the property, and the edits that give it that name.
func (r rule) otherEvent(comparison *ir.Expr, property string) (string, []edit) {
	own := comparison.Args[0].Source
	offers := func(f *ir.Filter) bool { return f != nil && f.Source != own && f.Schema.Type.FieldIndex(property) >= 0 }
	for _, p := range r.Patterns {
		for _, n := range events(p.Root) {
			x := n.Syntax.(*syntax.EventPattern)
			if !offers(n.Filter) || x.End > comparison.Span.Start || n.Tag != nil && !slices.Contains(p.Tags, n.Tag) {
				continue
			} else if n.Tag == nil {
				return "earlier", []edit{before(x, "earlier=")}
			} else if n.Tag.Name[0] == '@' { // a context's condition without an alias
				return "opener", []edit{after(x.Filter, " as opener")}
			}
			return n.Tag.Name, nil
		}
	}
	var streams []*ir.Stream
	if r.Query != nil {
		streams = r.Query.Streams
	} else if r.On != nil {
		streams = []*ir.Stream{r.On.Trigger}
	}
	for _, stream := range streams {
		if !offers(stream.Filter) {
			continue
		} else if x := stream.Syntax; x.Alias.Value == "" && !x.Unidirectional {
			return "this", []edit{after(x, " as this")}
		}
		return stream.Name, nil
	}
	for i := 0; r.Context != nil && len(r.Context.Levels) == 1 && i < len(r.Context.Parts.Patterns); i++ {
		for _, n := range events(r.Context.Parts.Patterns[i].Root) {
			if offers(n.Filter) && n.Tag != nil && n.Tag.Name[0] != '@' {
				return "context." + n.Tag.Name, nil
			}
		}
	}
	return "", nil
}
