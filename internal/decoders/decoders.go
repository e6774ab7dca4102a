// Package decoders registers the bundled decoders. A receiver imports it for that alone.
package decoders

import (
	_ "github.com/otelcol-reflex/reflex/internal/decoders/document" // json, csv, xml, avro
	_ "github.com/otelcol-reflex/reflex/internal/decoders/layout"   // binary
	_ "github.com/otelcol-reflex/reflex/internal/decoders/modbus"   // modbus
	_ "github.com/otelcol-reflex/reflex/internal/decoders/nmea"     // nmea
)
