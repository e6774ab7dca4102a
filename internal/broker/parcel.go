package broker

import (
	"context"
	"encoding/base64"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
)

const (
	// parcelEvent and parcelColumn are a parcel's name and content in the outbox. A change of format takes new ones.
	parcelEvent  = "reflex.otlp"
	parcelColumn = "otlp_proto_v1"
	// parcelBytes is under the 128 KB that the strictest hosted brokers take, and crosses a slow link within the timeout.
	parcelBytes = 120_000
)

// parcelExporter carries records as they are. An outbox holds only matches, which have no place for a
// resource, a scope or a structured body, so batches wait there as parcels: each is OTLP in one column.
type parcelExporter struct {
	*action.Exporter
	id string
}

// ConsumeLogs implements consumer.Logs.
func (e parcelExporter) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if match.Deliveries(ctx, logs, e.id, match.OnlyAddressed) != nil { // a call with matches holds nothing else
		return e.Exporter.ConsumeLogs(ctx, logs)
	}
	parcels := plog.NewLogs()
	records := parcels.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, part := range split(logs) {
		content, err := new(plog.ProtoMarshaler).MarshalLogs(part)
		if err != nil {
			return err
		}
		record := records.AppendEmpty()
		record.SetEventName(parcelEvent)
		record.Attributes().PutStr(parcelColumn, base64.StdEncoding.EncodeToString(content))
	}
	return e.Exporter.ConsumeLogs(ctx, parcels)
}

// parcelContent returns a parcel's OTLP, and whether m is a parcel.
func parcelContent(m *match.Match) (content []byte, isParcel bool) {
	if m.Origin != "" || m.Name != parcelEvent {
		return nil, false
	}
	value, found := m.Get(parcelColumn)
	content, err := base64.StdEncoding.DecodeString(value.Str())
	return content, found && err == nil
}

// split returns the records in order, in parts of about parcelBytes at most. A greater record is a part by itself.
func split(logs plog.Logs) (parts []plog.Logs) {
	var sizer plog.ProtoMarshaler
	if logs.LogRecordCount() == 0 {
		return nil
	} else if sizer.LogsSize(logs) <= parcelBytes {
		return []plog.Logs{logs}
	}
	const framing = 8 // a field's tag and length
	var room int
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			heading := plog.NewResourceLogs()
			resource.Resource().CopyTo(heading.Resource())
			heading.SetSchemaUrl(resource.SchemaUrl())
			scope.Scope().CopyTo(heading.ScopeLogs().AppendEmpty().Scope())
			heading.ScopeLogs().At(0).SetSchemaUrl(scope.SchemaUrl())
			headingSize := sizer.ResourceLogsSize(heading) + 2*framing

			// A part with a huge heading has as much room again, or each record would get a copy of that.
			var records plog.LogRecordSlice
			for i, record := range scope.LogRecords().All() {
				size, needsHeading := sizer.LogRecordSize(record)+framing, i == 0
				if size > room || needsHeading && size+headingSize > room {
					parts, room, needsHeading = append(parts, plog.NewLogs()), max(parcelBytes, 2*headingSize), true
				}
				if needsHeading {
					copied := parts[len(parts)-1].ResourceLogs().AppendEmpty()
					heading.CopyTo(copied)
					records, room = copied.ScopeLogs().At(0).LogRecords(), room-headingSize
				}
				record.CopyTo(records.AppendEmpty())
				room -= size
			}
		}
	}
	return parts
}
