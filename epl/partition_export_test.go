package epl

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// PartitionKeys returns, for each type of event that matters to a rule, the properties that it is divided by.
// It reports false if the rule has no key, or if sending an event to one engine would not do: the key is
// computed, an input is made by another rule, or two filters of one type have different keys.
func (p *Program) PartitionKeys(rule *Rule) (map[string][]string, bool) {
	statements, keys := []*ir.Statement{rule.planned}, map[string][]string{}
	if len(rule.planned.Needs) > 0 {
		statements = p.planned.Statements
	}
	for _, s := range statements {
		if s.Partition.Obstacle != "" {
			return nil, false
		}
		for _, input := range s.Partition.Inputs {
			schema, names := input.Filter.Schema, []string{}
			for _, key := range input.Key {
				if key.Op != ir.OpColumn {
					return nil, false
				}
				names = append(names, schema.Columns[key.Index].Name)
			}
			if earlier, seen := keys[schema.Name]; schema.Derived || seen && !slices.Equal(earlier, names) {
				return nil, false
			}
			keys[schema.Name] = names
		}
	}
	return keys, len(keys) > 0 && !rule.planned.Partition.Free
}
