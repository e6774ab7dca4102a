package check

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

var (
	ownAnnotations = []string{"Name", "Severity", "Message", "Action", "Alert", "Match", "Parse"}
	// Esper's annotations that change no rows under its default settings, but for @Priority and @Drop on update istream.
	ignoredAnnotations = []string{
		"description", "tag", "hint", "audit", "priority", "drop", "nolock", "public", "protected", "private",
		"buseventtype", "eventrepresentation", "iterableunbound", "durable", "resilient", "transient", "overflow",
	}
	severities = []string{"trace", "debug", "info", "warn", "error", "fatal"}
)

func (s *statement) annotation(name string) *syntax.Annotation {
	i := slices.IndexFunc(s.tree.Annotations, func(a *syntax.Annotation) bool { return strings.EqualFold(a.Name.Value, name) })
	if i < 0 {
		return nil
	}
	return s.tree.Annotations[i]
}

func (s *statement) textArgument(note *syntax.Annotation) *syntax.Literal {
	if len(note.Args) == 1 && (note.Args[0].Name.Value == "" || note.Args[0].Name.Value == "value") {
		if literal, ok := note.Args[0].X.(*syntax.Literal); ok && literal.Value.Kind() == value.KindString {
			return literal
		}
	}
	s.errorf(note, "@%s takes one text, in quotes", note.Name.Value)
	return nil
}

// embedded parses the expression inside a string.
func (s *statement) embedded(literal *syntax.Literal) syntax.Expr {
	x, errors := syntax.ParseExpr(&syntax.File{Name: literal.File.Name, Text: literal.Value.Str()})
	for _, err := range errors {
		s.hintf(literal, err.Hint, "%s", err.Message)
	}
	if len(errors) > 0 {
		return nil
	}
	return x
}

// inside checks an embedded expression, and reports its errors at the string that holds it.
func (s *statement) inside(literal *syntax.Literal, check func()) {
	from := len(s.diagnostics)
	check()
	for i, d := range s.diagnostics[from:] {
		s.diagnostics[from+i] = s.locator.At(literal.Span, d.Message, d.Hint)
	}
}

func (s *statement) annotations() {
	_, isSchema := s.tree.Body.(*syntax.CreateSchema)
	for _, note := range s.tree.Annotations {
		name := strings.ToLower(note.Name.Value)
		own := slices.ContainsFunc(ownAnnotations, func(own string) bool { return strings.EqualFold(own, name) })
		switch {
		case !own && !slices.Contains(ignoredAnnotations, name):
			s.misspelt(note.Name, slices.Clone(ownAnnotations), "there is no annotation named %s", note.Name.Value)
		case !own:
		case name == "match" || name == "parse":
			if !isSchema {
				s.errorf(note, "@%s belongs on create schema", note.Name.Value)
			}
		case name != "action" && note != s.annotation(name):
			s.errorf(note, "a statement has one @%s", note.Name.Value)
		case name == "name":
			if text := s.textArgument(note); text != nil {
				s.out.Name = strings.TrimSpace(text.Value.Str())
			}
		case s.out.Type == nil:
			if !s.failed {
				s.errorf(note, "@%s belongs on a statement that gives rows", note.Name.Value)
			}
		default:
			s.matchAnnotation(name, note)
		}
	}
}

func (s *statement) matchAnnotation(name string, note *syntax.Annotation) {
	switch name {
	case "action":
		s.action(note)
	case "alert":
		if s.out.Emits = true; s.out.Query == nil || s.out.Query.Alert == nil {
			s.errorf(note, "@Alert belongs on a select")
		}
	case "message":
		if text := s.textArgument(note); text != nil {
			s.message(text)
		}
	case "severity":
		if text := s.textArgument(note); text != nil {
			s.out.Severity = strings.ToLower(text.Value.Str())
			if other := map[string]string{"warning": "warn", "critical": "fatal"}[s.out.Severity]; other != "" {
				s.out.Severity = other
			} else if !slices.Contains(severities, s.out.Severity) {
				s.errorf(text, "the severity must be one of %s", strings.Join(severities, ", "))
			}
		}
	}
}

// message splits 'text {column} text'. Doubled braces stand for one.
func (s *statement) message(literal *syntax.Literal) {
	var text strings.Builder
	for rest := literal.Value.Str(); rest != ""; {
		name, after, closed := strings.Cut(rest[1:], "}")
		switch {
		case strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}"):
			text.WriteByte(rest[0])
			rest = rest[2:]
		case rest[0] == '{' && closed:
			column := s.out.Type.FieldIndex(strings.TrimSpace(name))
			if column < 0 && !s.failed {
				s.misspelt(syntax.Name{Span: literal.Span, Value: name}, operand{row: s.out.Type}.memberNames(), "the message names {%s}, which is not a column of this rule", name)
			}
			s.out.Message, rest = append(s.out.Message, ir.MessagePart{Text: text.String(), Column: column}), after
			text.Reset()
		default:
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	s.out.Message = append(s.out.Message, ir.MessagePart{Text: text.String(), Column: -1})
}

func (s *statement) action(note *syntax.Annotation) {
	action := ir.Action{Span: note.Span}
	for _, arg := range note.Args {
		switch v := s.annotationValue(arg.X); {
		case (arg.Name.Value == "to" || arg.Name.Value == "") && action.To == "":
			action.To = v.Str()
		case arg.Name.Value == "to" || slices.Contains(action.Names, arg.Name.Value):
			s.hintf(arg.Name, "for a second target, add a second @Action", "%s is given twice", arg.Name.Value)
		default:
			action.Names, action.Values = append(action.Names, arg.Name.Value), append(action.Values, v)
		}
	}
	if action.To == "" {
		s.errorf(note, "@Action needs to='…', with the id of an exporter")
	}
	s.out.Emits, s.out.Actions = true, append(s.out.Actions, action)
}

func (s *statement) annotationValue(x syntax.Expr) value.Value {
	switch x := x.(type) {
	case *syntax.Literal:
		return x.Value
	case *syntax.Array:
		items := make([]value.Value, len(x.Items))
		for i, item := range x.Items {
			items[i] = s.annotationValue(item)
		}
		return value.List(items)
	}
	s.hintf(x, "put text in quotes; a parameter that is left out is taken from the column of its name", "the arguments of an annotation are constants")
	return value.String("?")
}

func (s *statement) alert(note *syntax.Annotation) *ir.Alert {
	alert := &ir.Alert{}
	for _, arg := range note.Args {
		into := map[string]*int64{"for": &alert.For, "keep_firing_for": &alert.KeepFiringFor}[arg.Name.Value]
		literal, _ := arg.X.(*syntax.Literal)
		switch {
		case into == nil:
			s.hintf(arg.X, "it is written @Alert(for='5 min', keep_firing_for='1 min')", "@Alert takes for and keep_firing_for")
		case literal == nil || literal.Value.Kind() != value.KindString:
			s.errorf(arg.X, "%s takes a length of time in quotes, such as '5 min'", arg.Name.Value)
		default:
			if x := s.embedded(literal); x != nil {
				s.inside(literal, func() {
					if d := s.duration(x, &scope{place: "@Alert"}); d.Millis.Op != ir.OpConst || d.Millis.Value.Int() != 0 || d.Months != nil {
						*into = s.fixedMillis(x, &scope{place: "@Alert"})
					}
				})
			}
		}
	}
	s.meaning["@Alert"] = true // its times may change without losing its state
	return alert
}

// nameStatements gives each statement a name that no other has.
func nameStatements(statements []*statement) {
	taken, places := map[string]bool{}, map[string]int{}
	unique := func(name string) string {
		for base := name; taken[name]; name = base + "-" + strconv.Itoa(places[base]) {
			places[base]++
		}
		taken[name] = true
		return name
	}
	for _, s := range statements {
		if name := s.out.Name; name != "" {
			if s.out.Name = unique(name); s.out.Name != name {
				s.report(s.annotation("name"), "", "another rule is named %s, so this one is %s", name, s.out.Name).Warning = true
			}
		}
	}
	unnamed := map[string]int{}
	for _, s := range statements {
		file := filepath.Base(s.tree.File.Name)
		prefix := strings.TrimSuffix(file, filepath.Ext(file))
		switch out := s.out; {
		case out.Name != "":
			continue
		case out.Store != nil:
			out.Name = unique(out.Store.Schema.Name)
			continue
		case out.Variable != nil:
			out.Name = unique(out.Variable.Name)
			continue
		case out.Query == nil || out.Insert != nil || out.IntoTable != nil:
			prefix += "-step"
		}
		unnamed[prefix]++
		s.out.Name = unique(prefix + "-" + strconv.Itoa(unnamed[prefix]))
	}
}
