package webhookexporter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/shelf"
)

const (
	alertsPath      = "/api/v2/alerts"
	labelsParameter = "labels"
	// alertsPerRequest and missedResends are Prometheus's.
	alertsPerRequest = 256
	missedResends    = 4
	// resolvedResendFor is how long Alertmanager's docs ask a client to repeat a resolution.
	resolvedResendFor = 5 * time.Minute
	// orphanGrace is how long an alert is remembered, but not repeated, while no running rule could
	// resolve it. The processor may still be starting, or the resolution may be on its way.
	orphanGrace = time.Hour
	// activeShelf's name holds the version of its values' format.
	activeShelf = "alerts.v1"
)

// alertmanager is the one format with a memory. A rule says "firing" once, but Alertmanager forgets
// an alert that is not repeated. And it knows a resolution only by the labels that the alert fired with.
type alertmanager struct {
	*target
	active *shelf.Shelf // of activeAlert as JSON, by identityOf; nil in a dry run

	resentAt time.Time
	orphans  map[string]time.Time // since when each of these alerts has had no rule
}

// activeAlert is an alert that fires, or was resolved lately.
type activeAlert struct {
	Alert      alert     `json:"alert"`
	Origin     string    `json:"origin"`
	Rule       string    `json:"rule"`
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
}

func newAlertmanager(t *target) *alertmanager {
	a := &alertmanager{target: t}
	t.format, t.maxBatch = a.asAlerts, alertsPerRequest
	return a
}

func (*alertmanager) Parameters(arguments map[string]epl.Value, columns []string) ([]registry.Parameter, error) {
	_, err := action.ColumnList(arguments, labelsParameter, columns)
	return []registry.Parameter{{
		Name: labelsParameter, Type: &epl.Type{Kind: epl.TypeString}, Fixed: true,
		Doc: "Columns, between commas, that become labels. The others become annotations.",
	}}, err
}

func (a *alertmanager) Open(ctx context.Context, host component.Host, state storage.Client) (err error) {
	a.active, err = shelf.Open(ctx, state, activeShelf, func(damage journal.Damage) {
		a.settings.Logger.Error("Some firing alerts are forgotten, and will lapse in Alertmanager", zap.Error(damage))
	})
	if err != nil {
		return err
	}
	return a.target.Open(ctx, host, state)
}

// Send remembers the alerts before the outbox may forget them.
func (a *alertmanager) Send(ctx context.Context, batch []match.Delivery) (int, error) {
	n, err := a.target.Send(ctx, batch)
	if err != nil {
		return n, err
	}
	return n, a.remember(ctx, batch[:n])
}

// Mourn implements outbox.Mourner. The alert fires, or has ended, all the same, and Maintain will say so.
func (a *alertmanager) Mourn(ctx context.Context, dead []match.Delivery) error {
	return a.remember(ctx, dead)
}

func (a *alertmanager) asAlerts(batch []match.Delivery) (request, int, error) {
	// An alert appears once in a request, so each delivery finds the memory as those before it left it.
	seen := map[string]bool{}
	var alerts []alert
	for _, d := range batch {
		if d.State != "" && seen[identityOf(d)] {
			break
		}
		seen[identityOf(d)] = true
		alerts = append(alerts, a.alertOf(d))
	}
	body, err := json.Marshal(alerts)
	return request{key: keyOf(batch[:len(alerts)]), contentType: jsonType, body: body}, len(alerts), err
}

func identityOf(d match.Delivery) string {
	return fmt.Sprintf("%q %q %d %q", d.Origin, d.Name, d.Action.Index, d.Group)
}

func (a *alertmanager) alertOf(d match.Delivery) alert {
	now, made := time.Now().UTC(), newAlert(d, a.config.Alertmanager.Labels)
	if made.StartsAt.After(now) {
		made.StartsAt = now
	}
	switch d.State {
	case epl.Firing:
		made.EndsAt = a.lapse()
	case epl.Resolved:
		made.EndsAt = made.StartsAt
		if fired, ok := a.recall(d); ok {
			made.Labels, made.StartsAt = fired.Alert.Labels, fired.Alert.StartsAt
		}
		// Alertmanager refuses an end before the start, and ignores one that equals it.
		if !made.EndsAt.After(made.StartsAt) {
			made.EndsAt = made.StartsAt.Add(time.Millisecond)
		}
	default:
		made.EndsAt = now.Add(a.config.Alertmanager.ExpireAfter)
	}
	return made
}

// lapse returns when a firing alert that is sent now ends, unless it is sent again.
func (a *alertmanager) lapse() time.Time {
	return time.Now().UTC().Add(missedResends * a.config.Alertmanager.ResendInterval)
}

func (a *alertmanager) recall(d match.Delivery) (known activeAlert, ok bool) {
	return known, a.active != nil && json.Unmarshal(a.active.Get(identityOf(d)), &known) == nil
}

func (a *alertmanager) remember(ctx context.Context, deliveries []match.Delivery) error {
	for _, d := range deliveries {
		if d.State == "" || outbox.IsResent(d) { // a dead letter is old news
			continue
		}
		known := activeAlert{Alert: a.alertOf(d), Origin: d.Origin, Rule: d.Name}
		if d.State == epl.Resolved {
			known.ResolvedAt = time.Now()
		}
		stored, err := json.Marshal(known)
		if err != nil {
			return err
		}
		a.active.Set(identityOf(d), stored)
	}
	return a.active.Commit(ctx)
}

// MaintenanceInterval implements outbox.Maintainer. It is short, so that alerts are sent soon after a restart.
func (a *alertmanager) MaintenanceInterval() time.Duration {
	return min(a.config.Alertmanager.ResendInterval, 5*time.Second)
}

// Maintain sends again every alert that fires, or was resolved lately.
func (a *alertmanager) Maintain(ctx context.Context) error {
	now := time.Now()
	if now.Sub(a.resentAt) < a.config.Alertmanager.ResendInterval-a.MaintenanceInterval()/2 {
		return nil
	}
	var alerts []alert
	orphans := map[string]time.Time{}
	for identity, stored := range a.active.All() {
		var known activeAlert
		switch err := json.Unmarshal(stored, &known); {
		case err != nil, !known.ResolvedAt.IsZero() && now.Sub(known.ResolvedAt) > resolvedResendFor:
			a.active.Delete(identity)
		case !known.ResolvedAt.IsZero():
			alerts = append(alerts, known.Alert)
		case registry.StillAddresses(known.Origin, known.Rule, a.settings.ID.String()):
			known.Alert.EndsAt = a.lapse()
			alerts = append(alerts, known.Alert)
		case a.orphans[identity].IsZero():
			orphans[identity] = now
		case now.Sub(a.orphans[identity]) < orphanGrace:
			orphans[identity] = a.orphans[identity]
		default:
			a.active.Delete(identity)
		}
	}
	a.orphans = orphans
	err := a.active.Commit(ctx)
	for chunk := range slices.Chunk(alerts, alertsPerRequest) {
		body, sendErr := json.Marshal(chunk)
		if sendErr == nil {
			sendErr = a.post(ctx, request{key: digest(fmt.Append(body, now)), contentType: jsonType, body: body})
		}
		if sendErr != nil {
			err = errors.Join(err, fmt.Errorf("repeating the active alerts: %w", sendErr))
			if !outbox.IsRefusal(sendErr) { // Alertmanager keeps the valid alerts of a request that it refuses
				return err
			}
		}
	}
	a.resentAt = now
	return err
}
