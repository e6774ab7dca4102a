package epl

import (
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Probe is a rule with more columns, which tell apart rows that came from different events although they look
// the same: how many rows the group has, its key, and the times of the events that were matched or joined.
type Probe struct {
	// Source is the rule's file with the columns added. The rule keeps its name, and gives the same rows.
	Source Source
	// Added names those columns, and Count is the one that counts the group's rows, or "".
	Added []string
	Count string
	// Keys is the group's key, as far as that is properties of the rule's one stream. WholeKey says that it is all of it.
	Keys     []ProbeKey
	WholeKey bool
	// Paced is the same, without columns, for a rule whose groups give their rows together, in batches or by an
	// output clause. There, the events of one group can set when another's rows come.
	Paced []ProbeKey
	// Span is the longest constant length of time that the rule names, or 0.
	Span time.Duration
	// For and KeepFiringFor are an alert's.
	For, KeepFiringFor time.Duration
}

// ProbeKey is a property that a rule groups by.
type ProbeKey struct {
	Type, Property string
	Added          string // the added column that has its value
	Own            string // the rule's own column that has it too, or ""
}

// Probe returns the rule's probe. Nothing is added where that would change its rows.
func (r *Rule) Probe() Probe {
	tree, q := *r.planned.Syntax, r.planned.Query
	p := Probe{Source: Source{Name: tree.File.Name, Text: tree.File.Text}, Span: time.Duration(r.planned.LongestSpan) * time.Millisecond}
	if r.Alert {
		p.For, p.KeepFiringFor = time.Duration(q.Alert.For)*time.Millisecond, time.Duration(q.Alert.KeepFiringFor)*time.Millisecond
	}
	for i := 0; q != nil && (q.Streams[0].Batched() || q.Output != nil) && i < len(q.GroupBy); i++ {
		if key, plain := keyOf(q, i); plain {
			p.Paced = append(p.Paced, key)
		}
	}
	written, ok := tree.Body.(*syntax.Select)
	if !ok || written.Distinct || written.Insert != nil || r.planned.IntoTable != nil {
		return p
	}
	b := prober{Probe: &p, body: *written}
	switch b.body.Columns = slices.Clone(written.Columns); {
	case len(q.Aggregates) > 0:
		p.Count = b.add(call(nil, "count", &syntax.Star{}))
		b.addKeys(q)
	case q.Grouped():
		b.addKeys(q)
	default:
		b.addTimes(q)
	}
	p.WholeKey = p.WholeKey && r.planned.Context == nil
	if len(p.Added) > 0 {
		tree.Body = &b.body
		p.Source.Text = tree.File.Text[:tree.Start] + syntax.Print(&tree) + tree.File.Text[tree.End:]
	}
	return p
}

// prober adds columns to a copy of a select.
type prober struct {
	*Probe
	body syntax.Select
}

func (b *prober) newName() syntax.Name {
	b.Added = append(b.Added, fmt.Sprint("probed_column_", len(b.Added)))
	return syntax.Name{Value: b.Added[len(b.Added)-1]}
}

func (b *prober) add(x syntax.Expr) string {
	name := b.newName()
	b.body.Columns = append(b.body.Columns, syntax.Column{X: x, Alias: name})
	return name.Value
}

func (b *prober) addKeys(q *ir.Query) {
	if len(q.Streams) > 1 || q.Levels != nil || len(q.GroupBy) != len(b.body.GroupBy) {
		return
	}
	for i, key := range q.GroupBy {
		added := b.add(b.body.GroupBy[i])
		probed, plain := keyOf(q, i)
		if probed.Added = added; !plain {
			continue
		}
		if own := slices.IndexFunc(q.Columns, func(c *ir.Expr) bool { return c.Op == ir.OpGroupKey && c.Index == i || ir.Same(c, key) }); own >= 0 {
			probed.Own = q.Type.Fields[own].Name
		}
		b.Keys = append(b.Keys, probed)
	}
	b.WholeKey = len(b.Keys) > 0 && len(b.Keys) == len(q.GroupBy)
}

// keyOf returns a group by key, if it is a plain property of the query's one stream.
func keyOf(q *ir.Query, i int) (_ ProbeKey, plain bool) {
	stream, key := q.Streams[0], q.GroupBy[i]
	if len(q.Streams) > 1 || q.Levels != nil || stream.Filter == nil || stream.Filter.Contained != nil ||
		key.Op != ir.OpColumn || key.Source != stream.Source || key.Index < 0 {
		return ProbeKey{}, false
	}
	return ProbeKey{Type: stream.Filter.Schema.Name, Property: stream.Source.Columns[key.Index].Name}, true
}

func (b *prober) addTimes(q *ir.Query) {
	for _, stream := range q.Streams {
		switch store := stream.Store(); {
		case stream.Recognize != nil:
			b.addMeasures(stream.Recognize.Tags)
		case stream.Pattern != nil && len(q.Streams) == 1:
			for _, tag := range stream.Pattern.Tags {
				b.add(markOf(tag))
			}
		case len(q.Streams) > 1 && stream.Filter != nil && stream.Name != "" && store == nil:
			b.add(call(nil, "event_time", ident(stream.Name)))
		}
	}
}

func (b *prober) addMeasures(tags []*ir.Tag) {
	recognize := *b.body.Recognize
	b.body.Recognize, recognize.Measures = &recognize, slices.Clone(recognize.Measures)
	selectsAll := slices.ContainsFunc(b.body.Columns, func(c syntax.Column) bool { _, star := c.X.(*syntax.Star); return star })
	for _, tag := range tags {
		name := b.newName()
		if recognize.Measures = append(recognize.Measures, syntax.Column{X: markOf(tag), Alias: name}); !selectsAll {
			b.body.Columns = append(b.body.Columns, syntax.Column{X: ident(name.Value)})
		}
	}
}

// markOf returns what tells a tag's events from others: the time of one, or the count of several.
func markOf(tag *ir.Tag) syntax.Expr {
	if tag.Array {
		return call(ident(tag.Name), "countOf")
	}
	return call(nil, "event_time", ident(tag.Name))
}

func ident(name string) syntax.Expr { return &syntax.Ident{Name: syntax.Name{Value: name}} }

func call(receiver syntax.Expr, name string, args ...syntax.Expr) syntax.Expr {
	return &syntax.Call{Receiver: receiver, Name: syntax.Name{Value: name}, Args: args}
}
