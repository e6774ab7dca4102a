package cepprocessor

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/match"
)

const (
	// One call stays under the 4 MiB that a gRPC server takes by default.
	matchesPerCall, bytesPerCall = 4096, 2 << 20
	firstRetry, slowestRetry     = 100 * time.Millisecond, 5 * time.Second
)

// deliverAll offers the matches to every pipeline, in order, until the service stops and none is left.
func (s *service) deliverAll(ctx context.Context, pipelines []consumer.Logs) {
	for last := false; !last; {
		select {
		case <-s.matchesWaiting:
		case <-s.stopping:
			last = true
		}
		for {
			s.mu.Lock()
			matches := s.state.Pending(matchesPerCall, bytesPerCall)
			s.mu.Unlock()
			if len(matches) == 0 {
				break
			}
			if !s.deliver(ctx, matches, pipelines) {
				return
			}
		}
		_ = s.commit(ctx) // so that a crash repeats as few as it can
	}
}

// deliver returns false if the service stopped before every pipeline had taken the matches.
func (s *service) deliver(ctx context.Context, matches []*match.Match, pipelines []consumer.Logs) bool {
	// No match leaves before its cause is durable.
	if !s.persist(ctx, func() error { return s.commit(ctx) }) {
		return false
	}
	untaken, offered := s.offerToAll(ctx, matches, pipelines)
	if !offered {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Taken(matches[len(matches)-1].Sequence, untaken)
	s.flow.signal()
	return true
}

// offerToAll returns the matches with actions that no exporter took.
func (s *service) offerToAll(ctx context.Context, matches []*match.Match, pipelines []consumer.Logs) (untaken []*match.Match, offered bool) {
	envelope := match.NewEnvelope(matches)
	for _, pipeline := range pipelines {
		if !s.persist(ctx, func() error { return s.offer(envelope.Attach(ctx), matches, pipeline) }) {
			return nil, false
		}
	}
	s.book.delivered(ctx, matches)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flow.deliveryErr = nil
	return envelope.Untaken(), true
}

func (s *service) offer(ctx context.Context, matches []*match.Match, pipeline consumer.Logs) error {
	err := pipeline.ConsumeLogs(ctx, match.Logs(matches))
	if err == nil {
		return nil
	}
	if whollyPermanent(err) {
		s.logger.Error("An exporter refused matches for good", zap.Int("matches", len(matches)), zap.Error(err))
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flow.deliveryErr == nil {
		s.logger.Warn("The pipeline did not take matches, which are kept and offered again", zap.Error(err))
	}
	s.flow.deliveryErr = err
	s.flow.signal()
	return err
}

// whollyPermanent looks into the errors that the fan-out merges: one exporter's final refusal
// must not cost another its retry.
func whollyPermanent(err error) bool {
	var merged interface{ Unwrap() []error }
	if errors.As(err, &merged) && consumererror.IsPermanent(err) {
		permanent := 0
		for _, part := range merged.Unwrap() {
			if whollyPermanent(part) {
				permanent++
			}
		}
		return permanent == 0 || permanent == len(merged.Unwrap()) // with none, the mark is on the whole
	}
	return consumererror.IsPermanent(err)
}

// persist tries until attempt succeeds, or has failed after the service began to stop.
func (s *service) persist(ctx context.Context, attempt func() error) bool {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = firstRetry, slowestRetry
	for ctx.Err() == nil {
		if attempt() == nil {
			return true
		}
		select {
		case <-time.After(delays.NextBackOff()):
		case <-ctx.Done():
		case <-s.stopping:
			return false
		}
	}
	return false
}
