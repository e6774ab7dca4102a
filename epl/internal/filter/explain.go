package filter

import "github.com/otelcol-reflex/reflex/epl/internal/ir"

// Indexing says which kind of index can find the events that meet a condition, or returns "" if none can.
func Indexing(condition *ir.Expr, options Options) string {
	ways := (&Index{options: options}).waysOf(condition)
	if !options.Index || len(ways) == 0 {
		return ""
	}
	return [...]string{byValue: "hash on ", byRange: "ranges of ", byLiteral: "one scan of "}[ways[0].kind] + ways[0].subject.Text()
}
