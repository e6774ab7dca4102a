package broker

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

const meterName = "github.com/otelcol-reflex/reflex/internal/broker"

// The kinds of a receiver's reflex.warning events.
const (
	brokerDown        outbox.Trouble = "broker_down"
	pipelineRefusing  outbox.Trouble = "pipeline_refusing"
	messageSetAside   outbox.Trouble = "message_set_aside"
	deadLettersFailed outbox.Trouble = "cannot_set_aside"
)

// watch tells the collector's log, metrics and status, and the rules, how a receiver fares. One goroutine calls it.
type watch struct {
	settings receiver.Settings
	host     component.Host
	report   func(outbox.Trouble, string)
	troubled bool

	records *receiverhelper.ObsReport
	up      metric.Int64Gauge
	aside   metric.Int64Counter
	labels  metric.MeasurementOption
}

func newWatch(settings receiver.Settings) (*watch, error) {
	w := &watch{
		settings: settings, report: action.Reporter(settings.ID, settings.Logger),
		labels: metric.WithAttributes(attribute.String("receiver", settings.ID.String())),
	}
	meter := settings.MeterProvider.Meter(meterName)
	var errs [3]error
	w.records, errs[0] = receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{
		ReceiverID: settings.ID, Transport: settings.ID.Type().String(), ReceiverCreateSettings: settings,
	})
	w.up, errs[1] = meter.Int64Gauge("otelcol_broker_connected", metric.WithDescription("1 while the receiver is subscribed, else 0."))
	w.aside, errs[2] = meter.Int64Counter("otelcol_broker_set_aside", metric.WithUnit("{message}"), metric.WithDescription("Messages written to the dead letters."))
	return w, errors.Join(errs[:]...)
}

func (w *watch) start(host component.Host) {
	w.host = host
	w.up.Record(context.Background(), 0, w.labels)
	w.aside.Add(context.Background(), 0, w.labels)
}

func (w *watch) subscribed() {
	w.settings.Logger.Info("Subscribed")
	w.up.Record(context.Background(), 1, w.labels)
	w.untroubled()
}

func (w *watch) unsubscribed() { w.up.Record(context.Background(), 0, w.labels) }

// trouble reports what keeps messages from flowing.
func (w *watch) trouble(kind outbox.Trouble, err error) {
	w.troubled = true
	componentstatus.ReportStatus(w.host, componentstatus.NewRecoverableErrorEvent(err))
	w.report(kind, err.Error())
}

func (w *watch) untroubled() {
	if w.troubled {
		w.troubled = false
		componentstatus.ReportStatus(w.host, componentstatus.NewEvent(componentstatus.StatusOK))
	}
}

func (w *watch) setAside(messages []*Incoming, path string) {
	w.aside.Add(context.Background(), int64(len(messages)), w.labels)
	for _, m := range messages {
		w.report(messageSetAside, fmt.Sprintf("a message from %.200q is set aside in %s: %.500v", m.Destination, path, m.Fault))
	}
}
