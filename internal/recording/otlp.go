package recording

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/valyala/fastjson"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/signals"
)

// readOTLP reads an object that has no time of its own, and so must be a batch of OTLP JSON.
func (j *jsonFile) readOTLP(object *fastjson.Object, text []byte) error {
	has := func(name, otherwise string) bool { return object.Get(name) != nil || object.Get(otherwise) != nil }
	metrics, spans := has("resourceMetrics", "resource_metrics"), has("resourceSpans", "resource_spans")
	switch {
	case has("resourceLogs", "resource_logs"):
		return decodeOTLP(text, new(plog.JSONUnmarshaler).UnmarshalLogs, j.readLogs)
	case metrics && j.mayRead(signals.MetricEvent):
		return decodeOTLP(text, new(pmetric.JSONUnmarshaler).UnmarshalMetrics, func(batch pmetric.Metrics) error { return j.points.Convert(batch, j.readLogs) })
	case spans && j.mayRead(signals.SpanEvent):
		return decodeOTLP(text, new(ptrace.JSONUnmarshaler).UnmarshalTraces, func(batch ptrace.Traces) error { return j.readLogs(signals.Spans(batch)) })
	case metrics || spans:
		j.otherSignals++
	case object.Len() > 0: // else it is an empty batch
		return errNoTime
	}
	return nil
}

func decodeOTLP[Batch any](text []byte, unmarshal func([]byte) (Batch, error), read func(Batch) error) error {
	batch, err := unmarshal(text)
	if err != nil {
		return fmt.Errorf("not valid OTLP JSON: %.200q", err.Error())
	}
	return read(batch)
}

// mayRead reports whether a rule reads that type, or one that @Match could make of it.
func (j *jsonFile) mayRead(event string) bool {
	return slices.ContainsFunc(j.program.Schemas(), func(s *epl.Schema) bool { return s.Used && (s.Name == event || s.FromLog) })
}

func (j *jsonFile) readLogs(logs plog.Logs) (err error) {
	for _, resource := range logs.ResourceLogs().All() {
		j.binder.SetResource(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			for _, log := range scope.LogRecords().All() {
				err = cmp.Or(err, j.readLogRecord(log))
			}
		}
	}
	return err
}

var errNoOTLPTime = errors.New("a record has neither timeUnixNano nor observedTimeUnixNano")

func (j *jsonFile) readLogRecord(log plog.LogRecord) error {
	at := cmp.Or(log.Timestamp(), log.ObservedTimestamp())
	if at == 0 {
		return errNoOTLPTime
	}
	j.records++
	j.sink.At(at.AsTime().UnixMilli())
	j.binder.BindLog(log, j.send)
	return nil
}
