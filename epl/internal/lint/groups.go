package lint

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// groupsForEver finds a group by on an open-ended key with no window to empty its groups.
func (q query) groupsForEver() {
	stream, keepsAll := q.Streams[0], q.soleWindow("keepall") != nil
	if len(q.Aggregates)+len(q.Previous) == 0 || q.Context.Ends() || q.IntoTable != nil || stream.Store() != nil || len(stream.Windows) > 0 && !keepsAll {
		return
	}
	i := slices.IndexFunc(q.GroupBy, func(key *ir.Expr) bool { return isOpenEnded(key) && !q.pinned(key, stream.Filter) })
	if i < 0 {
		return
	}
	window, x := "#time("+someTime+")", q.x.From[0]
	var fix edit
	switch {
	case keepsAll:
		fix = replace(q.lastWindow(), window)
	case x.Filter != nil:
		fix = after(x.Filter, window)
	default:
		fix = insert(x.File, x.Start+strings.LastIndex(x.Text(), "]")+1, window)
	}
	q.warn(q.GroupBy[i].Span, "add a time window", []edit{fix}, "a group is kept for every %s ever seen, so state grows without end", q.GroupBy[i].Text())
}

// mixedKeys lists the group by keys of which a stream's rows, split by some keys, still hold several values.
func (q query) mixedKeys(stream *ir.Stream, splitBy []*ir.Expr) []*ir.Expr {
	return slices.DeleteFunc(slices.Clone(q.GroupBy), func(key *ir.Expr) bool {
		return !key.Reads(stream.Source) || q.pinned(key, stream.Filter) || slices.ContainsFunc(splitBy, func(e *ir.Expr) bool { return ir.Same(e, key) })
	})
}

// windowForEachGroup returns the edits that keep one group's events from pushing another's out of a #length window.
func (q query) windowForEachGroup() []edit {
	stream := q.Streams[0]
	if keys := q.mixedKeys(stream, nil); len(keys) > 0 && stream.GroupWin == nil && q.soleWindow("length") != nil && q.lastWindow() != nil {
		return []edit{before(q.lastWindow(), "#groupwin("+ir.Texts(keys)+")")}
	}
	return nil
}

// historyAcrossGroups finds prior and prev where the event before may be another group's.
func (q query) historyAcrossGroups() {
	stream := q.Streams[0]
	if len(q.Streams) > 1 {
		return
	}
	var first *syntax.Call
	edits, simple := q.windowForEachGroup(), true
	q.calls([]string{"prior", "prev"}, func(call *syntax.Call, aggregated bool) {
		isPrior := strings.EqualFold(call.Name.Value, "prior")
		mixed := len(q.mixedKeys(stream, stream.GroupWin)) > 0
		if isPrior {
			mixed = len(q.mixedKeys(stream, nil)) > 0 || stream.GroupWin != nil
		}
		place, subject := "1", call.Args[0]
		if len(call.Args) == 2 {
			place, subject = textOf(call.Args[0]), call.Args[1]
			if _, swapped := subject.(*syntax.Literal); swapped {
				place, subject = textOf(call.Args[1]), call.Args[0]
			}
		}
		if !mixed || place == "0" {
			return
		} else if first == nil {
			first = call
		}
		if q.GroupBy == nil {
			edits = append(edits, replace(call.Name, "prev"))
		} else {
			edits, simple = append(edits, replace(call, "previous("+textOf(subject)+")")), simple && place == "1" && !aggregated
		}
	})
	if first == nil {
		return
	}
	advice := "use previous, which stays within the group"
	if q.GroupBy == nil {
		advice = "use prev, which stays within the #groupwin group"
	} else if !simple {
		advice, edits = "use previous(x) for the group's event before this one, or prev(n, x) over #groupwin("+ir.Texts(q.GroupBy)+")#length(n + 1)", nil
	}
	q.warn(first, advice, edits, "%s reads the stream's earlier event, whichever group it is in, so this compares one group with another", first.Name.Value)
}

// driftingBatch finds a periodic report on #time_batch.
func (q query) driftingBatch() {
	w := q.soleWindow("time_batch")
	if w == nil || q.lastWindow() == nil || len(q.GroupBy) == 0 || w.ForceUpdate {
		return
	}
	var faults []string
	if w.Reference == nil && (q.Having == nil || leastCount(q.Having) == 1) {
		faults = append(faults, "its periods start at the first event, not on the clock")
	}
	if q.Having == nil && q.PerGroup && len(q.Aggregates) > 0 {
		faults = append(faults, "it gives a row of nulls for each group that has stopped sending")
	}
	var edits []edit
	if w.Span.Fixed() {
		edits = append(edits, replace(q.lastWindow(), "#tumble("+textOf(q.lastWindow().Args[0])+")"))
	}
	if faults != nil {
		q.warn(q.lastWindow(), "use #tumble", edits, "#time_batch makes an odd report: %s", strings.Join(faults, ", and "))
	}
}

// limitOverChanges finds a top-n over all of a period's changes, where one row for each group was meant.
func (q query) limitOverChanges() {
	o := q.x.Output
	if o == nil || o.Mode != "" || q.Limit == nil || len(q.GroupBy) == 0 || len(q.Aggregates) == 0 || q.batched() {
		return
	}
	var keyword syntax.Span
	switch {
	case o.Every != nil:
		keyword = keywordBefore("every", o.Every)
	case o.EveryEvents != nil:
		keyword = keywordBefore("every", o.EveryEvents)
	case o.At != nil:
		keyword = keywordBefore("at", o.At[0])
	default:
		return
	}
	q.warn(o, "use output snapshot, or #tumble in place of the window and the output clause", []edit{before(keyword, "snapshot ")},
		"this gives a row for every change in the period, so the limit may be filled by one group several times")
}

// firstHidesOthers finds a rate limit that is shared by all the things that the rule reports on.
func (q query) firstHidesOthers() {
	o, stream := q.x.Output, q.Streams[0]
	if o == nil || o.Mode != "first" || len(q.GroupBy) > 0 || q.PerGroup ||
		q.Context != nil && slices.ContainsFunc(q.Context.Levels, func(level *ir.Level) bool { return level.Kind != ir.Spanning }) {
		return
	}
	var key *ir.Expr
	best := 0
	for _, column := range q.Columns {
		column.Has(func(e *ir.Expr) bool {
			if isColumn(e) && e.Source == stream.Source && !q.pinned(e, stream.Filter) && subjectRank(e) > best {
				key, best = e, subjectRank(e)
			}
			return false
		})
	}
	if key == nil {
		return
	}
	at := o.Start
	if q.x.Having != nil {
		at = keywordBefore("having", q.x.Having).Start
	}
	name := columnName(key)
	if key.Span.File != nil && strings.HasSuffix(strings.Trim(key.Text(), "`"), name) {
		name = key.Text()
	}
	q.warn(o, "give each its own limit, with group by", []edit{insert(o.File, at, "group by "+name+" ")},
		"this limit is shared, so the first %s hides all the others for the rest of the period", name)
}

// subjectRank says how likely a column is to name what a row is about. It is 0 for a measurement or a message.
func subjectRank(column *ir.Expr) int {
	name := columnName(column)
	switch earlier, last := lastWords(name); {
	case column.Type != types.String && last != "id", endsIn(name, prose), endsIn(name, states), last == "severity":
		return 0
	case slices.Contains(fixtures, last) || slices.Contains(fixtures, earlier):
		return 3
	case last == "id":
		return 1
	}
	return 2
}
