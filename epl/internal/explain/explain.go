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
	p := s.Placement
	switch p.Kind {
	case ir.Whole:
		s.add(partition, "whole: %s", p.Reason)
		return
	case ir.Broadcast:
		s.add(partition, "broadcast: %s", p.Reason)
		return
	case ir.Anywhere:
		s.add(partition, "anywhere: no event affects another")
	case ir.ByKey:
		s.add(partition, "keyed: %s", strings.Join(s.keys(), "; "))
	}
	for _, input := range p.Inputs {
		if input.Takes == ir.Everything {
			s.add(partition, "%s goes to every partition", input.Filter.Schema.Name)
		}
	}
	for _, needed := range s.AllNeeds() {
		if needed.Placement.Kind == ir.Broadcast {
			s.add(partition, "%s is broadcast", needed.StateName())
		}
	}
}

// keys says what each input and each store of a keyed rule is divided by.
func (s *section) keys() (keys []string) {
	add := func(name string, by ...string) {
		if key := name + " by " + strings.Join(by, ", "); len(by) > 0 && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, input := range s.Placement.Inputs {
		var names []string
		for _, key := range input.Key {
			names = append(names, keyName(key))
		}
		add(input.Filter.Schema.Name, names...)
	}
	stores := s.Placement.Stores
	for _, store := range slices.SortedFunc(maps.Keys(stores), func(a, b *ir.Store) int { return a.Statement.Index - b.Statement.Index }) {
		add(store.Schema.Name, store.Schema.Columns[stores[store]].Name)
	}
	return keys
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
