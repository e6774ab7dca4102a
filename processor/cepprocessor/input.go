package cepprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/retries"
)

const (
	// longestWait for room ends before a server's usual write timeout of 30 s would cut the reply off.
	longestWait = 20 * time.Second
	// stallTime is how long calls may be in progress, with none ending, before senders count as held up.
	stallTime = time.Second
)

var (
	errNotRunning = errors.New("the cep processor is not running")
	errCongested  = errors.New("the pipeline is not taking matches as fast as the rules give them")

	surveys = sync.Pool{New: func() any { return new(evaluator.Survey) }}
)

// flow knows whether senders are getting through. While they are not, the clock gets no ticks,
// and so takes that time for a gap, not for their silence.
type flow struct {
	calls       int
	progressed  time.Time // when a call last ended, or the first of those in progress began
	refused     time.Time // when the latest reply was made, if that asked for a retry
	journalErr  error     // from the latest commit
	deliveryErr error     // from the latest offer of matches
	reportAt    time.Time // when to say that the obstacle is still there
	congestedAt time.Time // when congestion was last reported
	changed     chan struct{}
}

// signal wakes the calls that wait for room.
func (f *flow) signal() {
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *flow) beginCall(now time.Time) {
	if f.calls++; f.calls == 1 {
		f.progressed = now
	}
}

// endCall takes what a sender is told.
func (s *service) endCall(reply error) {
	s.flow.calls--
	s.flow.progressed, s.flow.refused = time.Now(), time.Time{}
	if reply != nil && !consumererror.IsPermanent(reply) {
		s.flow.refused = s.flow.progressed
		s.counters.refused++
	}
}

// obstacle says why senders are not getting through, or returns "".
func (s *service) obstacle(now time.Time) string {
	switch f := &s.flow; {
	case f.journalErr != nil:
		return "the journal cannot be written"
	case s.state != nil && s.state.Congested():
		return errCongested.Error()
	case f.calls > 0 && now.Sub(f.progressed) > stallTime:
		return "the pipeline or the storage is not answering"
	case now.Sub(f.refused) < s.config.MaxDelay: // a sender that stays away longer is itself absent
		return "the pipeline is refusing records"
	}
	return ""
}

// consume acknowledges a batch once it is journaled and, with passthrough, the pipeline has taken it.
func (s *service) consume(ctx context.Context, logs plog.Logs, next consumer.Logs) error {
	if s.cluster != nil {
		return s.cluster.consume(ctx, logs, next)
	}
	fingerprint, retry, err := s.admit(ctx, logs)
	if err != nil {
		return err
	} else if !retry {
		s.evidence.arrived(logs)
	}
	// A retry commits too: its first copy may be what could not be written.
	if err = s.commit(ctx); err == nil && s.config.Passthrough {
		err = next.ConsumeLogs(ctx, logs)
	}
	s.answer(ctx, fingerprint, err)
	return err
}

func (s *service) admit(ctx context.Context, logs plog.Logs) (_ retries.Fingerprint, retry bool, _ error) {
	survey := surveys.Get().(*evaluator.Survey)
	defer surveys.Put(survey)
	defer survey.Release()
	survey.Take(logs)

	s.mu.Lock()
	defer s.unlock()
	if err := s.awaitRoom(ctx); err != nil {
		s.counters.refused++
		return retries.Fingerprint{}, false, err
	}
	now := time.Now()
	s.flow.beginCall(now)
	return survey.Fingerprint, s.state.Admit(now, survey), nil
}

// awaitRoom is called and returns with mu held. It waits rather than refuses while the pipeline
// is merely slow, since receivers such as file_log drop what is refused unless told to retry.
func (s *service) awaitRoom(ctx context.Context) error {
	var timeout <-chan time.Time
	for {
		switch {
		case s.state == nil:
			return errNotRunning
		case s.flow.journalErr != nil:
			return s.flow.journalErr
		case !s.state.Congested():
			return nil
		case s.flow.deliveryErr != nil:
			return fmt.Errorf("%w: %s", errCongested, s.flow.deliveryErr.Error()) // as text, since its status is not about this batch
		case timeout == nil:
			timeout = time.After(longestWait)
		}
		changed, gaveUp := s.flow.changed, true
		s.mu.Unlock()
		select {
		case <-changed:
			gaveUp = false
		case <-timeout:
		case <-ctx.Done():
		}
		if s.mu.Lock(); gaveUp {
			return errCongested
		}
	}
}

func (s *service) answer(ctx context.Context, fingerprint retries.Fingerprint, err error) {
	success := err == nil && ctx.Err() == nil // a sender that has hung up hears nothing, and will retry
	s.mu.Lock()
	s.endCall(err)
	if s.state != nil {
		s.state.Answer(fingerprint, success)
	}
	s.mu.Unlock()
	// A crash just now leaves it unknown whether the reply got out. If the same batch comes again, then with
	// stamps it is most likely a retry, but without any it may well be a new event, such as a bare heartbeat.
	if success && fingerprint.Precision == retries.NoStamps {
		_ = s.commit(ctx)
	}
}

// consumeOwn takes the events of Reflex's other components. It never waits for the pipeline, of which they are part.
func (s *service) consumeOwn(ctx context.Context, logs plog.Logs) error {
	var survey evaluator.Survey
	if survey.Take(logs); s.cluster != nil {
		s.evidence.arrived(logs)
		return s.cluster.member.SubmitOwn(ctx, &survey)
	}

	s.mu.Lock()
	err := s.flow.journalErr
	if s.state == nil {
		err = errNotRunning
	} else if s.state.Overfull() {
		err = errCongested
	}
	if err == nil {
		s.state.AdmitOwn(time.Now(), &survey)
	}
	if s.unlock(); err != nil {
		return err
	}
	s.evidence.arrived(logs)
	return s.commit(ctx)
}
