package match

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

func overdue() *Match {
	return &Match{
		Name: "overdue", UID: "u1", Time: time.UnixMilli(1704067200123).UTC(), Severity: "error", Message: "Job a overran",
		State: "firing", Group: "g", Origin: "o", Sequence: 4, Trace: Trace{ID: [16]byte{1, 15: 2}, Span: [8]byte{3, 7: 4}},
		Columns: []Column{
			{Name: "job", Type: epl.TypeString, Value: epl.String("a")},
			{Name: "code", Type: epl.TypeLong},
			{Name: "tags", Type: epl.TypeMap, Value: epl.Map(epl.String("k"), epl.List(epl.Int(1), epl.Float(0.5), epl.Bool(true)))},
		},
		Actions: []Action{{Index: 0, To: "sql", Params: []Param{{Name: "job", Value: epl.String("fixed")}}}, {Index: 1, To: "webhook/oncall"}},
	}
}

func firstRecord(logs plog.Logs) plog.LogRecord {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}

func keys(deliveries []Delivery) (keys []string) {
	for _, d := range deliveries {
		keys = append(keys, d.Key())
	}
	return keys
}

func TestAMatchAsARecord(t *testing.T) {
	m := overdue()
	m.Columns = append(m.Columns, Column{Name: UIDKey, Value: epl.String("a column must not choose the uid")}, Column{Name: "raw", Value: epl.String("a\xffb")})
	record := firstRecord(Logs([]*Match{m}))

	require.Equal(t, "overdue", record.EventName())
	require.Equal(t, m.Time, record.Timestamp().AsTime())
	require.Equal(t, plog.SeverityNumberError, record.SeverityNumber())
	require.Equal(t, "Job a overran", record.Body().Str())
	require.Equal(t, map[string]any{
		"job": "a", "code": nil, "tags": map[string]any{"k": []any{int64(1), 0.5, true}}, "raw": "a\uFFFDb",
		"reflex.rule": "overdue", "reflex.state": "firing", "log.record.uid": "u1",
	}, record.Attributes().AsRaw())
}

func TestATraceSurvivesTheRecordAndTheOutbox(t *testing.T) {
	matches := []*Match{overdue()}
	logs := Logs(matches)
	require.Equal(t, "01000000000000000000000000000002", firstRecord(logs).TraceID().String())
	require.Equal(t, "0300000000000004", firstRecord(logs).SpanID().String())

	var w wire.Writer
	Deliveries(NewEnvelope(matches).Attach(t.Context()), logs, "sql", OnlyAddressed)[0].Encode(&w)
	require.Equal(t, overdue().Trace, DecodeDelivery(wire.NewReader(w)).Trace)
}

func TestWhoGetsWhat(t *testing.T) {
	removed, actionless := overdue(), overdue()
	removed.UID, removed.Removed = "u2", true
	actionless.UID, actionless.Actions = "u3", nil
	matches := []*Match{overdue(), removed, actionless}
	ctx, logs := NewEnvelope(matches).Attach(t.Context()), Logs(matches)

	require.Equal(t, []string{"u1-1"}, keys(Deliveries(ctx, logs, "webhook/oncall", OnlyAddressed)))
	require.Empty(t, Deliveries(ctx, logs, "webhook", OnlyAddressed))
	require.Equal(t, []string{"u3"}, keys(Deliveries(ctx, logs, "log", AlsoActionless)))
	require.Equal(t, []string{"u1-0", "u2", "u3"}, keys(Deliveries(ctx, logs, "sql", AllRecords)))
}

func TestARecordThatClaimsToBeAMatchIsAddressedToNoOne(t *testing.T) {
	copied := Logs([]*Match{overdue()})
	require.Empty(t, Deliveries(t.Context(), copied, "sql", AlsoActionless))

	plain := Deliveries(t.Context(), copied, "sql", AllRecords)
	require.Len(t, plain, 1)
	require.Equal(t, NoAction, plain[0].Action.Index)
}

func TestActionsSeeWhatProcessorsOnTheWayDid(t *testing.T) {
	matches := []*Match{overdue()}
	ctx, logs := NewEnvelope(matches).Attach(t.Context()), Logs(matches)
	firstRecord(logs).Attributes().PutStr("job", "redacted")

	d := Deliveries(ctx, logs, "webhook/oncall", OnlyAddressed)[0]
	job, _ := d.Param("job")
	require.Equal(t, "redacted", job.Str())
	require.Equal(t, epl.TypeLong, d.Columns[1].Type, "a null keeps its declared type")

	job, _ = Deliveries(ctx, logs, "sql", OnlyAddressed)[0].Param("job")
	require.Equal(t, "fixed", job.Str(), "the annotation wins over the column")
}

func TestUntakenActionsAreKnown(t *testing.T) {
	matches := []*Match{overdue()}
	envelope := NewEnvelope(matches)
	ctx := envelope.Attach(t.Context())

	Deliveries(ctx, Logs(matches), "sql", OnlyAddressed)[0].Take()
	require.Equal(t, []Action{{Index: 1, To: "webhook/oncall"}}, envelope.Untaken()[0].Actions)
	Deliveries(ctx, Logs(matches), "webhook/oncall", OnlyAddressed)[0].Take()
	require.Empty(t, envelope.Untaken())
}

func TestADeeplyNestedRecordCanBeStored(t *testing.T) {
	record := plog.NewLogRecord()
	for nested, depth := record.Attributes(), 0; depth < 1000; depth++ {
		nested = nested.PutEmptyMap("in")
	}
	var w wire.Writer
	FromRecord(plog.NewResourceLogs().Resource(), record).Encode(&w)
	r := wire.NewReader(w)
	Decode(r)
	require.NoError(t, r.Err())
}

func FuzzDecodeDelivery(f *testing.F) {
	var seed wire.Writer
	Delivery{Match: overdue(), Action: overdue().Actions[0]}.Encode(&seed)
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		decoded := DecodeDelivery(r)
		if r.Err() != nil {
			require.NotEqual(t, []byte(seed), data)
			return
		}
		var once, twice wire.Writer
		decoded.Encode(&once)
		DecodeDelivery(wire.NewReader(once)).Encode(&twice)
		require.Equal(t, once, twice)
		if string(data) == string(seed) {
			require.Equal(t, seed, once)
			require.Equal(t, overdue().Size(), decoded.Size())
		}
	})
}
