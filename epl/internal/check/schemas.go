package check

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	texts "github.com/otelcol-reflex/reflex/epl/internal/text"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

func (c *checker) declareLog() {
	c.log = c.newSchema(ir.LogType, []types.Field{
		{Name: "body", Type: types.String}, {Name: "severity", Type: types.Int},
		{Name: "attributes", Type: types.MapOf(types.Any)}, {Name: "resource", Type: types.MapOf(types.Any)},
	})
	c.log.Builtin, c.log.Entries = true, map[int]ir.MapEntry{}
	c.declarations[eventTypes][ir.LogType] = &statement{checker: c, started: true, checked: true}
}

// logEntry returns the column of Log that holds one key of one of its maps.
func (c *checker) logEntry(column int, key string) int {
	name := c.log.Columns[column].Name + "('" + key + "')"
	i := slices.IndexFunc(c.log.Columns, func(f types.Field) bool { return f.Name == name })
	if i < 0 {
		i = c.log.Add(name, types.Any)
		c.log.Entries[i] = ir.MapEntry{Map: column, Key: key}
	}
	return i
}

func (c *checker) newSchema(name string, fields []types.Field) *ir.Schema {
	schema := &ir.Schema{Shape: ir.NewShape(fields), Name: name, Index: len(c.program.Schemas), Type: types.RowOf(name, fields), Start: -1, End: -1}
	c.program.Schemas, c.schemas[name] = append(c.program.Schemas, schema), schema
	return schema
}

// schemaNamed returns an event type, or nil after reporting why there is none.
func (s *statement) schemaNamed(name syntax.Name) *ir.Schema {
	declaring := s.declaration(eventTypes, name.Value)
	schema := s.schemas[name.Value]
	switch {
	case declaring == nil:
		s.unknown(eventTypes, name)
	case schema == nil && !declaring.checked:
		s.hintf(name, "declare it with create schema", "the type %s is needed to work out its own properties", name.Value)
	case schema == nil:
		s.failed = true // its declaration has the error
	}
	return schema
}

func (s *statement) fields(columns []syntax.ColumnDef, fields []types.Field) []types.Field {
	seen := map[string]bool{}
	for _, column := range columns {
		field := types.Field{Name: column.Name.Value, Type: s.typeOf(column.Type)}
		if column.Aggregate != nil || column.PrimaryKey {
			s.errorf(column, "only a table has aggregates and primary keys")
		}
		if seen[field.Name] {
			s.errorf(column.Name, "two properties are named %s", field.Name)
		}
		seen[field.Name], fields = true, s.addField(fields, field, column.Name)
	}
	return fields
}

// addField adds a property unless an inherited one has its name, and then its type.
func (s *statement) addField(fields []types.Field, field types.Field, at syntax.Node) []types.Field {
	i := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == field.Name })
	if i < 0 {
		return append(fields, field)
	} else if !types.Same(fields[i].Type, field.Type) {
		s.errorf(at, "the property %s is both of type %s and of type %s", field.Name, fields[i].Type, field.Type)
	}
	return fields
}

func (s *statement) createSchema(x *syntax.CreateSchema) {
	var fields []types.Field
	var supers []*ir.Schema
	for i, name := range slices.Concat(x.Inherits, x.CopyFrom, x.Variants) {
		other := s.schemaNamed(name)
		if other == nil {
			continue
		}
		for _, field := range other.Type.Fields {
			if j := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == field.Name }); x.Variant && j >= 0 {
				if fields[j].Type = types.Common(fields[j].Type, field.Type); fields[j].Type == nil {
					fields[j].Type = types.Any
				}
			} else {
				fields = s.addField(fields, field, name)
			}
		}
		if i < len(x.Inherits) {
			supers = append(supers, other)
		}
	}
	if x.Variant && len(x.Variants) == 0 {
		s.hintf(x.Name, "list its types, as in `as A, B`", "Reflex leaves out variant schemas of any type")
	}
	schema := s.newSchema(x.Name.Value, s.fields(x.Columns, fields))
	schema.Builtin, schema.Variant = s.bundled, x.Variant
	for _, super := range supers {
		inherit(schema, super)
	}
	s.intervalColumns(schema, x)
	s.fromLog(schema)
}

// heirs returns the declarations of the types that inherit from one directly.
func (c *checker) heirs(schema *ir.Schema) (heirs []*syntax.CreateSchema) {
	for _, declaring := range c.declarations[eventTypes] {
		if declaring.tree == nil {
			continue
		}
		create, _ := declaring.tree.Body.(*syntax.CreateSchema)
		if create != nil && slices.ContainsFunc(create.Inherits, func(name syntax.Name) bool { return name.Value == schema.Name }) {
			heirs = append(heirs, create)
		}
	}
	return heirs
}

func inherit(schema, super *ir.Schema) {
	if slices.ContainsFunc(schema.Supers, func(known ir.Super) bool { return known.Schema == super }) {
		return
	}
	columns := make([]int, len(super.Type.Fields))
	for i, field := range super.Type.Fields {
		columns[i] = schema.Type.FieldIndex(field.Name)
	}
	if schema.Supers = append(schema.Supers, ir.Super{Schema: super, Columns: columns}); super.Start >= 0 {
		schema.Start, schema.End = columns[super.Start], columns[super.End]
	}
	for _, higher := range super.Supers {
		inherit(schema, higher.Schema)
	}
}

func (s *statement) intervalColumns(schema *ir.Schema, x *syntax.CreateSchema) {
	stamp := func(name syntax.Name) int {
		i := schema.Type.FieldIndex(name.Value)
		if i < 0 || schema.Columns[i].Type.Kind != types.KindLong {
			s.errorf(name, "%s must be a property of type long", name.Value)
			return -1
		}
		return i
	}
	if x.Start.Value != "" {
		schema.Start = stamp(x.Start)
		schema.End = schema.Start
	}
	if x.End.Value != "" {
		if schema.End = stamp(x.End); schema.End < 0 {
			schema.Start = -1
		}
	}
}

// fromLog reads @Match and @Parse.
func (s *statement) fromLog(schema *ir.Schema) {
	for _, note := range s.tree.Annotations {
		name := strings.ToLower(note.Name.Value)
		if name != "match" && name != "parse" {
			continue
		}
		argument := s.textArgument(note)
		if argument == nil {
			continue
		}
		if schema.FromLog == nil {
			schema.FromLog = &ir.Filter{Schema: s.log, Source: &ir.Source{Shape: s.log.Shape}}
		}
		if name == "match" {
			s.matchCondition(schema.FromLog, argument)
		} else if schema.Parse != nil {
			s.errorf(note, "a schema has one @Parse; join the alternatives with |")
		} else {
			s.parsePattern(schema, argument)
		}
	}
}

func (s *statement) matchCondition(filter *ir.Filter, argument *syntax.Literal) {
	x := s.embedded(argument)
	if x == nil {
		return
	}
	s.inside(argument, func() {
		event := s.eventOf(filter.Source, s.log.Type, s.log)
		condition := s.condition(x, (&scope{place: "@Match"}).show("", event))
		if filter.Conditions = append(filter.Conditions, ir.Conjuncts(condition)...); !condition.Only(filter.Source) {
			s.errorf(x, "@Match reads the record alone")
		}
	})
}

func (s *statement) parsePattern(schema *ir.Schema, argument *syntax.Literal) {
	var err error
	if schema.Parse, schema.ParseLiterals, err = texts.Search(argument.Raw); err != nil {
		s.errorf(argument, "%v", err)
		return
	}
	s.log.Used[0] = true // the body
	for _, group := range schema.Parse.SubexpNames() {
		if group != "" && ir.PropertyOfGroup(schema, group) < 0 {
			s.misspelt(syntax.Name{Span: argument.Span, Value: group}, operand{row: schema.Type}.memberNames(), "%s has no property for the group %s", schema.Name, group)
		}
	}
}
