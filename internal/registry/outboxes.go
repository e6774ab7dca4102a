package registry

import (
	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/outbox"
)

var outboxes table[*outbox.Outbox]

// PublishOutbox offers the status and the dead letters of the exporter id, once it has started.
func PublishOutbox(id component.ID, box *outbox.Outbox) Withdraw { return outboxes.publish(id, box) }

// Outboxes returns the outboxes of the running exporters.
func Outboxes() map[component.ID]*outbox.Outbox { return outboxes.snapshot() }
