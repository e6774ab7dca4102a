package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

func (c *console) schemaRoutes() []route {
	const one = "/schemas/{name}"
	return []route{
		newRoute("listSchemas", http.MethodGet, "/schemas", "List the types of event, by name", listSchemas),
		newRoute("getSchema", http.MethodGet, one, "Show a type of event", getSchema),
		newRoute("putSchema", http.MethodPut, one, "Store a `create schema` statement of this name", c.putSchema).taking(eplText("")),
		newRoute("deleteSchema", http.MethodDelete, one, "Delete a schema that was written in the console", c.deleteText(registry.SchemaText)),
		newRoute("listSchemaVersions", http.MethodGet, one+"/versions", "List a schema's versions, newest first", listVersions(registry.SchemaText)),
	}
}

type eventSchema struct {
	Name string `json:"name"`
	// Console if it is stored under its own name, and so can be edited; rules if a rule file or a stored rule
	// declares it; derived if only `insert into` does.
	Origin     string   `json:"origin" jsonschema:"enum=builtin,enum=rules,enum=derived,enum=console"`
	Doc        string   `json:"doc,omitempty"`
	Properties []column `json:"properties"`
	// It has @Match or @Parse.
	FromLog bool     `json:"from_log"`
	ReadBy  []string `json:"read_by"`
	// Of one that is stored.
	Text    string `json:"text,omitempty"`
	Version int    `json:"version,omitempty"`
	// Why a stored one is set aside.
	Diagnostics []diagnostic `json:"diagnostics,omitempty"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Doc  string `json:"doc,omitempty"`
}

func newColumn(c epl.Column) column { return column{Name: c.Name, Type: c.Type.String()} }

func schemasOf(edition *registry.Edition) []eventSchema {
	events := map[string]probe.EventType{}
	for _, description := range registry.Probes() {
		for _, event := range description.Events {
			events[event.Name] = event
		}
	}
	readers := map[*epl.Schema][]string{}
	for _, rule := range edition.Program.Rules() {
		for _, schema := range rule.Reads {
			readers[schema] = append(readers[schema], rule.Name)
		}
	}
	schemas := each(edition.Program.Schemas(), func(s *epl.Schema) eventSchema { return newEventSchema(s, events[s.Name], readers[s]) })
	places := make(map[string]int, len(schemas))
	for at, s := range schemas {
		places[s.Name] = at
	}
	for _, text := range edition.Texts {
		if text.Kind == registry.SchemaText {
			at, declared := places[text.Name]
			if !declared {
				at, schemas = len(schemas), append(schemas, eventSchema{Name: text.Name, Properties: []column{}, ReadBy: []string{}})
			}
			s := &schemas[at]
			s.Origin, s.Text, s.Version, s.Diagnostics = fromConsole, text.Text, text.Version, each(text.Faults, newDiagnostic)
		}
	}
	slices.SortFunc(schemas, func(a, b eventSchema) int { return cmp.Compare(a.Name, b.Name) })
	return schemas
}

// newEventSchema takes the docs from the probe that sends the events, if one does.
func newEventSchema(schema *epl.Schema, sent probe.EventType, readers []string) eventSchema {
	s := eventSchema{Name: schema.Name, Origin: "rules", Doc: sent.Doc, Properties: []column{}, FromLog: schema.FromLog, ReadBy: orEmpty(readers)}
	if schema.Builtin {
		s.Origin = "builtin"
	} else if schema.Derived {
		s.Origin = "derived"
	}
	for _, property := range schema.Properties {
		if property.Map == "" {
			c := newColumn(epl.Column{Name: property.Name, Type: property.Type})
			if at := slices.IndexFunc(sent.Properties, func(f probe.Field) bool { return f.Name == c.Name }); at >= 0 {
				c.Doc = sent.Properties[at].Doc
			}
			s.Properties = append(s.Properties, c)
		}
	}
	return s
}

func listSchemas(call *call, p ruleListing) ([]eventSchema, error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	return page(call, p.listing, schemasOf(book.Edition()), func(s eventSchema) string { return s.Name }), nil
}

func getSchema(_ *call, p named) (*eventSchema, error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	for _, schema := range schemasOf(book.Edition()) {
		if schema.Name == p.Name {
			return &schema, nil
		}
	}
	return nil, probe.Errorf(probe.NotFound, "there is no type of event %q", p.Name)
}

func (c *console) putSchema(call *call, p edit) (*eventSchema, error) {
	if err := c.apply(call, p, registry.Put, registry.SchemaText); err != nil {
		return nil, err
	}
	return getSchema(call, p.named)
}
