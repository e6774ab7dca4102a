package console

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite openapi.json")

type object = map[string]any

func TestOpenAPIDescribesTheRoutes(t *testing.T) {
	described, err := json.MarshalIndent(newDescriber(t).describe(new(console).routes()), "", "  ")
	require.NoError(t, err)
	text := strings.ReplaceAll(string(described), "#/$defs/", "#/components/schemas/") + "\n"
	if *update {
		require.NoError(t, os.WriteFile("openapi.json", []byte(text), 0o600))
		return
	}
	require.JSONEq(t, text, string(openAPI), "run: go test ./extension/console -run TestOpenAPI -update")
}

// describer makes the API's description from the routes' types, and the comments on their fields.
type describer struct {
	jsonschema.Reflector
	schemas jsonschema.Definitions
}

func newDescriber(t *testing.T) *describer {
	d := &describer{schemas: jsonschema.Definitions{}}
	d.Reflector = jsonschema.Reflector{Anonymous: true, Namer: schemaName, Mapper: func(t reflect.Type) *jsonschema.Schema {
		switch t {
		case reflect.TypeFor[[]*float64]():
			return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "number"}, {Type: "null"}}}}
		case reflect.TypeFor[none]():
			return &jsonschema.Schema{Type: "null"}
		}
		return nil
	}}
	d.CommentMap = map[string]string{}
	for _, folder := range []string{"extension/console", "internal/registry", "probe"} {
		paths, err := filepath.Glob("../../" + folder + "/*.go")
		require.NoError(t, err)
		for _, path := range paths {
			d.readComments(t, "github.com/otelcol-reflex/reflex/"+folder, path)
		}
	}
	return d
}

// readComments is the library's AddGoComments for the fields of any struct, exported or not.
func (d *describer) readComments(t *testing.T, pkg, path string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok {
			if structure, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range structure.Fields.List {
					for _, name := range field.Names {
						d.CommentMap[pkg+"."+spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()+field.Comment.Text()), " ")
					}
				}
			}
		}
	}
}

// schemaName capitalizes a type's name, and turns news[registry.Row] into RowNews.
func schemaName(t reflect.Type) string {
	capital := func(s string) string { return strings.ToUpper(s[:min(1, len(s))]) + s[min(1, len(s)):] }
	name, argument, _ := strings.Cut(strings.TrimSuffix(t.Name(), "]"), "[")
	if strings.HasSuffix(t.PkgPath(), "/probe") {
		name = "Probe" + name
	}
	return capital(argument[strings.LastIndexByte(argument, '.')+1:]) + capital(name)
}

func (d *describer) schemaOf(t reflect.Type) *jsonschema.Schema {
	schema := d.ReflectFromType(t)
	for name, definition := range schema.Definitions {
		d.schemas[name] = definition
	}
	schema.Version, schema.Definitions = "", nil
	return schema
}

func (d *describer) describe(routes []route) object {
	paths := map[string]object{}
	for _, r := range routes {
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = d.operation(r)
	}
	failed := object{"description": "A failure, whose status says of what kind", "content": content("application/json", d.schemaOf(reflect.TypeFor[answer]()))}
	return object{
		"openapi": "3.1.0", "info": object{"title": "Reflex", "version": "1"}, "servers": []object{{"url": apiRoot}},
		"security": []object{{"token": []string{}}, {"session": []string{}}}, "paths": paths,
		"components": object{"schemas": d.schemas, "responses": object{"Failure": failed}, "securitySchemes": object{
			"token":   object{"type": "http", "scheme": "bearer"},
			"session": object{"type": "apiKey", "in": "header", "name": sessionKeyHeader, "description": "With the cookie that POST /session sets"},
		}},
	}
}

func content(media string, schema any) object { return object{media: object{"schema": schema}} }

func (d *describer) operation(r route) object {
	var success object
	switch r.media {
	case "":
		success = object{"description": "Success", "content": content("application/json", object{
			"type": "object", "required": []string{"status", "value"},
			"properties": object{"status": object{"const": "ok"}, "value": d.schemaOf(r.value), "total": object{"type": "integer"}},
		})}
	case eventStream:
		success = object{"description": "Server-sent events, each with this as its data", "content": content(r.media, d.schemaOf(r.value))}
	default:
		success = object{"description": "A file", "content": content(r.media, object{"type": "string"})}
	}
	operation := object{
		"operationId": r.id, "summary": r.summary, "x-role": r.role, "parameters": d.parameters(r),
		"responses": object{"200": success, "default": object{"$ref": "#/components/responses/Failure"}},
	}
	if r.body == reflect.TypeFor[eplText]() {
		operation["requestBody"] = object{"required": true, "content": content("text/plain", object{"type": "string"})}
	} else if r.body != nil {
		operation["requestBody"] = object{"content": content("application/json", d.schemaOf(r.body))}
	}
	return operation
}

func (d *describer) parameters(r route) []object {
	inline, parameters := d.Reflector, []object{}
	inline.DoNotReference = true
	for name, schema := range inline.ReflectFromType(r.parameters).Properties.FromOldest() {
		parameter := object{"name": name, "in": "query", "schema": schema}
		if slices.Contains(pathParameters(r.path), name) {
			parameter["in"], parameter["required"] = "path", true
		}
		if schema.Description != "" {
			parameter["description"], schema.Description = schema.Description, ""
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}
