package webhookexporter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"mime"
	"net/url"
	"reflect"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// templateData is the dot of a template.
type templateData struct {
	Rule, Time, UID, Key, Severity, State, Reason, Message string
	Row                                                    map[string]any
}

var sampleData = templateData{Rule: "rule", Time: "time", UID: "uid", Key: "key", Severity: "warn", State: epl.Firing, Message: "message"}

var errNotJSON = errors.New(`the template did not make valid JSON; write text as "{{.Message}}", with the quotes, or as {{json .Message}}`)

// Text that a template's function has prepared, and that is not to be escaped again.
type (
	jsonText string // in a JSON body
	rawText  string // in any body
)

// escapeFunction ends each pipeline that prints, as in html/template.
const escapeFunction = "_escape"

// newTemplate returns a format in which every value is escaped as the content type needs.
func newTemplate(text, contentType string) (format, error) {
	mediaType, _, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, fmt.Errorf("content_type: %w", err)
	}
	isJSON := strings.HasSuffix(mediaType, "json")
	escape, err := escaperFor(mediaType)
	if err != nil {
		return nil, err
	}
	parsed, err := template.New("body").Funcs(template.FuncMap{
		"json":  func(v any) jsonText { return jsonText(matchtext.AppendValueJSON(nil, valueOf(v))) },
		"raw":   func(v any) rawText { return rawText(textOf(v)) },
		"slack": func(v any) string { return slackEscaper.Replace(textOf(v)) },
		escapeFunction: func(v any) string {
			_, raw := v.(rawText)
			if _, encoded := v.(jsonText); raw || encoded && isJSON {
				return textOf(v)
			}
			return escape(textOf(v))
		},
	}).Parse(text)
	if err != nil {
		return nil, err
	}
	for _, t := range parsed.Templates() {
		if err := secure(t.Root, t.Name() == parsed.Name()); err != nil {
			return nil, fmt.Errorf("template: %w", err)
		}
	}

	render := func(data templateData) ([]byte, error) {
		var body bytes.Buffer
		err := parsed.Execute(&body, data)
		if err == nil && isJSON && !json.Valid(body.Bytes()) {
			err = errNotJSON
		}
		return body.Bytes(), err
	}
	// A missing quote should show now, and not when a rule fires. Other faults may be the sample's, which has no columns.
	if body, err := render(sampleData); errors.Is(err, errNotJSON) && len(bytes.TrimSpace(body)) > 0 {
		return nil, err
	}
	return func(batch []match.Delivery) (request, int, error) {
		body, err := render(templateDataOf(batch[0]))
		return request{key: batch[0].Key(), contentType: contentType, body: body}, 1, err
	}, nil
}

func escaperFor(mediaType string) (func(string) string, error) {
	switch {
	case strings.HasSuffix(mediaType, "json"):
		return func(s string) string {
			quoted := matchtext.AppendQuoted(nil, s)
			return string(quoted[1 : len(quoted)-1])
		}, nil
	case mediaType == "application/x-www-form-urlencoded":
		return url.QueryEscape, nil
	case strings.HasSuffix(mediaType, "xml"), mediaType == "text/html":
		return func(s string) string { return html.EscapeString(matchtext.Printable(s)) }, nil
	case mediaType == "text/plain":
		return matchtext.Printable, nil
	}
	return nil, fmt.Errorf("content_type: values can be escaped for JSON, XML, text/html, text/plain and forms, but not for %q", mediaType)
}

// secure adds the escape function to every action under node. Where the dot is still the
// match, it also finds a misspelt field, which would otherwise fail only when a rule fires.
func secure(node parse.Node, dotIsMatch bool) error {
	var errs []error
	branch := func(b *parse.BranchNode, keepsDot bool) {
		errs = append(errs, checkFields(b.Pipe, dotIsMatch), secure(b.List, dotIsMatch && keepsDot))
		if b.ElseList != nil {
			errs = append(errs, secure(b.ElseList, dotIsMatch))
		}
	}
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			errs = append(errs, secure(child, dotIsMatch))
		}
	case *parse.IfNode:
		branch(&n.BranchNode, true)
	case *parse.RangeNode:
		branch(&n.BranchNode, false)
	case *parse.WithNode:
		branch(&n.BranchNode, false)
	case *parse.ActionNode:
		errs = append(errs, checkFields(n.Pipe, dotIsMatch))
		if len(n.Pipe.Decl) == 0 {
			call := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(escapeFunction)}}
			n.Pipe.Cmds = append(n.Pipe.Cmds, call)
		}
	}
	return errors.Join(errs...)
}

func checkFields(pipe *parse.PipeNode, dotIsMatch bool) error {
	for _, command := range pipe.Cmds {
		for _, argument := range command.Args {
			field, ok := argument.(*parse.FieldNode)
			if !ok || !dotIsMatch {
				continue
			}
			if _, known := reflect.TypeFor[templateData]().FieldByName(field.Ident[0]); !known {
				return fmt.Errorf("there is no %s; use .Rule, .Time, .UID, .Key, .Severity, .State, .Reason, .Message or .Row.column", field)
			}
		}
	}
	return nil
}

func templateDataOf(d match.Delivery) templateData {
	data := templateData{
		Rule: d.Name, Time: d.Time.UTC().Format(matchtext.TimeLayout), UID: d.UID, Key: d.Key(),
		Severity: d.Severity, State: d.State, Reason: d.Reason, Message: d.Message, Row: make(map[string]any, len(d.Columns)),
	}
	for _, column := range d.Columns {
		data.Row[column.Name] = column.Value.Any()
	}
	return data
}

func textOf(v any) string { return matchtext.Text(valueOf(v)) }

// valueOf takes a column's value, or whatever a template's own expression gave.
func valueOf(v any) epl.Value {
	value, err := epl.ValueOf(v)
	if err != nil {
		return epl.String(fmt.Sprint(v))
	}
	return value
}
