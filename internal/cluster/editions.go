package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/pause"
)

// notice is how long after it is published an edition takes over: time for every member to compile it,
// and to bind its input for it.
const notice = 2 * time.Second

// editions is what is known of the log of rules. The last to be published wins.
type editions struct {
	read    bool // to the log's end
	latest  edition
	content []byte // of the latest, unpacked; nil if there is none
}

// Publish makes an edition the cluster's, and returns once the events that are sent next will meet it.
func (m *Member) Publish(ctx context.Context, proposed evaluator.Edition) error {
	content, current := proposed.Encode(), []byte(nil)
	if err := m.awaitStart(ctx, func() bool { current = m.editions.content; return m.editions.read }); err != nil {
		return err
	}
	if !bytes.Equal(content, current) {
		if old, err := evaluator.DecodeEdition(current); err == nil { // else there are none, or none that could go on
			if err := old.Rules.CheckMoves(proposed.Rules); err != nil {
				return err
			}
		}
		w := newRecord(rulesRecord)
		w.Text(rand.Text())
		w.Bytes(pack(content))
		log := m.log(rulesTopic, editionsLog)
		record := log.Record(w)
		if err := m.append(ctx, record); err != nil {
			return fmt.Errorf("publishing the rules: %w", err)
		}
		if err := m.awaitStart(ctx, func() bool { return m.editions.content != nil && m.editions.latest.number >= record.Offset }); err != nil {
			return err
		}
		_ = log.Trim(ctx, record.Offset) // the next edition trims too
	}
	if current != nil {
		pause.For(ctx, min(notice, time.Until(m.latestEdition().from)))
	}
	return nil
}

func (m *Member) latestEdition() edition {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.editions.latest
}

func (m *Member) watchEditions(ctx context.Context) error {
	log := m.log(rulesTopic, editionsLog)
	var last *kafka.Record
	next, err := log.Read(ctx, func(record *kafka.Record) error { last = record; return nil })
	if err == nil && last != nil {
		err = m.takeEdition(last)
	}
	if err != nil {
		return err
	}
	m.update(func() { m.editions.read = true })
	return log.Follow(ctx, next, func(records []*kafka.Record, _ int64) error { return m.takeEdition(records[len(records)-1]) })
}

func (m *Member) takeEdition(record *kafka.Record) error {
	r, err := openRecord(record.Value, rulesRecord)
	if err != nil {
		return err
	}
	taken := edition{number: record.Offset, from: record.Timestamp.Add(notice), nonce: r.Text(), packed: r.Bytes()}
	if taken.nonce == m.latestEdition().nonce {
		return nil
	}
	content, err := unpack(taken.packed)
	if err != nil {
		return err
	}
	decoded, err := evaluator.DecodeEdition(content)
	if err != nil { // reading must go on, or no edition could replace it
		m.logger.Error("This member cannot use the cluster's latest rules", zap.Error(err))
		return nil
	}
	if n := decoded.Rules.Program.Partitions(); n != m.config.Partitions {
		return fmt.Errorf("the cluster was started with %d partitions, and cannot change to %d", n, m.config.Partitions)
	}
	m.processor.Announce(decoded.Rules)
	m.intake.mu.Lock()
	m.intake.dispatcher.Add(decoded, time.Now())
	m.intake.mu.Unlock()
	m.update(func() { m.editions.latest, m.editions.content = taken, content })
	return nil
}

// seed makes an edition the first entry of every partition's log, so that no parcel comes before any rules.
func (m *Member) seed(ctx context.Context) error {
	if err := m.await(ctx, func() bool { return m.editions.content != nil }); err != nil {
		return err
	}
	partitions, err := m.client.Unwritten(ctx, m.topic(eventsTopic))
	if err != nil {
		return err
	}
	var records []*kafka.Record
	entry := m.latestEdition().entry()
	for _, partition := range partitions {
		records = append(records, m.log(eventsTopic, partition).Record(entry))
	}
	return m.append(ctx, records...)
}
