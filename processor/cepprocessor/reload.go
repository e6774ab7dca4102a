package cepprocessor

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
)

// The rule files are read at this interval. Unlike change notifications, that sees new files under a glob,
// swapped symbolic links such as a ConfigMap's, and network file systems.
const pollInterval = 500 * time.Millisecond

// emptyPatience is how long a file must stay empty to be believed: `generate > rules.epl` empties it until it has finished.
const emptyPatience = 10 * time.Second

const refusalText = "the rule files changed, but the old rules go on: "

// ruleFiles is what is known of the files, and of the stored rules.
type ruleFiles struct {
	mu sync.Mutex // held by the poll and by a change from the console, and taken before the service's

	latest  reading
	since   time.Time // when latest was first read
	handled reading
	wanted  *evaluator.Rules // compiled, and waiting for an earlier reload to take effect

	document []byte                // as last handled
	setAside []registry.StoredText // yet to be reported
}

type reading struct {
	sources []epl.Source
	err     error
}

func (s *service) readRuleFiles() reading {
	sources, err := rulefiles.Load(s.config.Rules...)
	return reading{sources: sources, err: err}
}

func (r reading) same(other reading) bool {
	return slices.Equal(r.sources, other.sources) && fmt.Sprint(r.err) == fmt.Sprint(other.err)
}

// emptiedSince reports whether a file is empty that had text before.
func (r reading) emptiedSince(before reading) bool {
	return slices.ContainsFunc(before.sources, func(old epl.Source) bool {
		return old.Text != "" && slices.Contains(r.sources, epl.Source{Name: old.Name})
	})
}

// loadFirstRules sets aside any stored rule that has faults, since only a collector that starts can mend it.
func (s *service) loadFirstRules(ctx context.Context) (*evaluator.Rules, error) {
	files := &s.files
	files.latest = s.readRuleFiles()
	files.handled = files.latest
	var err error
	if files.document, err = s.book.document.Load(ctx); err == nil || s.cluster != nil { // a cluster's comes at a later poll
		err = s.compileAndAdopt(files.latest, excuseAll)
	}
	return files.wanted, err
}

func (s *service) compileAndAdopt(files reading, excused excuse) error {
	if files.err != nil {
		return fmt.Errorf("reading the rules: %w", files.err)
	}
	stored, err := decodeStoredRules(s.files.document)
	if err != nil {
		return err
	}
	compiled, err := s.compile(files.sources, stored, excused)
	if err != nil {
		return fmt.Errorf("the rules have errors:\n%w", err)
	}
	s.adopt(compiled)
	return nil
}

// adopt makes an edition the one to run, and tells of what is newly wrong in it.
func (s *service) adopt(next *edition) {
	known := map[epl.Diagnostic]bool{}
	if last := s.book.edition.Load(); last != nil {
		for _, d := range last.Warnings {
			known[*d] = true
		}
		for _, text := range last.Texts {
			for _, d := range text.Faults {
				known[*d] = true
			}
		}
	}
	for _, warning := range next.Warnings {
		if !known[*warning] {
			s.logger.Warn(warning.Error())
		}
	}
	for _, text := range next.Texts {
		if len(text.Faults) > 0 && !known[*text.Faults[0]] {
			s.files.setAside = append(s.files.setAside, text)
		}
	}
	s.files.wanted = next.rules
	s.book.show(next)
}

// pollRuleFiles acts on a change once two readings agree, since a file caught half written
// may well compile, and the rules missing from it would lose their state.
func (s *service) pollRuleFiles() {
	files, current := &s.files, s.readRuleFiles()
	files.mu.Lock()
	defer files.mu.Unlock()
	settled := current.same(files.latest)
	if !settled {
		files.latest, files.since = current, time.Now()
	} else if time.Since(files.since) < emptyPatience {
		settled = !current.emptiedSince(files.handled)
	}
	filesChanged, storedChanged := settled && !current.same(files.handled), false
	if filesChanged {
		files.handled = current
	}
	if document, err := s.book.document.Load(context.Background()); err == nil { // else the last that was loaded goes on
		storedChanged, files.document = !bytes.Equal(document, files.document), document
	}
	var refusal error
	if filesChanged || storedChanged {
		refusal = s.recompile(filesChanged, storedChanged)
	}
	s.settleRules(refusal)
}

// recompile refuses files that would break a stored rule. But a stored change, which another member may have made,
// is never held up: neither by a file that was refused, nor by a stored rule that does not compile here.
func (s *service) recompile(filesChanged, storedChanged bool) (refusal error) {
	last := s.book.edition.Load()
	if refusal = s.compileAndAdopt(s.files.handled, excuseFaulty(last)); refusal == nil {
		return nil
	}
	refusedBefore := last.Refusal != ""
	if storedChanged && last.rules != nil {
		if err := s.compileAndAdopt(reading{sources: last.Files}, excuseAll); err != nil {
			refusal, filesChanged = err, true
		} else if !filesChanged && !refusedBefore {
			return nil
		}
	}
	shown := *s.book.edition.Load()
	shown.Refusal = refusalText + refusal.Error()
	s.book.edition.Store(&shown)
	if !filesChanged {
		return nil
	}
	return refusal
}

// reloadIfWanted reports whether no rules are left waiting to be reloaded.
func (s *service) reloadIfWanted() bool {
	s.files.mu.Lock()
	defer s.files.mu.Unlock()
	return s.settleRules(nil)
}

// settleRules is called with the files' lock, and reports as reloadIfWanted does.
func (s *service) settleRules(refusal error) bool {
	if s.cluster != nil {
		return s.cluster.publishWantedRules(refusal)
	}
	s.mu.Lock()
	defer s.unlock()
	if s.state == nil {
		return true
	}
	s.applyWantedRules(refusal)
	return s.files.wanted == nil
}

// reportFaults tells of a change that was refused, and of the stored rules that were newly set aside.
func (s *service) reportFaults(refusal error, report func(eventType, rule, kind, message string)) {
	if refusal != nil {
		s.counters.failedReloads.Add(1)
		report(match.FailureEvent, "", "reload", refusalText+refusal.Error())
	}
	for _, text := range s.files.setAside {
		report(match.FailureEvent, text.Name, "set_aside", "it was written in the console, and does not run: "+text.Faults.Error())
	}
	s.files.setAside = nil
}

// applyWantedRules reloads if there is cause to, and reports the refusal of a change if there was one.
func (s *service) applyWantedRules(refusal error) {
	s.reportFaults(refusal, s.state.Report)
	wanted := s.files.wanted
	running, successor := s.state.Rules()
	if wanted == nil || successor != nil {
		return
	}
	s.files.wanted = nil
	wanted, err := s.divideAmongThreads(running, wanted)
	if err != nil {
		s.reportFaults(err, s.state.Report)
		return
	} else if running.Same(wanted) {
		return
	}
	s.divided.Store(wanted)
	s.state.Reload(wanted)
	s.state.RetryKept()
	if _, successor = s.state.Rules(); successor != nil {
		s.logger.Info("The rules have changed, and take over once the events that are waiting have run")
	}
}

func (s *service) onReloaded(changes epl.Changes) {
	s.logChanges(changes)
	s.publishRunningRules()
}

func (s *service) logChanges(changes epl.Changes) {
	s.logger.Info("Reloaded the rules", zap.Int("kept", len(changes.Kept)),
		zap.Strings("added", changes.Added), zap.Strings("edited", changes.Edited), zap.Strings("removed", changes.Removed))
	if len(changes.Edited) > 0 {
		s.logger.Warn("An edited rule starts empty", zap.Strings("rules", changes.Edited))
	}
}

func (s *service) publishRunningRules() {
	running, _ := s.state.Rules()
	s.divided.Store(running)
	s.publishRules(s.state.Origin(), running.Program)
}

// publishRules is called under mu.
func (s *service) publishRules(origin string, program *epl.Program) {
	s.withdrawRules = registry.PublishRules(s.id, origin, program.Rules())
	s.findings = findings{since: time.Now(), logged: map[findingKey]bool{}}
}
