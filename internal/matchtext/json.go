// Package matchtext writes matches as JSON, and as lines for people.
package matchtext

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// TimeLayout is RFC 3339 with milliseconds, the engine's resolution. Times in it sort as text.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// AppendJSON adds m as one JSON object on one line. Fields that are empty are left out.
func AppendJSON(buf []byte, m *match.Match) []byte {
	buf = AppendQuoted(append(buf, `{"rule":`...), m.Name)
	buf = append(m.Time.UTC().AppendFormat(append(buf, `,"time":"`...), TimeLayout), '"')
	for _, field := range [...]struct{ name, text string }{
		{"uid", m.UID}, {"severity", m.Severity}, {"state", m.State}, {"reason", m.Reason}, {"message", m.Message},
		{"trace_id", m.Trace.ID.String()}, {"span_id", m.Trace.Span.String()},
	} {
		if field.text != "" {
			buf = AppendQuoted(append(append(append(buf, `,"`...), field.name...), `":`...), field.text)
		}
	}
	if m.Removed {
		buf = append(buf, `,"removed":true`...)
	}
	return append(AppendRowJSON(append(buf, `,"row":`...), m.Columns), '}')
}

// AppendRowJSON adds the columns as a JSON object, in their order.
func AppendRowJSON(buf []byte, columns []match.Column) []byte {
	buf = append(buf, '{')
	for i, column := range columns {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = AppendValueJSON(append(AppendQuoted(buf, column.Name), ':'), column.Value)
	}
	return append(buf, '}')
}

// AppendValueJSON adds v. JSON has no NaN or infinities, so those become strings, as they do in OTLP.
func AppendValueJSON(buf []byte, v epl.Value) []byte {
	switch items := v.Items(); v.Kind() {
	case epl.KindString:
		return AppendQuoted(buf, v.Str())
	case epl.KindFloat:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return AppendQuoted(buf, v.String())
		}
		return AppendFloat(buf, v.Float())
	case epl.KindList:
		buf = append(buf, '[')
		for i, item := range items {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = AppendValueJSON(buf, item)
		}
		return append(buf, ']')
	case epl.KindMap:
		buf = append(buf, '{')
		for i := 0; i+1 < len(items); i += 2 {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = AppendValueJSON(append(AppendQuoted(buf, Text(items[i])), ':'), items[i+1])
		}
		return append(buf, '}')
	default:
		return v.AppendText(buf)
	}
}

// AppendFloat adds a finite number as encoding/json does: with an exponent only if it is huge or tiny.
func AppendFloat(buf []byte, f float64) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(buf, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(buf, f, 'f', -1, 64)
}

// AppendQuoted adds s as a JSON string. Beyond what JSON demands, it escapes all that a terminal
// would act on, since JSON lines are often read on one. Bytes that are not UTF-8 become U+FFFD.
func AppendQuoted(buf []byte, s string) []byte {
	const hex = "0123456789abcdef"
	buf = append(buf, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			buf = append(buf, '\\', byte(r))
		case r >= ' ' && r <= '~':
			buf = append(buf, byte(r))
		case r == '\n':
			buf = append(buf, `\n`...)
		case r == '\t':
			buf = append(buf, `\t`...)
		case steersTerminal(r):
			buf = append(buf, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			buf = utf8.AppendRune(buf, r)
		}
	}
	return append(buf, '"')
}
