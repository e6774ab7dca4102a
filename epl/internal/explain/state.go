package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// forEver ends a line about state that nothing in the rule removes.
func (s *section) forEver() string {
	if s.Context.Ends() {
		return "until its partition ends"
	}
	return "for ever (UNBOUNDED, up to the state limit)"
}

func (s *section) describeState() {
	if s.Context != nil {
		s.describeContext(s.Context)
	}
	switch store := s.Store; {
	case s.Variable != nil:
		s.add(state, "one value")
	case store != nil && store.Table && len(store.Key) == 0:
		s.add(state, "one row")
	case store != nil && store.Table:
		s.add(state, "one row for each %s, %s", keyColumns(store), s.untilDeleted())
	case store != nil:
		s.add(state, "%s", s.retention(store.Stream))
	case s.On != nil:
		s.describeStream(s.On.Trigger, nil)
	}
	for _, q := range s.Queries() {
		for _, stream := range q.Streams {
			s.describeStream(stream, q)
		}
		s.describeGroups(q)
	}
}

func (s *section) describeContext(c *ir.Context) {
	for _, level := range c.Levels {
		switch {
		case level.Kind == ir.Keyed && !level.Transient:
			s.add(state, "a partition for each %s, %s", ir.Texts(level.Keys[0].Keys), s.forEver())
		case level.Kind == ir.Keyed:
			s.add(state, "a partition for each %s that has started and not ended", ir.Texts(level.Keys[0].Keys))
		case level.Kind == ir.Category:
			s.add(state, "%d partitions, one for each category", len(level.Categories))
		case level.Kind == ir.Overlap && level.End == nil:
			s.add(state, "a partition for each start, %s", s.forEver())
		case level.Kind == ir.Overlap && !level.End.Root.Timed():
			s.add(state, "a partition for each start, until its end comes (no time limit)")
		case level.Kind == ir.Overlap:
			s.add(state, "a partition for each start, until its time is up")
		}
	}
}

// untilDeleted says what removes the rows of a store, or of a window that drops none by itself.
func (s *section) untilDeleted() string {
	if s.Store != nil && s.deleted[s.Store] {
		return "until a rule deletes it"
	}
	return s.forEver()
}

// deletedStores finds the named windows and tables that some rule deletes from.
func deletedStores(program *ir.Program) map[*ir.Store]bool {
	deleted := map[*ir.Store]bool{}
	for _, s := range program.Statements {
		if s.On != nil && slices.ContainsFunc(s.On.Changes(), func(c *ir.Change) bool { return c.Delete }) {
			deleted[s.On.Store] = true
		} else if s.Query != nil && s.Query.Consume {
			deleted[s.Query.Streams[1].Store()] = true
		}
	}
	return deleted
}

func (s *section) describeStream(stream *ir.Stream, q *ir.Query) {
	input := stream.Input()
	if input.Pattern != nil {
		s.describePattern(input.Pattern.Root, "")
	}
	if len(input.Windows) > 0 && (q == nil || !q.Folded) {
		s.add(state, "%s: %s", nameOf(input), s.retention(input))
	}
	for _, extra := range input.Source.Extras {
		if extra.Lag > 0 {
			s.add(state, "the last %d of %s, for prior", extra.Lag, extra.X.Text())
		}
	}
	if r := stream.Recognize; r != nil && len(input.Windows) > 0 {
		s.add(state, "partial matches, while the window holds their events")
	} else if r != nil {
		s.add(state, "partial matches, until later events complete or break them (no time limit)")
	}
}

// retention says which rows a stream's windows hold.
func (s *section) retention(stream *ir.Stream) string {
	text, joint, timed := "", ", and of those ", false
	if stream.Union {
		joint = ", and also "
	}
	keyed := stream.GroupWin != nil
	for i, w := range stream.Windows {
		if i > 0 {
			text += joint
		}
		text, timed = text+windowText(w), timed || w.Span != nil || w.Stamp != nil
		keyed = keyed || w.Size == nil && w.Condition == nil && w.Span == nil && w.Stamp == nil
	}
	if stream.GroupWin != nil {
		text += ", for each " + ir.Texts(stream.GroupWin)
	}
	if keyed && (!timed || stream.Union) {
		text += ", " + s.untilDeleted()
	}
	return text
}

func windowText(w *ir.Window) string {
	switch {
	case w.Name == "keepall":
		return "every event"
	case w.Name == "unique":
		return "the last event of each " + ir.Texts(w.Keys)
	case w.Name == "firstunique":
		return "the first event of each " + ir.Texts(w.Keys)
	case w.Name == "session" || w.Name == "time_accum":
		return "events until none has come for " + w.Span.Text()
	case w.Name == "firsttime":
		return "the events of the first " + w.Span.Text()
	case w.Size != nil && w.Size.Text() == "1":
		return "one event"
	case w.Size != nil:
		return fmt.Sprintf("at most %s events", w.Size.Text())
	case w.Span != nil && w.Batch:
		return "the events of one period of " + w.Span.Text()
	case w.Span != nil:
		return "the events of the last " + w.Span.Text()
	case w.Stamp != nil:
		return "each event until " + w.Stamp.Text()
	case w.Batch:
		return "events until " + short(w.Condition.Text())
	}
	return "events while " + short(w.Condition.Text())
}

func (s *section) describeGroups(q *ir.Query) {
	if !q.Grouped() {
		return
	}
	groups := "one group"
	if len(q.GroupBy) > 0 {
		groups = "a group for each " + short(ir.Texts(q.GroupBy))
	}
	windowless := func(stream *ir.Stream) bool { return len(stream.Windows) == 0 && stream.Store() == nil }
	switch {
	case q.Folded:
		s.add(state, "%s, until its batch ends; no events are kept", groups)
	case q.Unidirectional() >= 0 || q != s.Query && q.Streams[0].Direct:
	case len(q.GroupBy) == 0:
		s.add(state, "%s", groups)
	case !slices.ContainsFunc(q.Streams, windowless):
		s.add(state, "%s that has events in the window", groups)
	case len(q.Aggregates)+len(q.Previous) == 0 && q.Output != nil && q.Output.Every != nil:
		s.add(state, "%s seen in the last %s", groups, q.Output.Every.Text())
	default:
		s.add(state, "%s, %s", groups, s.forEver())
	}
	if slices.ContainsFunc(q.Streams, windowless) && q.Unidirectional() < 0 && slices.ContainsFunc(q.Aggregates, keepsValues) {
		s.add(state, "the values behind its aggregates, %s", s.forEver())
	}
}

func keepsValues(a *ir.Aggregate) bool {
	return a.Distinct || slices.Contains([]string{"median", "avedev", "window", "sorted"}, a.Name)
}

// describePattern finds what each `every` leaves waiting. Limit is what ends the part of the pattern around it.
func (s *section) describePattern(n *ir.Node, limit string) {
	before := len(s.lines[state])
	if n.Kind == ir.NodeGuard && n.Span != nil {
		limit = "for at most " + n.Span.Text()
	}
	if n.Distinct != nil && n.Span != nil {
		s.add(state, "each %s, for %s", ir.Texts(n.Distinct), n.Span.Text())
	} else if n.Distinct != nil {
		s.add(state, "each %s, %s", ir.Texts(n.Distinct), cmp.Or(limit, s.forEver()))
	}
	if i := slices.IndexFunc(n.Children, func(child *ir.Node) bool { return !child.Once() }); n.Kind == ir.NodeSequence && i >= 0 && i < len(n.Children)-1 {
		s.add(state, "a waiting match for each start, %s", s.wait(n, n.Children[i+1:], limit))
	}
	for _, child := range n.Children {
		s.describePattern(child, limit)
	}
	if len(s.lines[state]) == before && slices.ContainsFunc(s.Patterns, func(p *ir.Pattern) bool { return p.Root == n }) {
		s.add(state, "one match in progress")
	}
}

func (s *section) wait(sequence *ir.Node, steps []*ir.Node, limit string) string {
	if sequence.Max != nil {
		return "at most " + sequence.Max.Text() + " at the last step"
	}
	var spans []string
	for _, step := range steps {
		if !step.Timed() && s.Context.Ends() {
			return cmp.Or(limit, s.forEver())
		} else if !step.Timed() {
			return cmp.Or(limit, "until its events come (UNBOUNDED, up to the state limit)")
		}
		spans = append(spans, spansOf(step)...)
	}
	text := "until its time is up"
	for i, span := range spans {
		if i == 0 {
			text = "for at most " + span
		} else {
			text += " + " + span
		}
	}
	return text
}

// spansOf lists lengths of time that add up to at least as long as a timed step can take.
func spansOf(n *ir.Node) (spans []string) {
	switch {
	case n.Kind == ir.NodeAt || n.Kind == ir.NodeSchedule:
		return []string{"the time to its calendar's next"}
	case n.Span != nil && n.Kind != ir.NodeEvery:
		return []string{n.Span.Text()}
	}
	for _, child := range n.Children {
		for _, span := range spansOf(child) {
			if n.Kind == ir.NodeRepeat && len(n.Children) == 1 {
				span = n.Max.Text() + " × " + span
			}
			spans = append(spans, span)
		}
	}
	return spans
}
