package cepprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// heartbeatInterval is how often ticks are made durable, and so how well a crash's gap is known.
const heartbeatInterval = time.Second

// earlierRuns outlives a SIGHUP, which makes every component anew. For each id that has run in this
// process it holds an *evaluator.Evaluator: the state if that was only in memory, else nil.
var earlierRuns sync.Map

// durable reports whether the state is in this collector's storage.
func (s *service) durable() bool { return s.config.Storage != journal.InMemory && s.cluster == nil }

// openState recovers the state of a collector that is alone, and returns the rules that run.
func (s *service) openState(ctx context.Context, host component.Host, rules *evaluator.Rules, rulesErr error, detectorSettings detector.Settings) (*epl.Program, error) {
	state, recovery, err := s.recoverState(ctx, host, func() (*evaluator.Evaluator, error) {
		if rulesErr != nil {
			return nil, rulesErr
		}
		divided, err := rules.Divided(s.config.Threads)
		if err != nil {
			return nil, err
		}
		return evaluator.New(s.config.settings(), divided, time.Now()), nil
	})
	if err != nil {
		return nil, err
	}

	s.mu.Lock()
	s.state = state
	state.Hooks = evaluator.Hooks{OwnEvent: s.logOwnEvent, Time: s.logTime, Reloaded: s.onReloaded}
	if s.durable() {
		state.Hooks.Journal = s.journalEntry
	}
	s.evidence.follow(state, &s.mu)
	state.ResetCounters()
	state.Configure(s.config.settings())
	state.ConfigureDetector(detectorSettings)
	s.reportDamage(recovery)
	s.publishRunningRules()
	s.book.alerts.keep(func(m *match.Match) bool { return m.Origin == state.Origin() })
	running, _ := state.Rules()
	s.applyWantedRules(rulesErr)
	state.RetryKept()
	s.unlock()
	return running.Program, nil
}

// closeState undoes openState.
func (s *service) closeState(ctx context.Context) (err error) {
	if s.durable() {
		err = s.checkpoint(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Hooks = evaluator.Hooks{}
	if s.durable() {
		s.state = nil
	}
	earlierRuns.Store(s.id, s.state)
	s.state = nil
	s.flow.signal()
	return errors.Join(err, s.journal.Close(ctx))
}

// recoverState opens the journal, and returns the state that it holds or else a new one.
func (s *service) recoverState(ctx context.Context, host component.Host, newState func() (*evaluator.Evaluator, error)) (*evaluator.Evaluator, journal.Recovery, error) {
	var err error
	if earlier, _ := earlierRuns.LoadAndDelete(s.id); !s.durable() {
		s.journal = journal.None{}
		state, _ := earlier.(*evaluator.Evaluator)
		if state == nil {
			state, err = newState()
		}
		return state, journal.Recovery{}, err
	}

	if s.journal, err = s.openJournal(ctx, host); err != nil {
		return nil, journal.Recovery{}, err
	}
	began, state := time.Now(), new(evaluator.Evaluator)
	recovery, err := s.journal.Recover(ctx, state)
	if err == nil && (recovery.Lost || !recovery.Restored) {
		if recovery.Restored {
			state.Renew()
		} else {
			state, err = newState()
		}
		if err == nil {
			_, err = s.journal.Checkpoint(ctx, s.journal.Position(), state.Snapshot())
		}
	}
	if err != nil {
		return nil, recovery, errors.Join(fmt.Errorf("recovering the saved state: %w", err), s.journal.Close(ctx))
	}
	if recovery.Restored {
		// The time spent counts as well, or a collector that keeps crashing would replay ever more.
		s.checkpoints.SnapshotBytes, s.checkpoints.Bytes = recovery.SnapshotBytes, recovery.EntryBytes
		s.checkpoints.AddWork(time.Since(began))
		s.logger.Info("Recovered the saved state", zap.Int64("snapshot_bytes", recovery.SnapshotBytes),
			zap.Int64("journal_bytes", recovery.EntryBytes), zap.Stringer("took", time.Since(began).Round(time.Millisecond)))
	}
	return state, recovery, nil
}

func (s *service) openJournal(ctx context.Context, host component.Host) (journal.Journal, error) {
	extension, err := journal.FindStorage(host, s.config.Storage)
	if err != nil {
		return nil, err
	}
	var clients []storage.Client
	for _, name := range []string{journal.LogStorage, journal.SnapshotStorage} {
		client, err := extension.GetClient(ctx, component.KindProcessor, s.id, name)
		if err != nil {
			err = fmt.Errorf("opening the storage of the %s (is another collector using it, or is its file damaged?): %w", name, err)
			for _, opened := range clients {
				err = errors.Join(err, opened.Close(ctx))
			}
			return nil, err
		}
		clients = append(clients, client)
	}
	return journal.NewStore(clients[0], clients[1]), nil
}

func (s *service) reportDamage(recovery journal.Recovery) {
	s.counters.damaged = len(recovery.Damage)
	if len(recovery.Damage) == 0 && !recovery.Lost {
		return
	}
	outcome := "nothing was lost"
	if !recovery.Restored {
		outcome = "every rule starts empty"
	} else if recovery.Lost {
		outcome = "some recent events are lost"
	}
	message := "the saved state was damaged, and " + outcome
	for i, damage := range recovery.Damage {
		if i == 0 {
			message += ": " + damage.Error()
		}
		s.logger.Error("Found damaged state", zap.Error(damage))
	}
	s.state.Report(match.WarningEvent, "", "damaged_state", message)
}

func (s *service) journalEntry(entry []byte) {
	s.journal.Append(entry)
	s.checkpoints.AddEntry(len(entry))
}

// commit makes the state so far durable. While that fails, input is refused and the clock stands.
func (s *service) commit(ctx context.Context) error {
	if !s.durable() {
		return nil
	}
	err := s.journal.Commit(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if failed := s.flow.journalErr != nil; err != nil && !failed {
		s.logger.Error("The journal cannot be written, so batches are refused until it can", zap.Error(err))
	} else if err == nil && failed {
		s.logger.Info("The journal can be written again")
	}
	if err != nil {
		err = fmt.Errorf("the cep processor's journal cannot be written: %w", err)
	}
	s.flow.journalErr = err
	return err
}
