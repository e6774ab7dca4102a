package run

import (
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Watch has see called with each event of a type, before its readers get it.
func (e *Engine) Watch(schema *ir.Schema, see func(values []value.Value, own int64)) {
	e.types[schema.Index].watcher = see
}
