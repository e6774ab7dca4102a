package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/otelcol-reflex/reflex/internal/kafka"
)

// Document is a value that all members share: what the consoles store about rules.
//
// Each version in its log names the one that it was made from, and counts only if that is still the current one.
// The log is trimmed to a version that counted, so its first always does.
type Document struct {
	member   *Member
	updating sync.Mutex

	// These are under the member's mu.
	read    bool
	value   []byte
	version int64 // the offset of the current one, plus one
	next    int64 // the offset of the next record to be read
	won     int64 // the version of this member's latest that counted
}

// Load returns the value, which is nil at first and must not be changed. It fails until Kafka has first answered.
func (d *Document) Load(context.Context) ([]byte, error) {
	d.member.mu.Lock()
	defer d.member.mu.Unlock()
	if !d.read {
		return nil, d.member.notStarted()
	}
	return d.value, nil
}

// Update replaces the value. It calls change again if another member's update came between.
func (d *Document) Update(ctx context.Context, change func(old []byte) ([]byte, error)) error {
	d.updating.Lock()
	defer d.updating.Unlock()
	m := d.member
	log := m.log(rulesTopic, documentLog)
	for range 10 {
		var old []byte
		var base, won int64
		if err := m.awaitStart(ctx, func() bool { old, base = d.value, d.version; return d.read }); err != nil {
			return err
		}
		value, err := change(old)
		if err != nil {
			return err
		}
		w := newRecord(documentRecord)
		w.Int(base)
		w.Text(m.id)
		w.Bytes(pack(value))
		record := log.Record(w)
		if err := m.append(ctx, record); err != nil {
			return err
		}
		if err := m.awaitStart(ctx, func() bool { won = d.won; return d.next > record.Offset }); err != nil {
			return err
		}
		if won == record.Offset+1 {
			_ = log.Trim(ctx, record.Offset) // the next update trims too
			return nil
		}
	}
	return errors.New("other members keep changing the rules; try again")
}

func (d *Document) watch(ctx context.Context) error {
	log, first := d.member.log(rulesTopic, documentLog), true
	take := func(record *kafka.Record) error {
		r, err := openRecord(record.Value, documentRecord)
		if err != nil {
			return err
		}
		base, writer := r.Int(), r.Text()
		value, err := unpack(r.Bytes())
		if err != nil {
			return fmt.Errorf("at offset %d: %w", record.Offset, err)
		}
		d.member.update(func() {
			if record.Offset >= d.next && (first && record.Offset > d.next || base == d.version) {
				if d.value, d.version = value, record.Offset+1; writer == d.member.id {
					d.won = d.version
				}
			}
			d.next, first = max(d.next, record.Offset+1), false
		})
		return nil
	}
	next, err := log.Read(ctx, take)
	if err != nil {
		return err
	}
	d.member.update(func() { d.read = true })
	return log.Follow(ctx, next, func(records []*kafka.Record, _ int64) (err error) {
		for _, record := range records {
			err = errors.Join(err, take(record))
		}
		return err
	})
}
