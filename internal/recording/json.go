package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
)

type jsonFile struct {
	*file
	parser       fastjson.Parser
	fields       jsonFields
	otherSignals int
}

func (f *file) readJSON() error {
	j := &jsonFile{file: f}
	var err error
	if spreadOverLines(f.head) {
		err = j.eachDocument()
	} else {
		err = f.eachLine(j.read)
	}
	if j.otherSignals > 0 {
		f.note("batches of metrics and spans (%d) were left out, since no rule reads them", j.otherSignals)
	}
	return err
}

func (j *jsonFile) read(text []byte) error {
	if !utf8.Valid(text) {
		return errNotUTF8
	}
	if text[0] != '{' {
		return fmt.Errorf("each line must be a JSON object, not %.40q; %s", text, notARecord)
	}
	parsed, err := j.parser.ParseBytes(text)
	if err != nil {
		return explainJSON(text, err)
	}
	object := parsed.GetObject()
	j.fields.reset(object)
	millis, err := j.recordTime()
	switch {
	case errors.Is(err, errNoTime):
		return j.readOTLP(object, text)
	case err != nil:
		return err
	case object.Len() == 1:
		j.sink.At(millis)
	default:
		j.emit(millis, &j.fields, j.options.EventType, text)
	}
	if j.fields.badNumber {
		return explainJSON(text, errors.New("a number is malformed or too large"))
	}
	return nil
}

// explainJSON prefers the standard library's account of an error, which is much the clearer.
func explainJSON(text []byte, err error) error {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, syntax)
	}
	return fmt.Errorf("not valid JSON: %.200s", err.Error())
}

var errNoTime = errors.New(`the record has no "@time"; if its time is in another field, name that with --time-field`)

func (j *jsonFile) recordTime() (int64, error) {
	if len(j.options.TimeFields) > 0 {
		return j.timeOf(&j.fields, j.options.TimeFields)
	}
	for _, name := range timeFields {
		if v := j.fields.Get(name); !v.IsNull() {
			return j.timeIn(name, v)
		}
	}
	return 0, errNoTime
}

// jsonFields decodes only the values that are asked for.
type jsonFields struct {
	object    *fastjson.Object
	digits    []byte
	badNumber bool // the parser checks a number only when it is read
	root      *jsonFields
	nested    *jsonFields
}

func (f *jsonFields) reset(object *fastjson.Object) { f.object, f.root, f.badNumber = object, f, false }

func (f *jsonFields) Get(name string) epl.Value {
	if v := f.object.Get(name); v != nil {
		return f.root.value(v, 0)
	}
	return epl.Value{}
}

func (f *jsonFields) Nested(name string) binding.Fields {
	object := f.object.Get(name).GetObject()
	if object == nil {
		return nil
	}
	if f.nested == nil {
		f.nested = &jsonFields{root: f.root}
	}
	f.nested.object = object
	return f.nested
}

func (f *jsonFields) All() epl.Value { return f.root.entries(f.object, 0) }

func (f *jsonFields) value(v *fastjson.Value, depth int) epl.Value {
	switch kind := v.Type(); {
	case kind == fastjson.TypeString:
		return epl.Bytes(v.GetStringBytes())
	case kind == fastjson.TypeNumber:
		return f.number(v)
	case kind == fastjson.TypeTrue || kind == fastjson.TypeFalse:
		return epl.Bool(kind == fastjson.TypeTrue)
	case kind == fastjson.TypeObject && depth < binding.MaxDepth:
		return f.entries(v.GetObject(), depth)
	case kind == fastjson.TypeArray && depth < binding.MaxDepth:
		items := make([]epl.Value, len(v.GetArray()))
		for i, item := range v.GetArray() {
			items[i] = f.value(item, depth+1)
		}
		return epl.List(items...)
	}
	return epl.Value{}
}

// number avoids fastjson's own conversion, which does not round correctly.
func (f *jsonFields) number(v *fastjson.Value) epl.Value {
	f.digits = v.MarshalTo(f.digits[:0])
	n := numberIn(epl.Bytes(f.digits).Str())
	f.badNumber = f.badNumber || n.IsNull()
	return n
}

func (f *jsonFields) entries(object *fastjson.Object, depth int) epl.Value {
	pairs := make([]epl.Value, 0, 2*object.Len())
	object.Visit(func(key []byte, v *fastjson.Value) { pairs = append(pairs, epl.Bytes(key), f.value(v, depth+1)) })
	return epl.Map(pairs...)
}
