package epl

import (
	"fmt"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// LogType is the type that every log record has: body, severity, attributes and resource,
// and then one property for each key of those two maps that a rule names.
const LogType = ir.LogType

// Schema is a type of event.
type Schema struct {
	Name       string
	Index      int // its place in Program.Schemas
	Properties []Property
	Used       bool // some rule reads events of this type
	Derived    bool // some statement inserts into it
	FromLog    bool // it has @Match or @Parse
	Builtin    bool // it is Log, or comes from WithSchemas

	planned *ir.Schema
	program *Program
}

// Property is a property of an event type.
type Property struct {
	Name string
	Type *Type
	Used bool // something reads it; the others may be left null
	// For Log's attributes('k'), Map is "attributes" and Key is "k"; likewise for resource.
	Map, Key string
}

// Rule is a statement that runs.
type Rule struct {
	Name  string // unique in the program
	Index int    // its place in Program.Rules
	// Version is a hash of what it computes: comments, spacing, order and annotations do not change it.
	// In a program of several partitions, it also covers their number, and how the rule is placed on them.
	Version  string
	File     string
	Line     int
	Text     string
	Emits    bool
	Columns  []Column
	Alert    bool
	Severity string // trace, debug, info, warn, error, fatal, or ""
	Actions  []Action
	Reads    []*Schema
	// Placement is how it runs in a program of several partitions: Keyed, Anywhere, Broadcast or Whole.
	Placement Placement

	planned *ir.Statement
	hasRows bool // some column holds events, which listeners get as maps
}

// Column is a column of a rule's matches.
type Column struct {
	Name string
	Type *Type
}

// Action is an @Action annotation.
type Action struct {
	To     string
	Params []Param // its other arguments, in order

	span syntax.Span
}

// Param is an argument of an @Action.
type Param struct {
	Name  string
	Value Value
}

// Errorf returns an error that is placed at the annotation.
func (a *Action) Errorf(format string, args ...any) *Diagnostic {
	if a.span.File == nil {
		return &Diagnostic{Message: fmt.Sprintf(format, args...)}
	}
	return diag.At(a.span, fmt.Sprintf(format, args...), "")
}

func (p *Program) describe() {
	p.byName = map[string]*Schema{}
	for _, planned := range p.planned.Schemas {
		if planned.Store == nil {
			schema := p.describeSchema(planned)
			p.schemas, p.byName[schema.Name] = append(p.schemas, schema), schema
		}
	}
	var locator diag.Locator
	for _, planned := range p.planned.Statements {
		p.rules = append(p.rules, p.describeRule(planned, &locator))
	}
}

func (p *Program) describeSchema(planned *ir.Schema) *Schema {
	schema := &Schema{
		Name: planned.Name, Index: len(p.schemas), Used: planned.Listened, Derived: planned.Derived,
		FromLog: planned.FromLog != nil, Builtin: planned.Builtin, planned: planned, program: p,
	}
	for i, column := range planned.Columns {
		property := Property{Name: column.Name, Type: column.Type, Used: planned.Used[i]}
		if entry, ok := planned.Entries[i]; ok {
			property.Map, property.Key = planned.Columns[entry.Map].Name, entry.Key
		}
		schema.Properties = append(schema.Properties, property)
	}
	return schema
}

func (p *Program) describeRule(s *ir.Statement, locator *diag.Locator) *Rule {
	rule := &Rule{
		Name: s.Name, Index: s.Index, Version: s.Version, File: s.Syntax.File.Name, Line: locator.Line(s.Syntax.Span), Text: s.Syntax.Text(),
		Emits: s.Emits, Alert: s.Query != nil && s.Query.Alert != nil, Severity: s.Severity, Placement: s.Placement.Kind, planned: s,
	}
	for i := 0; s.Type != nil && i < len(s.Type.Fields); i++ {
		field := s.Type.Fields[i]
		rule.Columns, rule.hasRows = append(rule.Columns, Column(field)), rule.hasRows || field.Type.HasRows()
	}
	for _, action := range s.Actions {
		described := Action{To: action.To, span: action.Span}
		for i, name := range action.Names {
			described.Params = append(described.Params, Param{name, action.Values[i]})
		}
		rule.Actions = append(rule.Actions, described)
	}
	for _, f := range s.AllFilters() {
		if schema := p.byName[f.Schema.Name]; schema != nil && !slices.Contains(rule.Reads, schema) {
			rule.Reads = append(rule.Reads, schema)
		}
	}
	return rule
}
