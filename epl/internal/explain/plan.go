package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/filter"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

func (s *section) describePlan() {
	if s.Context != nil {
		s.add(plan, "run in each partition of the context %s", s.Context.Name)
		s.describeIndexes(s.Context.Parts)
	}
	switch {
	case s.Variable != nil:
		s.add(plan, "hold the variable %s", s.Variable.Name)
	case s.Store != nil && s.Store.Table:
		s.add(plan, "hold the table %s", s.Store.Schema.Name)
	case s.Store != nil:
		s.add(plan, "hold the named window %s%s", s.Store.Schema.Name, windowsText(s.Syntax.Body.(*syntax.CreateWindow).Windows))
	case s.Update != nil:
		s.add(plan, "change each %s before other rules see it", filterText(s.Update.Filter))
	case s.On != nil:
		s.describeOn(s.On)
	case s.Query != nil:
		s.describeQuery(s.Query)
	}
	s.describeDelivery()
	s.describeIndexes(s.Statement)
}

func windowsText(windows []*syntax.Window) (text string) {
	for _, w := range windows {
		text += short(w.Text())
	}
	return text
}

// filterText includes the conditions that the planner has moved there from where.
func filterText(f *ir.Filter) string {
	if len(f.Conditions) == 0 {
		return f.Schema.Name
	}
	return f.Schema.Name + " where " + conditions(f.Conditions)
}

func streamText(stream *ir.Stream) string {
	input := stream.Input()
	var text string
	if input.Pattern != nil {
		text = "the matches of " + short(input.Syntax.Pattern.Pos().Text())
	} else {
		text = filterText(input.Filter)
	}
	if len(input.Syntax.Windows) > 0 {
		text += ", into " + windowsText(input.Syntax.Windows)
	}
	if r := stream.Recognize; r != nil && r.PartitionBy != nil {
		text += ", and match its row pattern for each " + ir.Texts(r.PartitionBy)
	} else if r != nil {
		text += ", and match its row pattern"
	}
	return text
}

func (s *section) describeQuery(q *ir.Query) {
	for _, stream := range q.Streams {
		if !stream.Direct {
			s.add(plan, "read %s", streamText(stream))
		}
	}
	for i, route := range q.Routes {
		for _, step := range route {
			name := q.Streams[step.Stream].Name
			s.add(plan, "for each row of %s, %s", nameOf(q.Streams[i]), s.lookup(step.Lookup, name))
		}
	}
	s.describeSubqueries()
	if text := conditions(ir.Conjuncts(q.Where)); text != "" {
		s.add(plan, "keep rows where %s", text)
	}
	var work []string
	for _, a := range q.Aggregates {
		if !slices.Contains(work, a.Name) {
			work = append(work, a.Name)
		}
	}
	if len(q.Previous) > 0 {
		work = append(work, "previous")
	}
	if len(q.GroupBy) > 0 {
		s.add(plan, "group by %s", short(ir.Texts(q.GroupBy)))
		s.add(indexes, "groups: hash on %s", short(ir.Texts(q.GroupBy)))
	}
	if work != nil {
		s.add(plan, "keep %s up to date", strings.Join(work, ", "))
	}
	if q.Having != nil {
		s.add(plan, "test %s", conditions(ir.Conjuncts(q.Having)))
	}
	if q.Output != nil {
		s.add(plan, "%s", short(q.Output.Span.Text()))
	}
	if q.OrderBy != nil {
		s.add(plan, "sort each output")
	}
	if q.Limit != nil {
		s.add(plan, "take the first %s", q.Limit.Text())
	}
}

func nameOf(stream *ir.Stream) string {
	if stream.Name == "" {
		return "the pattern"
	}
	return stream.Name
}

func (s *section) describeSubqueries() {
	for _, sub := range s.Subqueries {
		stream, how := sub.Streams[0], sub.Lookup
		if sub.Member != nil {
			how = sub.Member
		}
		if !stream.Direct {
			s.add(plan, "subquery: read %s", streamText(stream))
		}
		switch {
		case sub.Kept && len(how.Keys) > 0:
			s.add(plan, "subquery: %s, with its aggregates kept up to date", s.lookup(how, nameOf(stream)))
		case sub.Kept:
			s.add(plan, "subquery: keep the aggregates of %s up to date", nameOf(stream))
		default:
			s.add(plan, "subquery: %s", s.lookup(how, nameOf(stream)))
		}
	}
}

// lookup says how the rows of something are found, and lists the index that it takes.
func (s *section) lookup(l *ir.Lookup, rows string) string {
	text := "scan all of " + rows
	if len(l.Keys) > 0 {
		text = fmt.Sprintf("look up %s by %s", rows, ir.Texts(l.Probes))
		s.add(indexes, "%s: hash on %s", rows, ir.Texts(l.Keys))
	} else if l.Range != nil {
		text = fmt.Sprintf("look up %s by a range of %s", rows, l.Range.Key.Text())
		s.add(indexes, "%s: sorted on %s", rows, l.Range.Key.Text())
	}
	if l.Rest != nil {
		text += ", and test " + conditions(ir.Conjuncts(l.Rest))
	}
	return text
}

func (s *section) describeOn(on *ir.On) {
	s.add(plan, "read %s", streamText(on.Trigger))
	if on.Store != nil {
		s.add(plan, "%s", s.lookup(on.Lookup, on.Store.Schema.Name))
	}
	s.describeSubqueries()
	for _, change := range on.Changes() {
		switch {
		case change.Insert != nil:
			s.add(plan, "insert into %s", change.Insert.Target.Name)
		case change.Delete:
			s.add(plan, "delete the rows found")
		case on.Store != nil:
			s.add(plan, "update the rows found")
		default:
			for _, set := range change.Set {
				s.add(plan, "set %s", set.Variable.Name)
			}
		}
	}
}

func (s *section) describeDelivery() {
	if s.Insert != nil {
		s.add(plan, "insert into %s", s.Insert.Target.Name)
	}
	if s.IntoTable != nil {
		s.add(plan, "aggregate into the table %s", s.IntoTable.Table.Schema.Name)
	}
	if !s.Emits {
		return
	}
	text := "emit each row"
	if s.Query != nil && s.Query.Alert != nil {
		alert := s.Query.Alert
		if text = "fire when that becomes true"; alert.For > 0 {
			text = "fire when that has held for " + ir.PeriodText(alert.For)
		}
		if text += ", and resolve when it stops"; alert.KeepFiringFor > 0 {
			text += " for " + ir.PeriodText(alert.KeepFiringFor)
		}
	}
	s.add(plan, "%s", text)
	for _, action := range s.Actions {
		s.add(plan, "send it to %s", action.To)
	}
}

func (s *section) describeIndexes(parts *ir.Statement) {
	for _, f := range parts.Filters {
		for _, condition := range f.Static {
			if how := filter.Indexing(condition, filter.Options{Index: s.program.IndexFilters, Scan: s.program.ShareScans}); how != "" {
				s.add(indexes, "%s: %s, shared with other rules", f.Schema.Name, short(how))
			}
		}
		if f.Partitions != nil {
			s.add(indexes, "partitions waiting for %s: hash on %s", f.Schema.Name, ir.Texts(f.Partitions.Keys))
		}
	}
	for _, p := range parts.Patterns {
		p.Root.Walk(func(n *ir.Node) {
			if n.Filter == nil {
				return
			}
			rows := "matches waiting for " + n.Filter.Schema.Name
			if l := n.Filter.Correlation; len(l.Keys) > 0 || l.Range != nil {
				s.lookup(l, rows)
			} else if l.Rest != nil {
				s.add(indexes, "%s: none, so each event is tested against them all", rows)
			}
		})
	}
	if store := parts.Store; store != nil && store.Table && len(store.Key) > 0 {
		s.add(indexes, "%s: hash on %s", store.Schema.Name, keyColumns(store))
	}
}

func keyColumns(table *ir.Store) string {
	names := make([]string, len(table.Key))
	for i, column := range table.Key {
		names[i] = table.Schema.Columns[column].Name
	}
	return strings.Join(names, ", ")
}
