package epl

import "fmt"

// Moves returns an error for each unchanged rule that a Reload to next would start empty, since it is placed on
// other partitions there. A rule that has been given another name is not among them.
func (p *Program) Moves(next *Program) (moves Diagnostics) {
	type identity struct{ name, meaning string }
	before := map[identity]*Rule{}
	for _, rule := range p.rules {
		before[identity{rule.GivenName(), rule.planned.Meaning}] = rule
	}
	for _, rule := range next.rules {
		old := before[identity{rule.GivenName(), rule.planned.Meaning}]
		if old == nil || old.Version == rule.Version || !old.planned.KeepsState() {
			continue
		}
		why := "its key, or a store that it reads, is no longer divided as it was"
		if reason := rule.planned.Placement.Reason; rule.Placement != old.Placement && reason != "" {
			why = fmt.Sprintf("it is now %s: %s", rule.Placement, reason)
		}
		moves = append(moves, &Diagnostic{
			File: rule.File, Line: rule.Line, Column: 1,
			Message: fmt.Sprintf("%s has not changed, but would move to other partitions and lose its state; %s", rule.Name, why),
			Hint:    "to accept the loss, edit it, or give it a new @Name",
		})
	}
	return moves
}
