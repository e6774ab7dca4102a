// Package explain describes a planned program to the people who run it.
package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// section is the description of one rule: lines, each under a heading.
type section struct {
	*ir.Statement
	program *ir.Program
	deleted map[*ir.Store]bool
	lines   map[string][]string
}

// The headings, in order.
const (
	plan      = "plan"
	indexes   = "indexes"
	partition = "partition"
	state     = "state"
)

// Program describes each rule's plan, indexes, partition key and state.
func Program(program *ir.Program) string {
	var text strings.Builder
	var locator diag.Locator
	deleted := deletedStores(program)
	for i, statement := range program.Statements {
		s := &section{statement, program, deleted, map[string][]string{}}
		s.describePlan()
		s.describePartition()
		s.describeState()
		if i > 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "%s (%s:%d)\n", diag.Harmless(s.Name), diag.Harmless(s.Syntax.File.Name), locator.Line(s.Syntax.Span))
		for _, heading := range []string{plan, indexes, partition, state} {
			lines := s.lines[heading]
			if lines == nil {
				lines = []string{"none"}
			}
			for _, line := range lines {
				fmt.Fprintf(&text, "  %-10s %s\n", heading, diag.Harmless(line))
				heading = ""
			}
		}
	}
	return text.String()
}

func (s *section) add(heading, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if heading == plan || !slices.Contains(s.lines[heading], line) {
		s.lines[heading] = append(s.lines[heading], line)
	}
}

func (s *section) describePartition() {
	p := s.Partition
	switch {
	case p.Obstacle != "":
		s.add(partition, "none: %s", p.Obstacle)
	case p.Free:
		s.add(partition, "any: no event affects another")
	case len(p.Inputs)+len(p.Stores) == 0:
		s.add(partition, "by the key of the context %s", s.Context.Name)
	}
	for _, input := range p.Inputs {
		if input.Key == nil {
			s.add(partition, "%s goes to every partition", input.Filter.Schema.Name)
			continue
		}
		names := make([]string, len(input.Key))
		for i, key := range input.Key {
			names[i] = keyName(key)
		}
		s.add(partition, "%s by %s", input.Filter.Schema.Name, strings.Join(names, ", "))
	}
	for _, store := range slices.SortedFunc(maps.Keys(p.Stores), func(a, b *ir.Store) int { return a.Statement.Index - b.Statement.Index }) {
		s.add(partition, "%s by %s", store.Schema.Name, store.Schema.Columns[p.Stores[store]].Name)
	}
}

// keyName leaves the alias out of a plain column.
func keyName(key *ir.Expr) string {
	if key.Op == ir.OpColumn && key.Index >= 0 {
		return key.Source.Columns[key.Index].Name
	}
	return key.Text()
}

// longest is the most characters of a rule's own text that a line repeats.
const longest = 160

func short(text string) string {
	if runes := []rune(strings.Join(strings.Fields(text), " ")); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}

// conditions returns the texts of conditions, joined by and.
func conditions(exprs []*ir.Expr) string {
	var texts []string
	for _, e := range exprs {
		switch {
		case e.Op == ir.OpPresent:
		case e.Op == ir.OpOr && len(exprs) > 1:
			texts = append(texts, "("+e.Text()+")")
		default:
			texts = append(texts, e.Text())
		}
	}
	return short(strings.Join(texts, " and "))
}
