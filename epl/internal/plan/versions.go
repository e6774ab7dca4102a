package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// versionByPlacement makes each statement's version say which state each partition holds for it.
func versionByPlacement(program *ir.Program) {
	for _, s := range program.Statements {
		hash := sha256.New()
		_, _ = fmt.Fprintln(hash, s.Version, program.Partitions, signature(s))
		for _, needed := range s.AllNeeds() {
			if needed.Store != nil && !needed.Store.Table { // what reads a named window may remember its rows
				_, _ = fmt.Fprintln(hash, signature(needed))
			}
		}
		s.Version = hex.EncodeToString(hash.Sum(nil)[:12])
	}
}

// signature tells apart the placements that one text can have. It is part of the stored format.
func signature(s *ir.Statement) string {
	var text strings.Builder
	fmt.Fprint(&text, s.Placement.Kind, s.Placement.Home)
	if column, divided := s.Placement.Stores[s.Store]; divided {
		fmt.Fprintf(&text, " %q", s.Store.Schema.Columns[column].Name)
	}
	for _, input := range s.Placement.Inputs {
		for _, key := range input.Key {
			key.Has(func(e *ir.Expr) bool {
				if fmt.Fprintf(&text, " %q %q %d", e.Name, e.Value, len(e.Args)); e.Op == ir.OpColumn {
					fmt.Fprintf(&text, " %q", e.Source.Columns[e.Index].Name)
				} else if function, ok := e.Ref.(*builtin.Function); ok {
					fmt.Fprintf(&text, " %q", function.Name)
				}
				return false
			})
		}
	}
	return text.String()
}
