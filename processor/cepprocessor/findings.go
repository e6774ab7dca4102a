package cepprocessor

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
)

const (
	findingsInterval = 5 * time.Second
	// silencePatience is how long a type may go unsent before that is worth saying, unless one like it was sent.
	silencePatience = time.Minute
)

// findings tracks the likely reasons for a rule's silence, each of which is logged once for a set of rules.
type findings struct {
	since  time.Time
	logged map[findingKey]bool
}

type findingKey struct {
	kind             binding.FindingKind
	schema, property string
	suggests         bool
}

// withBoundRules lends read the rules whose binder takes this collector's input. It holds mu meanwhile.
func (s *service) withBoundRules(read func(*evaluator.Rules)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cluster != nil {
		s.cluster.member.WithRules(read)
	} else if s.state != nil {
		running, _ := s.state.Rules()
		read(running)
	}
}

func (s *service) logFindings() { s.withBoundRules(s.logFindingsOf) }

func (s *service) logFindingsOf(rules *evaluator.Rules) {
	for _, found := range rules.Binder.Findings() {
		key := findingKey{kind: found.Kind, schema: found.Schema, property: found.Property, suggests: len(found.Near) > 0}
		mayYetCome := s.cluster != nil || time.Since(s.findings.since) < silencePatience // in a cluster, to another member
		if s.findings.logged[key] || slices.Contains([]string{match.LimitEvent, match.FailureEvent, match.WarningEvent}, found.Schema) ||
			found.Kind == binding.NeverSent && !key.suggests && mayYetCome {
			continue
		}
		s.findings.logged[key] = true
		var readers []string
		for _, rule := range rules.Program.Rules() {
			if slices.ContainsFunc(rule.Reads, func(schema *epl.Schema) bool { return schema.Name == found.Schema }) {
				readers = append(readers, rule.Name)
			}
		}
		s.logger.Warn(found.Message, zap.Strings("rules", readers))
	}
}
