package syntax_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// parse returns the statements of text, and its errors as users see them.
func parse(text string) ([]*syntax.Statement, string) {
	statements, errs := syntax.Parse(&syntax.File{Name: "rules.epl", Text: text})
	return statements, render(errs)
}

func render(errs []*syntax.Error) string {
	var found diag.Diagnostics
	var locator diag.Locator
	for _, err := range errs {
		found = append(found, locator.At(err.Span, err.Message, err.Hint))
	}
	return found.Error()
}

// shape describes a tree by reflection, so independently of Print and Walk, and leaves out how it was spelt.
type shape struct {
	text  strings.Builder
	nodes map[syntax.Node]bool
}

func shapeOf(n syntax.Node) *shape {
	s := &shape{nodes: map[syntax.Node]bool{}}
	s.add(reflect.ValueOf(n))
	return s
}

func (s *shape) add(v reflect.Value) {
	switch x := v.Interface().(type) {
	case value.Value:
		fmt.Fprintf(&s.text, "%d%q", x.Kind(), x.String())
		return
	case syntax.Name:
		fmt.Fprintf(&s.text, "%q", x.Value)
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			s.add(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			s.add(v.Index(i))
			s.text.WriteString(",")
		}
	case reflect.Struct:
		if n, ok := v.Addr().Interface().(syntax.Node); ok {
			s.nodes[n] = true
		}
		s.text.WriteString(v.Type().Name() + "{")
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; name != "Span" && name != "Raw" && !v.Field(i).IsZero() {
				s.text.WriteString(" " + name + ":")
				s.add(v.Field(i))
			}
		}
		s.text.WriteString("}")
	default:
		fmt.Fprint(&s.text, v)
	}
}

// checkTree checks what must hold of any statement: it prints as text that parses back, and Walk reaches each of
// its nodes once, each with a span inside the statement's.
func checkTree(t *testing.T, statement *syntax.Statement) {
	t.Helper()
	text, original := syntax.Print(statement), shapeOf(statement)
	again, errs := parse(text)
	require.Empty(t, errs, statement.Text())
	require.Len(t, again, 1, text)
	require.Equal(t, original.text.String(), shapeOf(again[0]).text.String(), "%s\n%s", statement.Text(), text)
	require.Equal(t, text, syntax.Print(again[0]))

	syntax.Walk(statement, func(n syntax.Node) bool {
		span := n.Pos()
		if !original.nodes[n] || span.Start < statement.Start || span.End <= span.Start || span.End > statement.End {
			t.Fatalf("%s: a %T at %d–%d is visited twice or is out of place", statement.Text(), n, span.Start, span.End)
		}
		delete(original.nodes, n)
		return syntax.Print(n) != ""
	})
	require.Empty(t, original.nodes, "Walk missed these in %s", text)
}

func TestConformanceRulesRoundTrip(t *testing.T) {
	paths, err := filepath.Glob("../../../../shared/conformance/*.jsonl.gz")
	require.NoError(t, err)
	if len(paths) == 0 {
		t.Skip("the conformance cases are not in ../shared")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.Open(filepath.Clean(path))
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, file.Close()) })
			unzipped, err := gzip.NewReader(file)
			require.NoError(t, err)
			for decoder := json.NewDecoder(unzipped); decoder.More(); {
				var c struct {
					Name     string `json:"name"`
					Rules    string `json:"rules"`
					Rejected bool   `json:"rejected"`
				}
				require.NoError(t, decoder.Decode(&c))
				statements, errs := parse(c.Rules)
				if !c.Rejected {
					require.Empty(t, errs, c.Name)
					require.NotEmpty(t, statements, c.Name)
				}
				for _, statement := range statements {
					checkTree(t, statement)
				}
			}
		})
	}
}
