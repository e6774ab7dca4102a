package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// textField holds the text of an element that has attributes or children too.
const textField = "text"

type xmlSettings struct {
	Settings `mapstructure:",squash"`
	// Record names the elements that are records. Without it, each root is one.
	Record string `mapstructure:"record"`
}

func init() {
	decoder.Register("xml", func(s xmlSettings) (decoder.Protocol, error) {
		h, err := newShape(s.Settings, "xml")
		if err != nil {
			return decoder.Protocol{}, err
		}
		decode := func(frame []byte, out *decoder.Output) error { return h.decodeXML(s.Record, frame, out) }
		return h.protocol(func() decoder.Decoder { return decoder.Func(decode) }), nil
	})
}

// decodeXML expands no entity that a document defines, and fetches nothing: encoding/xml does neither.
func (h *shape) decodeXML(recordName string, frame []byte, out *decoder.Output) error {
	text, err := withoutMark(frame)
	if err != nil {
		return err
	} else if len(text) > maxValues && countAll(text, "<", "=")-countAll(text, "</") > maxValues {
		return errTooMany
	}
	tokens := xml.NewDecoder(bytes.NewReader(text))
	tokens.CharsetReader = charset.NewReaderLabel
	if len(text) != len(frame) { // the mark has settled it
		tokens.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	}
	for depth, found, skipped := 0, false, false; ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			if skipped && !found {
				return fmt.Errorf("no element is named %q, as record says", recordName)
			}
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.CharData:
			if len(bytes.TrimSpace(token)) == 0 {
				continue
			} else if skipped = true; depth == 0 {
				return fmt.Errorf("this is not XML: %.40q stands outside any element", []byte(token))
			}
		case xml.EndElement:
			depth--
		case xml.StartElement:
			if recordName != "" && token.Name.Local != recordName {
				skipped = skipped || slices.ContainsFunc(token.Attr, isField)
				if depth++; depth > maxDepth {
					return errTooDeep
				}
				continue
			}
			value, err := readElement(tokens, token, 0)
			if err != nil {
				return err
			}
			r, ok := value.(record)
			if found = true; !ok {
				r = record{textField: value}
			}
			if err := h.emit(r, out); err != nil {
				return err
			}
		}
	}
}

// readElement returns an element's text, or a record if it has attributes or children.
func readElement(tokens *xml.Decoder, start xml.StartElement, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	r := record{}
	for _, attribute := range start.Attr {
		if isField(attribute) {
			addMember(r, attribute.Name.Local, attribute.Value)
		}
	}
	var text strings.Builder
	for {
		token, err := tokens.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			child, err := readElement(tokens, token, depth+1)
			if err != nil {
				return nil, err
			}
			addMember(r, token.Name.Local, child)
		case xml.EndElement:
			trimmed := strings.TrimSpace(text.String())
			if len(r) == 0 {
				return trimmed, nil
			} else if trimmed != "" {
				addMember(r, textField, trimmed)
			}
			return r, nil
		}
	}
}

// isField leaves out namespaces, and a schema's notes such as xsi:nil and xsi:type.
func isField(attribute xml.Attr) bool {
	name := attribute.Name
	return name.Space != "xmlns" && name.Local != "xmlns" && name.Space != "http://www.w3.org/2001/XMLSchema-instance"
}

// addMember makes a list of a name that is repeated.
func addMember(r record, name string, value any) {
	switch before := r[name].(type) {
	case nil:
		r[name] = value
	case []any:
		r[name] = append(before, value)
	default:
		r[name] = []any{before, value}
	}
}
