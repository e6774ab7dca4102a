package binding

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
)

type fields = map[string]any

func binderFor(t testing.TB, rules string, resourceAttributes fields) *Binder {
	t.Helper()
	program, err := epl.Compile(rules)
	require.NoError(t, err)
	b := New(program)
	setResource(t, b, resourceAttributes)
	return b
}

func setResource(t testing.TB, b *Binder, attributes fields) {
	resource := pcommon.NewResource()
	require.NoError(t, resource.Attributes().FromRaw(attributes))
	b.SetResource(resource)
}

func logRecord(t testing.TB, name string, attributes fields, body any) plog.LogRecord {
	log := plog.NewLogRecord()
	log.SetEventName(name)
	require.NoError(t, log.Attributes().FromRaw(attributes))
	require.NoError(t, log.Body().FromRaw(body))
	return log
}

// describe writes each event as its type and its values that are not null.
func describe(events *[]string) Sink {
	return func(schema *epl.Schema, values []epl.Value) {
		text := schema.Name
		for i, v := range values {
			if p := schema.Properties[i]; !v.IsNull() && p.Key != "" {
				text += fmt.Sprintf(" %s(%s)=%s", p.Map, p.Key, v)
			} else if !v.IsNull() {
				text += fmt.Sprintf(" %s=%s", p.Name, v)
			}
		}
		*events = append(*events, text)
	}
}

func bound(b *Binder, log plog.LogRecord) (events []string) {
	b.BindLog(log, describe(&events))
	return events
}

func TestTheTypeIsTheEventNameElseTheAttribute(t *testing.T) {
	b := binderFor(t, "create schema a.b(n int); create schema C(n int); create schema Unread(n int); select n from a.b; select n from C", nil)
	assert.Equal(t, []string{"a.b n=1"}, bound(b, logRecord(t, "a.b", fields{"event.name": "C", "n": 1}, nil)))
	assert.Equal(t, []string{"C n=1"}, bound(b, logRecord(t, "", fields{"event.name": "C", "n": 1}, nil)))
	assert.Empty(t, bound(b, logRecord(t, "Unread", fields{"n": 1}, nil)))
	assert.Empty(t, bound(b, logRecord(t, "", fields{"n": 1}, nil)))
	assert.Equal(t, "C", TypeName(logRecord(t, "", fields{"event.name": "C"}, nil)))
}

func TestLookupOrder(t *testing.T) {
	b := binderFor(t, "create schema E(a string, b string, c string, unread string); select a, b, c from E",
		fields{"a": "resource", "b": "resource", "c": "resource", "unread": "x"})
	log := logRecord(t, "E", fields{"a": "attribute", "b": nil}, fields{"a": "body", "b": "body"})
	assert.Equal(t, []string{"E a=attribute b=body c=resource"}, bound(b, log))
	setResource(t, b, fields{"c": "next"})
	assert.Equal(t, []string{"E a=attribute b=body c=next"}, bound(b, log))
	assert.Equal(t, []string{"E c=next"}, bound(b, logRecord(t, "E", nil, "text")), "nothing stays from the record before")
}

func TestDottedNamesReachIntoMaps(t *testing.T) {
	b := binderFor(t, "create schema E(http.response.code int); select http.response.code as code from E", nil)
	for _, attributes := range []fields{
		{"http.response.code": 7, "http": fields{"response.code": 1}},
		{"http": fields{"response": fields{"code": 7}}},
		{"http": fields{"response.code": 7}},
		{"http": fields{"method": "GET"}, "http.response": fields{"code": 7}},
	} {
		assert.Equal(t, []string{"E http.response.code=7"}, bound(b, logRecord(t, "E", attributes, nil)))
		assert.Equal(t, []string{"E http.response.code=7"}, bound(b, logRecord(t, "E", nil, attributes)))
	}
}

func TestConversionLosesNothingOrIsCounted(t *testing.T) {
	b := binderFor(t, "create schema E(status int); select status from E", nil)
	for _, status := range []any{500, "500", 500.0} {
		assert.Equal(t, []string{"E status=500"}, bound(b, logRecord(t, "E", fields{"status": status}, nil)))
	}
	for _, status := range []any{"n/a", 500.5, 1 << 40, true, []any{500}} {
		assert.Equal(t, []string{"E"}, bound(b, logRecord(t, "E", fields{"status": status}, nil)))
	}
	counts := map[string]uint64{}
	b.Unconverted(func(schema, property string, count uint64) { counts[schema+"."+property] = count })
	assert.Equal(t, map[string]uint64{"E.status": 5}, counts)
	assert.Equal(t, `E.status is declared int, so other values became null (5), such as "n/a"`, b.Findings()[0].Message)
}

func TestEveryRecordIsALog(t *testing.T) {
	b := binderFor(t, "select body, severity, attributes('k') as k, resource('host.name') as node from Log", fields{"host.name": "web"})
	log := logRecord(t, "Log", fields{"k": 7}, fields{"message": "hi"})
	log.SetSeverityNumber(plog.SeverityNumberError)
	assert.Equal(t, []string{`Log body={"message":"hi"} severity=17 attributes(k)=7 resource(host.name)=web`}, bound(b, log))
}

func TestMatchAndParseGiveATypeOnce(t *testing.T) {
	b := binderFor(t, `
		@Parse('took (?P<ms>\d+) ms') create schema Took(ms int, route string);
		@Match('severity >= 17') create schema Bad(body string);
		select * from Took; select * from Bad`, nil)
	log := logRecord(t, "Took", fields{"route": "/a", "ms": 1}, "it took 25 ms")
	assert.Equal(t, []string{"Took ms=25 route=/a"}, bound(b, log))
	log.SetSeverityNumber(plog.SeverityNumberError)
	assert.ElementsMatch(t, []string{"Took ms=25 route=/a", "Bad body=it took 25 ms"}, bound(b, log))
	assert.Equal(t, []string{"Took ms=1"}, bound(b, logRecord(t, "Took", fields{"ms": 1}, "named, though it does not fit")))
}

func TestARuleFilesOwnLogIsAnOrdinaryType(t *testing.T) {
	b := binderFor(t, "create schema Log(level string); select level from Log", nil)
	assert.Equal(t, []string{"Log level=x"}, bound(b, logRecord(t, "Log", fields{"level": "x"}, nil)))
	assert.Empty(t, bound(b, logRecord(t, "Other", fields{"level": "x"}, nil)))
}

func TestFlatRecords(t *testing.T) {
	b := binderFor(t, "create schema E(body string, host.name string); select * from E; select body, severity from Log", nil)
	record := Pairs{
		epl.String(TypeField), epl.String("E"), epl.String("severity"), epl.String("WARN"),
		epl.String(ResourceField), epl.Map(epl.String("host.name"), epl.String("web")),
	}
	var events []string
	b.BindFields(&record, "Default", epl.String("the line"), describe(&events))
	assert.Equal(t, []string{"Log body=the line severity=13", "E host.name=web"}, events)
}

func TestFindingsNameWhatWasSeen(t *testing.T) {
	b := binderFor(t, `create schema JobStart(id string); create schema Done(job_id string, code int);
		insert into Finish select job_id, code from Done; select * from Finish; select id from JobStart`, nil)
	bound(b, logRecord(t, "job.start", nil, nil))
	bound(b, logRecord(t, "other", nil, nil))
	bound(b, logRecord(t, "done ", nil, nil))
	bound(b, logRecord(t, "Done", fields{"job": fields{"ID": "x"}, "code": 1}, nil))
	var messages []string
	for _, f := range b.Findings() {
		messages = append(messages, f.Message)
	}
	assert.Equal(t, []string{
		`rules read JobStart, but no record had that type; did you mean "job.start"?`,
		`rules read Done, and so not the records of type "done "`,
		`Done.job_id was null in every event (1); did you mean "job.ID"?`,
	}, messages)
}

func TestWhatIsRememberedIsBounded(t *testing.T) {
	b := binderFor(t, "create schema E(n int); select n from E", nil)
	declared := len(b.named)
	for i := range 3 * maxNames {
		bound(b, logRecord(t, "type"+strconv.Itoa(i), nil, nil))
	}
	assert.Len(t, b.named, declared+maxNames)
}

func requestBinding(t testing.TB) func() {
	b := binderFor(t, `create schema Request(host.name string, user.id string, status int, ms double, bytes long);
		select * from Request`, fields{"host.name": "web-1"})
	log := logRecord(t, "Request", fields{"path": "/a", "user": fields{"id": "u"}, "status": "500", "ms": 1.5, "bytes": 9, "method": "GET"}, "text")
	return func() { b.BindLog(log, func(*epl.Schema, []epl.Value) {}) }
}

func TestScalarsAllocateNothing(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(100, requestBinding(t)))
}

func BenchmarkBindLog(b *testing.B) {
	bind := requestBinding(b)
	for b.Loop() {
		bind()
	}
}
