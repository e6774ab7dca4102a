package registry

import (
	"context"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/probe"
)

// Auditor records a request for a changing operation, and how it ended.
type Auditor func(context.Context, probe.Request, probe.Result)

var auditors table[Auditor]

// PublishAuditor has the component id told of the changing operations that this collector asks of any node.
func PublishAuditor(id component.ID, auditor Auditor) Withdraw { return auditors.publish(id, auditor) }

// Audit returns once every auditor has recorded the operation.
func Audit(ctx context.Context, request probe.Request, result probe.Result) {
	for _, auditor := range auditors.snapshot() {
		auditor(ctx, request, result)
	}
}
