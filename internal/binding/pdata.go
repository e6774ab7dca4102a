package binding

import (
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
)

// SetResource gives the resource of the records that BindLog takes next.
func (b *Binder) SetResource(resource pcommon.Resource) {
	b.resourceMap.entries = resource.Attributes()
	b.setResource(&b.resourceMap)
}

// BindLog sends the events that a log record gives. It allocates nothing for scalar values.
func (b *Binder) BindLog(log plog.LogRecord, send Sink) {
	b.attributeMap.entries = log.Attributes()
	b.record.attributes, b.record.bodyFields = &b.attributeMap, nil
	body := log.Body()
	if body.Type() == pcommon.ValueTypeMap {
		b.bodyMap.entries = body.Map()
		b.record.bodyFields = &b.bodyMap
	}
	if b.log != nil {
		b.record.body, b.record.severity = epl.Value{}, epl.Int(int64(log.SeverityNumber()))
		if b.readsBody && body.Type() != pcommon.ValueTypeEmpty {
			b.record.body = epl.String(body.AsString()) // a structured body as JSON, so that text rules see it
		}
	}
	b.bind(log.EventName(), send)
}

// TypeName returns the type that a log record names, or "".
func TypeName(log plog.LogRecord) string {
	if name := log.EventName(); name != "" {
		return name
	}
	fields := spareFields.Get().(*pdataFields)
	fields.entries = log.Attributes()
	name := typeOf("", fields)
	*fields = pdataFields{}
	spareFields.Put(fields)
	return name
}

// spareFields saves TypeName an allocation for each record.
var spareFields = sync.Pool{New: func() any { return new(pdataFields) }}

type pdataFields struct {
	entries pcommon.Map
	nested  *pdataFields // reused, so that a step into a map allocates nothing
}

func (f *pdataFields) Get(name string) epl.Value {
	if v, ok := f.entries.Get(name); ok {
		return fromPdata(v, 0)
	}
	return epl.Value{}
}

func (f *pdataFields) Nested(name string) Fields {
	v, ok := f.entries.Get(name)
	if !ok || v.Type() != pcommon.ValueTypeMap {
		return nil
	}
	if f.nested == nil {
		f.nested = new(pdataFields)
	}
	f.nested.entries = v.Map()
	return f.nested
}

func (f *pdataFields) All() epl.Value { return fromPdataMap(f.entries, 0) }

// ValueOf converts a value of a record. It shares the record's text. What lies deeper than MaxDepth is null.
func ValueOf(v pcommon.Value) epl.Value { return fromPdata(v, 0) }

func fromPdata(v pcommon.Value, depth int) epl.Value {
	switch kind := v.Type(); {
	case kind == pcommon.ValueTypeStr:
		return epl.String(v.Str())
	case kind == pcommon.ValueTypeInt:
		return epl.Int(v.Int())
	case kind == pcommon.ValueTypeDouble:
		return epl.Float(v.Double())
	case kind == pcommon.ValueTypeBool:
		return epl.Bool(v.Bool())
	case kind == pcommon.ValueTypeBytes:
		return epl.String(v.AsString()) // base64
	case kind == pcommon.ValueTypeMap && depth < MaxDepth:
		return fromPdataMap(v.Map(), depth)
	case kind == pcommon.ValueTypeSlice && depth < MaxDepth:
		return fromPdataSlice(v.Slice(), depth)
	}
	return epl.Value{}
}

func fromPdataMap(entries pcommon.Map, depth int) epl.Value {
	pairs := make([]epl.Value, 0, 2*entries.Len())
	for key, v := range entries.All() {
		pairs = append(pairs, epl.String(key), fromPdata(v, depth+1))
	}
	return epl.Map(pairs...)
}

func fromPdataSlice(slice pcommon.Slice, depth int) epl.Value {
	items := make([]epl.Value, slice.Len())
	for i := range items {
		items[i] = fromPdata(slice.At(i), depth+1)
	}
	return epl.List(items...)
}
