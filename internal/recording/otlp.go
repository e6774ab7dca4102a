package recording

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/valyala/fastjson"
	"go.opentelemetry.io/collector/pdata/plog"
)

// readOTLP reads an object that has no time of its own, and so must be a batch of OTLP JSON.
func (j *jsonFile) readOTLP(object *fastjson.Object, text []byte) error {
	switch {
	case object.Get("resourceLogs") != nil || object.Get("resource_logs") != nil:
	case object.Get("resourceMetrics") != nil || object.Get("resourceSpans") != nil:
		j.otherSignals++
		return nil
	case object.Len() == 0: // an empty batch
		return nil
	default:
		return errNoTime
	}
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(text)
	if err != nil {
		return fmt.Errorf("not valid OTLP JSON: %.200q", err.Error())
	}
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

var errNoOTLPTime = errors.New("a log record has neither timeUnixNano nor observedTimeUnixNano")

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
