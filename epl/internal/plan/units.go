package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// units groups the statements that share one state.
func units(statements []*ir.Statement) []*ir.Unit {
	var list []*ir.Unit
	shared := map[any]*ir.Unit{}
	for _, s := range statements {
		var key any = s
		if s.Context != nil && s.Context.Shared {
			key = s.Context
		} else if s.IntoTable != nil {
			key = s.IntoTable.Table.Statement
		}
		if shared[key] == nil {
			shared[key] = &ir.Unit{Context: s.Context}
			list = append(list, shared[key])
		}
		shared[key].Statements = append(shared[key].Statements, s)
	}
	for _, unit := range list {
		// Fields are named in the order that they are declared in, which the order of the text must not change.
		slices.SortStableFunc(unit.Statements, func(a, b *ir.Statement) int { return strings.Compare(a.Version, b.Version) })
		hash := sha256.New()
		for _, s := range unit.Statements {
			_, _ = fmt.Fprintln(hash, s.Version)
			if s.Store != nil {
				_, _ = fmt.Fprintln(hash, s.Store.Unique)
			}
		}
		unit.Version = hex.EncodeToString(hash.Sum(nil)[:12])
	}
	return list
}
