package probe

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
)

var filterShape = regexp.MustCompile(`(?s)^\s*([\w.]+)\s*(\(.*\))?\s*$`)

// subscriptions run a probe's filters in the rules' own engine. Nil admits everything.
type subscriptions struct {
	types map[string]bool

	mu      sync.Mutex
	engine  *epl.Engine
	matched bool
}

func compileSubscriptions(filters []string, probe *Description) (*subscriptions, error) {
	s, sources := &subscriptions{types: map[string]bool{}}, make([]epl.Source, len(filters))
	for i, filter := range filters {
		parts := filterShape.FindStringSubmatch(filter)
		if parts == nil {
			return nil, fmt.Errorf("%q is no filter, such as process.exit(name = 'nginx')", filter)
		}
		if _, err := find(probe.Events, parts[1], probe.ID, "event"); err != nil {
			return nil, err
		}
		s.types[parts[1]] = true
		sources[i] = epl.Source{Name: fmt.Sprint("filter", i+1), Text: "select 1 as hit from\n" + filter}
	}
	program, err := epl.CompileSources(sources, epl.WithSchemas(epl.Source{Name: probe.ID, Text: probe.Schemas()}))
	switch {
	case err != nil || len(filters) == 0:
		return nil, err
	case len(program.Rules()) != len(filters) || strings.Contains(withoutStrings(filters), "#"):
		return nil, errors.New("each entry must be one filter, with no windows")
	}
	s.engine = program.NewEngine(time.Unix(0, 0))
	s.engine.SetStateLimit(1 << 20)
	s.engine.Listen(func(*epl.Match) { s.matched = true })
	return s, nil
}

var quoted = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)

func withoutStrings(filters []string) string {
	return quoted.ReplaceAllString(strings.Join(filters, "\n"), "")
}

func (s *subscriptions) names(event string) bool { return s != nil && s.types[event] }

func (s *subscriptions) admit(event string, properties map[string]any) bool {
	if !s.names(event) {
		return s == nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.matched = false
	err := s.engine.Send(event, properties)
	return s.matched || err != nil // what cannot be judged is not withheld
}

// filter removes the records that no subscription admits.
func (s *subscriptions) filter(logs plog.Logs) plog.Logs {
	if s == nil {
		return logs
	}
	logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		shared := resource.Resource().Attributes().AsRaw()
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool {
			scope.LogRecords().RemoveIf(func(record plog.LogRecord) bool {
				if !s.names(record.EventName()) {
					return true
				}
				properties := maps.Clone(shared)
				maps.Copy(properties, record.Attributes().AsRaw())
				return !s.admit(record.EventName(), properties)
			})
			return scope.LogRecords().Len() == 0
		})
		return resource.ScopeLogs().Len() == 0
	})
	return logs
}
