package console

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

func TestASheetHasNoFormulas(t *testing.T) {
	rows := []registry.Row{{Rule: "r", Time: time.Unix(0, 0), UID: "u", Message: "=1+1", Row: []byte(`{"@x": -1.5, "s": " -2", "q": "a;=b,\"c", "l": ["=x"], "n": null}`)}}
	s := newSheet(rows, true)
	assert.Equal(t, "\uFEFFreflex_time,reflex_rule,reflex_severity,reflex_state,reflex_message,reflex_removed,reflex_uid,'@x,s,q,l,n,reflex_other\n"+
		`1970-01-01T00:00:00.000Z,r,,,'=1+1,,u,-1.5,' -2,"a;'=b,""c","[""=x""]",,`+"\n", string(s.write(rows)))
	rows[0].Message, rows[0].Row = "\t+x", []byte(`{"late": "=1", "s": "ok"}`)
	assert.Equal(t, "1970-01-01T00:00:00.000Z,r,,,'\t+x,,u,,ok,,,,"+`"{""late"":""=1""}"`+"\n", string(s.write(rows)))
}
