package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// longestAppend ends before a server's usual write timeout would cut the reply off.
const longestAppend = 15 * time.Second

// intake turns this member's input into parcels.
type intake struct {
	mu         sync.Mutex
	dispatcher evaluator.Dispatcher
}

// Receipt is for a batch that Kafka has.
type Receipt struct {
	call   uint64
	coarse []evaluator.Parcel
}

// Submit returns once Kafka has what the rules need of a batch. Unless it fails, Answer must follow.
func (m *Member) Submit(ctx context.Context, survey *evaluator.Survey) (Receipt, error) {
	return m.send(ctx, survey, evaluator.Input)
}

// SubmitOwn is Submit for the events of Reflex's other components, which also go on with the matches. It needs no Answer.
func (m *Member) SubmitOwn(ctx context.Context, survey *evaluator.Survey) error {
	_, err := m.send(ctx, survey, evaluator.Own)
	return err
}

func (m *Member) send(ctx context.Context, survey *evaluator.Survey, kind evaluator.BatchKind) (Receipt, error) {
	if err := m.awaitStart(ctx, func() bool { return m.seeded }); err != nil {
		return Receipt{}, err
	}
	receipt, in := Receipt{call: rand.Uint64()}, &m.intake
	var records []*kafka.Record
	in.mu.Lock()
	in.dispatcher.Split(time.Now(), survey, kind, parcelPrefix(receipt.call), func(parcel evaluator.Parcel) {
		records = append(records, m.log(eventsTopic, parcel.Partition).Record(parcel.Data))
		m.sent.Add(int64(len(parcel.Data)))
		if parcel.Data = nil; parcel.Coarse {
			receipt.coarse = append(receipt.coarse, parcel)
		}
	})
	in.mu.Unlock()

	err := m.append(ctx, records...)
	if err != nil {
		_ = m.Answer(ctx, receipt, false) // only a success can fail
	}
	return receipt, err
}

// Answer notes what the sender of a batch is to be told. After a failure, the same batch is a retry.
// If a success cannot be noted, the sender must be told of that failure, or its next such batch would be skipped.
func (m *Member) Answer(ctx context.Context, receipt Receipt, success bool) error {
	var answers []*kafka.Record
	for _, parcel := range receipt.coarse {
		answers = append(answers, m.log(eventsTopic, parcel.Partition).Record(answerTo(parcel.Hash, receipt.call, success)))
	}
	ctx = context.WithoutCancel(ctx)
	if success {
		return m.append(ctx, answers...)
	}
	ctx, cancel := context.WithTimeout(ctx, abandonedAfter) // by when the partitions assume as much
	defer cancel()
	_ = m.append(ctx, answers...)
	return nil
}

func (m *Member) append(ctx context.Context, records ...*kafka.Record) error {
	if len(records) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestAppend)
	defer cancel()
	switch err := m.client.Append(ctx, records...); {
	case errors.Is(err, kafka.ErrTooLarge):
		return consumererror.NewPermanent(fmt.Errorf("a record cannot be shared with the cluster: %w", err))
	case err != nil:
		return fmt.Errorf("the cluster's Kafka is not taking records: %w", err)
	}
	return nil
}

// Report adds one of Reflex's own events to the matches.
func (m *Member) Report(ctx context.Context, eventType, rule, kind, message string) error {
	if err := m.awaitStart(ctx, func() bool { return m.seeded }); err != nil {
		return err
	}
	return m.append(ctx, m.log(eventsTopic, 0).Record(report(eventType, rule, kind, message)))
}

func report(eventType, rule, kind, message string) []byte {
	entry := newRecord(reportEntry)
	for _, text := range []string{eventType, rule, kind, message} {
		entry.Text(text)
	}
	return entry
}

// tooLarge reports a match whose actions cannot be kept. The others must not wait for it.
func tooLarge(m *match.Match) []byte {
	return report(match.FailureEvent, m.Name, "too_large", fmt.Sprintf("an action of the match %s did not run: %v", m.UID, kafka.ErrTooLarge))
}

// WithRules lends read the latest rules, whose binder knows what it has found in this member's input.
func (m *Member) WithRules(read func(*evaluator.Rules)) {
	m.intake.mu.Lock()
	defer m.intake.mu.Unlock()
	if rules := m.intake.dispatcher.Rules(); rules != nil {
		read(rules)
	}
}
