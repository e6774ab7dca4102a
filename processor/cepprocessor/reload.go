package cepprocessor

import (
	"fmt"
	"slices"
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

// ruleFiles is what is known of the files. Only the polling goroutine uses it, once that runs.
type ruleFiles struct {
	latest  reading
	since   time.Time // when latest was first read
	handled reading
	wanted  *evaluator.Rules // compiled, and waiting for an earlier reload to take effect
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

func (s *service) loadFirstRules() (*evaluator.Rules, error) {
	s.files.latest = s.readRuleFiles()
	s.files.handled = s.files.latest
	return s.compile(s.files.latest)
}

func (s *service) compile(files reading) (*evaluator.Rules, error) {
	if files.err != nil {
		return nil, fmt.Errorf("reading the rules: %w", files.err)
	}
	zone, err := time.LoadLocation(s.config.Timezone)
	if err != nil {
		return nil, err
	}
	rules, err := evaluator.Compile(files.sources, registry.Schemas(), zone)
	if err == nil {
		if faults := registry.PublishedTargets().Check(rules.Program.Rules()); len(faults) > 0 {
			err = faults
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the rules have errors:\n%w", err)
	}
	for _, warning := range rules.Program.Warnings() {
		s.logger.Warn(warning.Error())
	}
	return rules, nil
}

// pollRuleFiles acts on a change once two readings agree, since a file caught half written
// may well compile, and the rules missing from it would lose their state.
func (s *service) pollRuleFiles() {
	files, current := &s.files, s.readRuleFiles()
	settled := current.same(files.latest)
	if !settled {
		files.latest, files.since = current, time.Now()
	} else if time.Since(files.since) < emptyPatience {
		settled = !current.emptiedSince(files.handled)
	}
	var err error
	if settled && !current.same(files.handled) {
		files.handled = current
		var rules *evaluator.Rules
		if rules, err = s.compile(current); err == nil {
			files.wanted = rules
		}
	}

	s.mu.Lock()
	defer s.unlock()
	s.applyWantedRules(err)
}

// applyWantedRules reloads if there is cause to, and reports the refusal of a change if there was one.
func (s *service) applyWantedRules(refusal error) {
	if refusal != nil {
		s.counters.failedReloads++
		s.state.Report(match.FailureEvent, "", "reload", "the rule files changed, but the old rules go on: "+refusal.Error())
	}
	wanted := s.files.wanted
	running, successor := s.state.Rules()
	if wanted == nil || successor != nil {
		return
	}
	if s.files.wanted = nil; running.Same(wanted) {
		return
	}
	s.state.Reload(wanted)
	s.state.RetryKept()
	if _, successor = s.state.Rules(); successor != nil {
		s.logger.Info("The rules have changed, and take over once the events that are waiting have run")
	}
}

func (s *service) onReloaded(changes epl.Changes) {
	s.logger.Info("Reloaded the rules", zap.Int("kept", len(changes.Kept)),
		zap.Strings("added", changes.Added), zap.Strings("edited", changes.Edited), zap.Strings("removed", changes.Removed))
	if len(changes.Edited) > 0 {
		s.logger.Warn("An edited rule starts empty", zap.Strings("rules", changes.Edited))
	}
	s.publishRules()
}

func (s *service) publishRules() {
	running, _ := s.state.Rules()
	s.withdrawRules = registry.PublishRules(s.id, s.state.Origin(), running.Program.Rules())
	s.findings = findings{since: time.Now(), logged: map[findingKey]bool{}}
}
