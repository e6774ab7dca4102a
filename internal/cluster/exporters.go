package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/pause"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Any member adds to an action exporter's queue. One member leads the exporter: it moves the queue into
// the exporter's usual outbox, whose storage is in Kafka too. So order, dead letters and all else that
// the exporter remembers pass from leader to leader.
const (
	cursorKey    = "queue"
	trimInterval = 10 * time.Second
)

// partitionOf returns the partition whose owner leads an exporter.
func (m *Member) partitionOf(exporter component.ID) int {
	return int(xxh3.HashString(exporter.String()) % uint64(m.config.Partitions))
}

// Post implements registry.Cluster.
func (m *Member) Post(ctx context.Context, exporter component.ID, deliveries []match.Delivery) error {
	if err := m.awaitStart(ctx, func() bool { return m.hasTopics }); err != nil {
		return err
	}
	// One at a time, since an outbox takes a later match to mean that it has had the earlier ones.
	for _, group := range bySize(deliveries, match.Delivery.Size) {
		w := newRecord(deliveriesRecord)
		for _, d := range group {
			d.Encode(&w)
		}
		record := m.log(exporterTopic(exporter), queueLog).Record(w)
		if len(w) > kafka.MaxRecordBytes { // it is alone in its group
			record = m.log(eventsTopic, 0).Record(tooLarge(group[0].Match))
		}
		if err := m.append(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

func (m *Member) lead(ctx context.Context, id component.ID, exporter registry.SharedExporter) error {
	client, err := m.client.Another()
	if err != nil {
		return err
	}
	defer client.Close()
	store, err := kafka.OpenStore(ctx, kafka.Log{Client: client, Topic: m.topic(exporterTopic(id)), Partition: storeLog}, m.group)
	if err != nil {
		return err
	}
	queue := m.log(exporterTopic(id), queueLog)
	start, _, err := queue.Bounds(ctx)
	if err != nil {
		return err
	}
	var cursor int64
	if err := journal.LoadDocument(ctx, store, cursorKey, &cursor); err != nil {
		return err
	}
	box, resign, err := exporter.Lead(ctx, store)
	if err != nil {
		return err
	}
	defer resign()
	m.logger.Info("Leading an exporter", zap.Stringer("exporter", id))

	trimmed := time.Now()
	return queue.Follow(ctx, max(start, cursor), func(records []*kafka.Record, _ int64) error {
		deliveries, err := decodeDeliveries(records)
		if err != nil {
			return err
		}
		for box.Crowded() { // the rest is as safe in the queue, where it takes no memory
			if !pause.For(ctx, tickInterval) {
				return ctx.Err()
			}
		}
		if err := box.Put(ctx, deliveries); err != nil {
			return err
		}
		cursor = records[len(records)-1].Offset + 1
		write, err := journal.DocumentWrite(cursorKey, cursor)
		if err == nil {
			err = store.Batch(ctx, write)
		}
		if err == nil && time.Since(trimmed) > trimInterval && m.group.Leased() {
			trimmed = time.Now()
			_ = queue.Trim(ctx, cursor) // the next does as well
		}
		return err
	})
}

func decodeDeliveries(records []*kafka.Record) (deliveries []match.Delivery, err error) {
	for _, record := range records {
		var r *wire.Reader
		for r, err = openRecord(record.Value, deliveriesRecord); err == nil && len(r.Rest()) > 0; err = r.Err() {
			deliveries = append(deliveries, match.DecodeDelivery(r))
		}
		if err != nil {
			return nil, fmt.Errorf("the queue's record at offset %d: %w", record.Offset, err)
		}
	}
	return deliveries, nil
}
