package epl

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/filter"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// Classifier finds the schemas with @Match or @Parse that a record fits, with one scan for all their literals.
// It is not safe for concurrent use.
type Classifier struct {
	index   *filter.Index
	classes []class
}

type class struct {
	schema   *Schema
	columns  []int // for each group of @Parse, or -1
	captured []Value
}

const bodyColumn = 0

// NewClassifier returns a classifier for the schemas that the program's rules read.
func (p *Program) NewClassifier() *Classifier {
	c := &Classifier{}
	var filters []filter.Filter
	for _, schema := range p.schemas {
		planned := schema.planned
		if !schema.Used || !schema.FromLog {
			continue
		}
		entry := class{schema: schema, captured: make([]Value, len(schema.Properties))}
		f := filter.Filter{Source: planned.FromLog.Source, Conditions: planned.FromLog.Conditions}
		if planned.Parse != nil {
			for _, group := range planned.Parse.SubexpNames() {
				entry.columns = append(entry.columns, ir.PropertyOfGroup(planned, group))
			}
			if len(planned.ParseLiterals) > 0 {
				f.Conditions = append(slices.Clone(f.Conditions), holdsAny(f.Source, planned.ParseLiterals))
			}
		}
		c.classes, filters = append(c.classes, entry), append(filters, f)
	}
	c.index = filter.New(filters, eval.NewBuilder(nil, p.planned.Zone), filter.Options{Index: p.planned.IndexFilters, Scan: p.planned.ShareScans})
	return c
}

// holdsAny is the condition that the body contains one of some literals.
func holdsAny(log *ir.Source, literals []string) *ir.Expr {
	contains := builtin.Methods("contains")
	ofText := contains[slices.IndexFunc(contains, func(f *builtin.Function) bool { return f.Params[0] == types.String })]
	body, either := &ir.Expr{Op: ir.OpColumn, Type: types.String, Source: log, Index: bodyColumn}, &ir.Expr{Op: ir.OpOr, Type: types.Bool}
	for _, literal := range literals {
		either.Args = append(either.Args, &ir.Expr{Op: ir.OpCall, Type: types.Bool, Ref: ofText, Args: []*ir.Expr{body, ir.Const(types.String, String(literal))}})
	}
	return either
}

// Classify takes a record as a Log event, and calls found for each schema that it fits. Captured has, for each
// property, the text of the @Parse group of its name, or null. It is valid during the call.
func (c *Classifier) Classify(log []Value, found func(schema *Schema, captured []Value)) {
	for _, i := range c.index.Match(log) {
		if entry := &c.classes[i]; entry.columns == nil || entry.capture(log[bodyColumn]) {
			found(entry.schema, entry.captured)
		}
	}
}

func (c *class) capture(body Value) bool {
	text := body.Str()
	spans := c.schema.planned.Parse.FindStringSubmatchIndex(text)
	if spans == nil || body.IsNull() {
		return false
	}
	clear(c.captured)
	for group, column := range c.columns {
		if start := spans[2*group]; column >= 0 && start >= 0 {
			c.captured[column] = String(text[start:spans[2*group+1]])
		}
	}
	return true
}
