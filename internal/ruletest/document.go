// Package ruletest runs users' YAML tests of their rules, on simulated time.
package ruletest

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/otelcol-reflex/reflex/internal/binding"
)

// document is a test file as it is written.
type document struct {
	Rules    scalars        `yaml:"rules"`
	Timezone scalar         `yaml:"timezone"`
	Start    scalar         `yaml:"start"`
	Tests    []testCase     `yaml:"tests"`
	Detector map[string]any `yaml:"phi_accrual"`
}

type testCase struct {
	Name   scalar      `yaml:"name"`
	Start  scalar      `yaml:"start"`
	Events []eventItem `yaml:"events"`
	Until  scalar      `yaml:"until"`
	Expect *[]rowItem  `yaml:"expect"`
}

type eventItem struct {
	At     scalar               `yaml:"at"`
	Event  scalar               `yaml:"event"`
	Log    scalar               `yaml:"log"`
	With   map[string]yaml.Node `yaml:"with"`
	Repeat scalar               `yaml:"repeat"`
	Every  scalar               `yaml:"every"`
}

type rowItem struct {
	At      scalar               `yaml:"at"`
	Rule    scalar               `yaml:"rule"`
	State   scalar               `yaml:"state"`
	Removed bool                 `yaml:"removed"`
	Message scalar               `yaml:"message"`
	Row     map[string]yaml.Node `yaml:"row"`
}

// scalar is a value's text and line. Its line is 0 if it was not given.
type scalar struct {
	text string
	line int
}

func (s scalar) given() bool { return s.line > 0 }

func (s *scalar) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a single value belongs here; put text that starts with { or [ in quotes", node.Line)
	}
	s.text, s.line = node.Value, node.Line
	return nil
}

// scalars is one value or a list.
type scalars []scalar

func (s *scalars) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*s = scalars{{node.Value, node.Line}}
		return nil
	}
	return node.Decode((*[]scalar)(s))
}

func decode(path, text string) (*document, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	var doc document
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(explain(path, err), unseenCause(path, text))
	}
	var more any
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: a test file holds one YAML document; remove the --- between them", path)
	}
	return &doc, nil
}

var (
	located    = regexp.MustCompile(`(?s)^(?:yaml: )?line (\d+): (.*)`)
	unknownKey = regexp.MustCompile(`(?s)^field (.*) not found in type (\S+)$`)
	wrongShape = regexp.MustCompile(`(?s)^cannot unmarshal .* into (\S+)$`)
)

// explain rewrites the YAML library's errors, which speak of Go types.
func explain(path string, err error) error {
	messages := []string{err.Error()}
	var several *yaml.TypeError
	if errors.As(err, &several) {
		messages = several.Errors
	}
	errs := make([]error, len(messages))
	for i, message := range messages {
		if parts := located.FindStringSubmatch(message); parts != nil {
			errs[i] = fmt.Errorf("%s:%s: %s", path, parts[1], reword(parts[2]))
		} else {
			errs[i] = fmt.Errorf("%s: %s", path, message)
		}
	}
	return errors.Join(errs...)
}

var falseSpace = regexp.MustCompile(`(?m)^ *\t|(^ *|[:-])\x{a0}`)

// unseenCause points at what looks like a space in an editor, but is none to YAML.
func unseenCause(path, text string) error {
	at := falseSpace.FindStringIndex(text)
	if at == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: YAML needs plain spaces here, not a tab or a no-break space", path, 1+strings.Count(text[:at[0]], "\n"))
}

func reword(message string) string {
	if parts := unknownKey.FindStringSubmatch(message); parts != nil {
		return unknown("key", parts[1], keysOf(parts[2]))
	}
	parts := wrongShape.FindStringSubmatch(message)
	switch {
	case parts == nil:
		return message
	case strings.HasPrefix(parts[1], "[]"):
		return "a list belongs here"
	case parts[1] == "bool":
		return "true or false belongs here"
	}
	return "keys and values belong here"
}

func keysOf(typeName string) (keys []string) {
	for _, part := range []any{document{}, testCase{}, eventItem{}, rowItem{}} {
		if t := reflect.TypeOf(part); t.String() == typeName {
			for field := range t.Fields() {
				keys = append(keys, field.Tag.Get("yaml"))
			}
		}
	}
	return keys
}

// unknown says that a name is not one of those known, and which was probably meant.
func unknown(kind, name string, known []string) string {
	const shown = 12
	message := fmt.Sprintf("unknown %s %q", kind, name)
	switch near := binding.Near(name, known); {
	case len(near) > 0:
		return fmt.Sprintf("%s; did you mean %q?", message, near[0])
	case len(known) == 0 || len(known) > shown:
		return message
	}
	return message + "; use one of " + strings.Join(known, ", ")
}
