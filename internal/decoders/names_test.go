package decoders

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/probe/decoder"
	"github.com/otelcol-reflex/reflex/probe/decoder/decodertest"
)

func TestRulesCanNameEveryBundledPropertyWithoutQuotes(t *testing.T) {
	var rules string
	for _, name := range []string{"nmea", "modbus"} {
		for _, event := range append(decodertest.Build(t, name).Events, decoder.ErrorEvent) {
			for _, property := range event.Properties {
				rules += fmt.Sprintf("select %s as a from %s(%[1]s is not null);\n", property.Name, event.Name)
			}
		}
	}
	_, err := rulefiles.Compile([]epl.Source{{Name: "all.epl", Text: rules}}, time.UTC)
	assert.NoError(t, err)
}
