package devicereceiver

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-reflex/reflex/receiver/devicereceiver/internal/metadata"
)

// frontEndStatus is a row of the `front_ends` attribute.
type frontEndStatus struct {
	Name        string `json:"name"`
	Transport   string `json:"transport"`
	Address     string `json:"address"`
	Protocol    string `json:"protocol"`
	Connections int64  `json:"connections"`
	Refused     int64  `json:"refused"`
	Frames      int64  `json:"frames"`
	Errors      int64  `json:"errors"`
	Dropped     int64  `json:"dropped"`
	QueuedBytes int64  `json:"queued_bytes"`
}

func (r *deviceReceiver) listFrontEnds() (list []frontEndStatus) {
	for _, f := range r.frontEnds {
		list = append(list, frontEndStatus{
			Name: f.label(), Transport: f.kind, Address: f.bound, Protocol: f.protocol.Name, Connections: f.connections.Load(), Refused: f.refused.Load(),
			Frames: f.frames.Load(), Errors: f.failures.Load(), Dropped: f.dropped.Load(), QueuedBytes: f.pool.queued.Load(),
		})
	}
	return list
}

// observe offers the front ends' figures as the collector's own metrics.
func (r *deviceReceiver) observe() (stop func() error, err error) {
	meter := r.Telemetry.MeterProvider.Meter(metadata.ScopeName)
	var instruments []metric.Observable
	read := map[metric.Int64Observable]func(*frontEnd) *atomic.Int64{}
	add := func(instrument metric.Int64Observable, failure error, figure func(*frontEnd) *atomic.Int64) {
		instruments, read[instrument], err = append(instruments, instrument), figure, errors.Join(err, failure)
	}
	counter := func(name, doc string, figure func(*frontEnd) *atomic.Int64) {
		instrument, failure := meter.Int64ObservableCounter("otelcol_device_"+name, metric.WithDescription(doc))
		add(instrument, failure, figure)
	}
	gauge := func(name, doc string, figure func(*frontEnd) *atomic.Int64) {
		instrument, failure := meter.Int64ObservableGauge("otelcol_device_"+name, metric.WithDescription(doc))
		add(instrument, failure, figure)
	}
	counter("frames", "Frames that were decoded or refused.", func(f *frontEnd) *atomic.Int64 { return &f.frames })
	counter("errors", "device.error events.", func(f *frontEnd) *atomic.Int64 { return &f.failures })
	counter("dropped", "Frames that found their queue full.", func(f *frontEnd) *atomic.Int64 { return &f.dropped })
	counter("refused", "Connections past max_connections.", func(f *frontEnd) *atomic.Int64 { return &f.refused })
	gauge("connections", "Open connections.", func(f *frontEnd) *atomic.Int64 { return &f.connections })
	gauge("queued_bytes", "What waits in the protocol's queue.", func(f *frontEnd) *atomic.Int64 { return &f.pool.queued })
	if err != nil {
		return nil, err
	}
	registration, err := meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		for _, f := range r.frontEnds {
			labels := metric.WithAttributes(attribute.String("receiver", r.ID.String()), attribute.String("front_end", f.label()))
			for instrument, figure := range read {
				observer.ObserveInt64(instrument, figure(f).Load(), labels)
			}
		}
		return nil
	}, instruments...)
	if err != nil {
		return nil, err
	}
	return registration.Unregister, nil
}
