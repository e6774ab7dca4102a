package matchtext

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// AppendLine adds m for people to read, on one line whatever its text holds:
//
//	2027-01-02T03:04:05.000Z WARN guessing [firing]: 5 failed logins from 192.0.2.7 | ip=192.0.2.7 tries=5
func AppendLine(buf []byte, m *match.Match) []byte {
	buf = append(m.Time.UTC().AppendFormat(buf, TimeLayout), ' ')
	buf = append(buf, Printable(Headline(m))...)
	if m.Message != "" {
		buf = append(append(buf, ": "...), Printable(m.Message)...)
	}
	if len(m.Columns) > 0 {
		buf = AppendColumns(append(buf, " | "...), m.Columns)
	}
	return buf
}

// Headline returns m's severity, name and state, as in "WARN guessing [firing]".
func Headline(m *match.Match) string {
	headline := m.Name
	if headline == "" {
		headline = "log"
	}
	if m.Severity != "" {
		headline = strings.ToUpper(m.Severity) + " " + headline
	}
	switch {
	case m.Removed:
		return headline + " [removed]"
	case m.Reason != "":
		return headline + " [" + m.State + ": " + m.Reason + "]"
	case m.State != "":
		return headline + " [" + m.State + "]"
	}
	return headline
}

// AppendColumns adds name=value pairs. Text is quoted wherever it could be taken for something else.
func AppendColumns(buf []byte, columns []match.Column) []byte {
	for i, column := range columns {
		if i > 0 {
			buf = append(buf, ' ')
		}
		buf = append(appendWord(buf, column.Name), '=')
		if column.Value.Kind() == epl.KindString {
			buf = appendWord(buf, column.Value.Str())
		} else {
			buf = AppendValueJSON(buf, column.Value)
		}
	}
	return buf
}

func appendWord(buf []byte, s string) []byte {
	if s == "" || s == "null" || strings.ContainsFunc(s, func(r rune) bool {
		return r == ' ' || r == '"' || r == '=' || r == unicode.ReplacementChar || steersTerminal(r)
	}) {
		return AppendQuoted(buf, s)
	}
	return append(buf, s...)
}

// Text returns a string as it is, and any other value as JSON writes it, but with no quotes around NaN.
func Text(v epl.Value) string {
	switch {
	case v.Kind() == epl.KindString:
		return v.Str()
	case v.Kind() == epl.KindFloat && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return v.String()
	}
	return string(AppendValueJSON(nil, v))
}

// Printable returns s with each character that would steer a terminal written as an escape, such as \n.
func Printable(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if !strings.ContainsFunc(s, steersTerminal) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steersTerminal(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// steersTerminal is true of control characters, line separators and those that reverse the text.
func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// Truncate shortens s to at most limit bytes, between characters, and marks the cut.
func Truncate(s string, limit int) string {
	const mark = "…"
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(mark)], "") + mark
}
