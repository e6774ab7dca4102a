package probeplatform

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const reportInterval = time.Minute

// watchComponents makes a probe, under the component's own id, of each processor and action exporter.
func (p *platform) watchComponents(ctx context.Context) error {
	probes := map[component.ID]any{}
	for id, box := range registry.Outboxes() {
		probes[id] = newQueueProbe(id, box)
	}
	for id, read := range registry.Figures() {
		probes[id] = newRulesProbe(id, read)
	}
	for id, watcher := range probes {
		instance, err := probe.New(id, watcher, probe.Settings{}, p.settings.TelemetrySettings)
		if err != nil {
			return err
		}
		p.undo.Add(instance.Shutdown)
		if err := p.publishOwn(instance); err != nil {
			return err
		}
		if err := instance.Start(ctx, p.host); err != nil {
			return err
		}
	}
	return nil
}

type queueFigures struct {
	Exporter    string  `json:"exporter"`
	Waiting     int64   `json:"waiting"`
	Oldest      float64 `json:"oldest_seconds" doc:"How long the oldest has waited"`
	DeadLetters int64   `json:"dead_letters"`
	Sent        int64   `json:"sent"`
	Retries     int64   `json:"retries"`
	LastError   string  `json:"last_error"`
}

type queueProbe struct {
	probe.Env
	Interval probe.Var[time.Duration]   `attribute:"interval,writable" doc:"The time between reports"`
	Queue    probe.Getter[queueFigures] `attribute:"queue" doc:"The exporter's outbox"`
	Report   probe.Event[queueFigures]  `event:"reflex.queue" doc:"The exporter's outbox; sent only if a rule reads it"`
}

func newQueueProbe(id component.ID, box *outbox.Outbox) *queueProbe {
	q := &queueProbe{Queue: func(context.Context) (queueFigures, error) {
		s := box.Status()
		return queueFigures{id.String(), s.Waiting, s.OldestAge.Seconds(), s.DeadLetters, s.Sent, s.Retries, s.LastError}, nil
	}}
	q.Interval.Check = probe.AtLeast(time.Second)
	q.Interval.Set(reportInterval)
	return q
}

// Run implements probe.Runner.
func (q *queueProbe) Run(ctx context.Context) {
	q.Every(ctx, &q.Interval, func() {
		if figures, _ := q.Queue(ctx); registry.Wanted("reflex.queue") {
			q.Report.Emit(figures)
		}
	})
}

type ruleFigures struct {
	Processor  string `json:"processor"`
	Rule       string `json:"rule"`
	Events     uint64 `json:"event_count" doc:"That passed its filters, since the start"`
	Late       uint64 `json:"late_count"`
	Matches    uint64 `json:"match_count"`
	Shed       uint64 `json:"shed_count" doc:"Items of state forgotten at the limit"`
	StateBytes int64  `json:"state_bytes"`
}

type rulesProbe struct {
	probe.Env
	Interval probe.Var[time.Duration]    `attribute:"interval,writable" doc:"The time between reports"`
	Rules    probe.Getter[[]ruleFigures] `attribute:"rules" doc:"The running rules and their counters"`
	Report   probe.Event[ruleFigures]    `event:"reflex.rule" doc:"One rule's counters; sent only if a rule reads them"`
}

func newRulesProbe(id component.ID, read func() []registry.RuleFigures) *rulesProbe {
	r := &rulesProbe{Rules: func(context.Context) ([]ruleFigures, error) {
		rows := []ruleFigures{}
		for _, f := range read() {
			rows = append(rows, ruleFigures{id.String(), f.Rule, f.Events, f.Late, f.Matches, f.Shed, f.StateBytes})
		}
		return rows, nil
	}}
	r.Interval.Check = probe.AtLeast(time.Second)
	r.Interval.Set(reportInterval)
	return r
}

// Run implements probe.Runner.
func (r *rulesProbe) Run(ctx context.Context) {
	r.Every(ctx, &r.Interval, func() {
		if registry.Wanted("reflex.rule") {
			rows, _ := r.Rules(ctx)
			for _, row := range rows {
				r.Report.Emit(row)
			}
		}
	})
}
