package binding

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
)

// The fields of a flat record that are not properties.
const (
	TimeField     = "@time"
	TypeField     = "@event"
	ResourceField = "@resource"
)

var severities = map[string]plog.SeverityNumber{
	"trace": plog.SeverityNumberTrace, "debug": plog.SeverityNumberDebug, "info": plog.SeverityNumberInfo,
	"warn": plog.SeverityNumberWarn, "warning": plog.SeverityNumberWarn,
	"error": plog.SeverityNumberError, "fatal": plog.SeverityNumberFatal,
}

// BindFields sends the events of a flat record, such as a JSON line or a CSV row. Its fields are the
// attributes. Its body is its "body" field, else text; its type is its TypeField, else typeName.
func (b *Binder) BindFields(fields Fields, typeName string, text epl.Value, send Sink) {
	b.flat.Fields = fields
	b.record = record{attributes: &b.flat}
	b.setResource(fields.Nested(ResourceField))
	if b.log != nil {
		if b.record.body = fields.Get(bodyName); b.record.body.IsNull() {
			b.record.body = text
		}
		b.record.severity = severityOf(fields.Get(severityName))
	}
	if own := fields.Get(TypeField).Str(); own != "" {
		typeName = own
	}
	b.bind(typeName, send)
}

func severityOf(v epl.Value) epl.Value {
	if v.IsNull() {
		return epl.Int(0)
	}
	if number, ok := severities[strings.ToLower(v.Str())]; ok {
		return epl.Int(int64(number))
	}
	return v
}

// flatAttributes leaves the fields that are not properties out of the whole map.
type flatAttributes struct{ Fields }

func (f *flatAttributes) All() epl.Value {
	pairs := f.Fields.All().Items()
	kept := make([]epl.Value, 0, len(pairs))
	for i := 0; i+1 < len(pairs); i += 2 {
		if key := pairs[i].Str(); key != TimeField && key != TypeField && key != ResourceField {
			kept = append(kept, pairs[i], pairs[i+1])
		}
	}
	return epl.Map(kept...)
}
