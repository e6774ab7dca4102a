package logexporter

import (
	"context"
	"fmt"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const (
	maxBatch = 4096
	megabyte = 1 << 20
)

// output takes whole lines, and has made them durable when write returns.
type output interface {
	write(lines []byte) error
	Close() error
}

type target struct {
	config *Config
	output output
	lines  []byte
}

func (*target) Parameters(map[string]epl.Value, []string) ([]registry.Parameter, error) {
	return nil, nil
}

func (t *target) Open(context.Context, component.Host, storage.Client) (err error) {
	if t.config.Path == "" {
		t.output = stream{os.Stdout}
		return nil
	}
	t.output, err = openFile(t.config.Path, t.config.Rotation)
	return err
}

func (t *target) Close() error { return t.output.Close() }

func (*target) MaxBatch() int { return maxBatch }

// Send writes as many lines as one file can hold, since a write is never split between files.
func (t *target) Send(_ context.Context, batch []match.Delivery) (int, error) {
	t.lines = t.lines[:0]
	for i, d := range batch {
		before := len(t.lines)
		t.lines = append(t.appendLine(t.lines, d), '\n')
		if t.config.Path == "" || len(t.lines) <= t.config.Rotation.MaxMegabytes*megabyte {
			continue
		}
		if i == 0 {
			return 1, outbox.Refuse(fmt.Errorf("its line of %d bytes is over rotation::max_megabytes", len(t.lines)))
		}
		return i, t.output.write(t.lines[:before])
	}
	return len(batch), t.output.write(t.lines)
}

func (t *target) Describe(d match.Delivery) (string, error) {
	return string(t.appendLine([]byte("write "), d)), nil
}

func (t *target) appendLine(buf []byte, d match.Delivery) []byte {
	if t.config.Format == formatJSON {
		return matchtext.AppendJSON(buf, d.Match)
	}
	return matchtext.AppendLine(buf, d.Match)
}
