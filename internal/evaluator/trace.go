package evaluator

import (
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// traceMark begins the stored events of a record that is part of a trace. No event begins with it.
const traceMark = 0

// appendTrace stores a record's trace, if it has one. Its events follow.
func appendTrace(data []byte, record plog.LogRecord) []byte {
	trace := match.TraceOf(record)
	if trace.IsZero() {
		return data
	}
	w := wire.Writer(append(data, traceMark))
	trace.Encode(&w)
	return w
}

// readTrace reads what appendTrace wrote, if anything.
func readTrace(r *wire.Reader) match.Trace {
	if rest := r.Rest(); len(rest) == 0 || rest[0] != traceMark {
		return match.Trace{}
	}
	r.Uint()
	return match.DecodeTrace(r)
}
