package matchtext

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
)

func sample(text string) *match.Match {
	return &match.Match{
		Name: "guessing", UID: "u1", Time: time.UnixMilli(1700000000120), Severity: "warn", State: "firing", Message: text,
		Columns: []match.Column{
			{Name: "user", Value: epl.String(text)}, {Name: "tries", Value: epl.Int(5)}, {Name: "rate", Value: epl.Float(1e7)},
			{Name: "odd", Value: epl.List(epl.Float(math.NaN()), epl.Value{}, epl.Map(epl.Int(1), epl.Bool(true)))},
		},
	}
}

func TestJSON(t *testing.T) {
	assert.Equal(t, `{"rule":"guessing","time":"2023-11-14T22:13:20.120Z","uid":"u1","severity":"warn","state":"firing","message":"é\"\n\u001b",`+
		`"row":{"user":"é\"\n\u001b","tries":5,"rate":10000000,"odd":["NaN",null,{"1":true}]}}`, string(AppendJSON(nil, sample("é\"\n\x1b"))))
}

func TestJSONHasTheTrace(t *testing.T) {
	m := &match.Match{Name: "slow", Time: time.UnixMilli(0), Trace: match.Trace{ID: [16]byte{0xab, 15: 1}, Span: [8]byte{7: 2}}}
	assert.JSONEq(t, `{"rule":"slow","time":"1970-01-01T00:00:00.000Z","trace_id":"ab000000000000000000000000000001","span_id":"0000000000000002","row":{}}`,
		string(AppendJSON(nil, m)))
}

func TestLine(t *testing.T) {
	const start, end = "2023-11-14T22:13:20.120Z WARN guessing [firing]", ` tries=5 rate=10000000 odd=["NaN",null,{"1":true}]`
	for text, want := range map[string]string{
		"root":            ": root | user=root",
		"":                ` | user=""`,
		"x tries=0":       `: x tries=0 | user="x tries=0"`,
		"a\r\nb\x1b[2J":   `: a\r\nb\x1b[2J | user="a\u000d\nb\u001b[2J"`,
		"\u202egnp\u009b": `: \u202egnp\u009b | user="\u202egnp\u009b"`,
	} {
		assert.Equal(t, start+want+end, string(AppendLine(nil, sample(text))))
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"plain", "\"\\\n\x00\x7f", "\xff\xfe", "\u2028\u2066😀", strings.Repeat("é", 20)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := sample(text)
		for _, out := range []string{string(AppendLine(nil, m)), string(AppendJSON(nil, m))} {
			require.True(t, utf8.ValidString(out))
			require.False(t, strings.ContainsFunc(out, steersTerminal))
		}
		var back struct{ Message string }
		require.NoError(t, json.Unmarshal(AppendJSON(nil, m), &back))
		require.Equal(t, string([]rune(text)), back.Message)

		short := Truncate(back.Message, 10)
		require.True(t, len(short) <= 10 && utf8.ValidString(short))
	})
}
