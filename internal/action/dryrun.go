package action

import (
	"context"
	"fmt"
	"io"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

// dryRun says what a target would do. It bypasses the collector's logger, which samples.
type dryRun struct {
	Target
	id  component.ID
	out io.Writer
}

func (dryRun) Open(context.Context, component.Host, storage.Client) error { return nil }

func (dryRun) Close() error { return nil }

func (dryRun) MaxBatch() int { return 1 }

func (r dryRun) Send(_ context.Context, batch []match.Delivery) (int, error) {
	description, err := r.Describe(batch[0])
	if err != nil {
		return 1, outbox.Refuse(err)
	}
	_, err = fmt.Fprintf(r.out, "dry run: %s would %s\n", r.id, matchtext.Printable(description))
	return 1, err
}
