package match

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Trace is a record's place in a trace. A span means nothing without its trace, so with no ID it is zero.
type Trace struct {
	ID   pcommon.TraceID
	Span pcommon.SpanID
}

// TraceOf returns a record's trace.
func TraceOf(record plog.LogRecord) Trace {
	if id := record.TraceID(); !id.IsEmpty() {
		return Trace{ID: id, Span: record.SpanID()}
	}
	return Trace{}
}

// IsZero reports whether there is no trace.
func (t Trace) IsZero() bool { return t.ID.IsEmpty() }

// Encode appends the trace in its stored format, which is one byte if it is zero.
func (t Trace) Encode(w *wire.Writer) {
	if t.IsZero() {
		w.Len(0)
		return
	}
	w.Len(len(t.ID) + len(t.Span))
	*w = append(append(*w, t.ID[:]...), t.Span[:]...)
}

// DecodeTrace reads what Trace.Encode wrote.
func DecodeTrace(r *wire.Reader) (t Trace) {
	switch stored := r.Bytes(); len(stored) {
	case 0:
	case len(t.ID) + len(t.Span):
		copy(t.Span[:], stored[copy(t.ID[:], stored):])
	default:
		r.Fail()
	}
	return t
}
