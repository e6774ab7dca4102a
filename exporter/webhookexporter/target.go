package webhookexporter

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const (
	formatJSON         = "json"
	formatSlack        = "slack"
	formatAlertmanager = "alertmanager"
	formatCloudEvents  = "cloudevents"
	formatTemplate     = "template"

	jsonType = "application/json"
)

// format makes one request of the first n deliveries, at least one. Its error is the first one's fault.
type format func(batch []match.Delivery) (r request, n int, err error)

// target posts in a format.
type target struct {
	*client
	format   format
	maxBatch int
}

func newTarget(config *Config, settings exporter.Settings) (action.Target, error) {
	var err error
	t := &target{client: newClient(config, settings), maxBatch: 1}
	switch config.Format {
	case formatJSON:
		t.format = asJSON
	case formatCloudEvents:
		t.format = config.CloudEvents.format
	case formatTemplate:
		t.format, err = newTemplate(config.Template, config.ContentType)
	case formatSlack:
		t.format, t.maxBatch = asSlack, slackMaxMatches
		if config.RateLimit == 0 {
			t.limiter.SetLimit(slackRate)
		}
	case formatAlertmanager:
		return newAlertmanager(t), nil
	default:
		err = fmt.Errorf("format must be json, slack, alertmanager, cloudevents or template, not %q", config.Format)
	}
	return t, err
}

func (*target) Parameters(map[string]epl.Value, []string) ([]registry.Parameter, error) {
	return nil, nil
}

func (t *target) Open(ctx context.Context, host component.Host, _ storage.Client) error {
	return t.open(ctx, host)
}

func (t *target) Close() error {
	t.http.CloseIdleConnections()
	return nil
}

func (t *target) MaxBatch() int { return t.maxBatch }

func (t *target) Send(ctx context.Context, batch []match.Delivery) (int, error) {
	r, n, err := t.format(batch)
	if err != nil {
		return 1, outbox.Refuse(err)
	}
	return n, t.post(ctx, r)
}

func (t *target) Describe(d match.Delivery) (string, error) {
	r, _, err := t.format([]match.Delivery{d})
	return "post " + string(r.body), err
}

func asJSON(batch []match.Delivery) (request, int, error) {
	return request{key: batch[0].Key(), contentType: jsonType, body: matchtext.AppendJSON(nil, batch[0].Match)}, 1, nil
}

// keyOf returns the idempotency key of a request that carries all these deliveries.
func keyOf(group []match.Delivery) string {
	if len(group) == 1 {
		return group[0].Key()
	}
	var keys []byte
	for _, d := range group {
		keys = append(append(keys, d.Key()...), ' ')
	}
	return digest(keys)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}
