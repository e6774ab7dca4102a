package operationexporter

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	resultEvent = "operation.result"
	maxValue    = 64 << 10
)

// report tells the rules an outcome. It returns false if the exporter stopped first.
func (l *lanes) report(t *task, result probe.Result) bool {
	node := cmp.Or(t.Request.Node, l.platform.Node())
	event := &match.Match{
		Name: resultEvent, UID: t.Request.Key + "-result", Own: true, Severity: "info",
		Message: fmt.Sprintf("%s on %s: %s", t.call(), node, result.Status),
	}
	if result.Status != probe.OK {
		event.Severity = "warn"
		l.logger.Warn(matchtext.Printable(event.Message), zap.String("rule", t.Rule), zap.String("error", result.Error))
	}
	for _, column := range [][2]string{
		{"rule", t.Rule}, {"call", t.call()}, {"node", node}, {"status", string(result.Status)}, {"error", result.Error},
		{"value", matchtext.Truncate(string(result.Value), maxValue)}, {"arguments", probe.Text(t.Request.Arguments)}, {"action_id", t.Request.Key},
	} {
		if column[1] != "" {
			event.Columns = append(event.Columns, match.Column{Name: column[0], Type: epl.TypeString, Value: epl.String(column[1])})
		}
	}
	event.Columns = append(event.Columns, match.Column{Name: "round", Type: epl.TypeInt, Value: epl.Int(int64(t.Round))})

	for {
		event.Time = time.Now()
		done := l.rounds.reporting(t)
		err := registry.Emit(l.life, match.Logs([]*match.Match{event}))
		if done(); err == nil {
			return true
		}
		if !errors.Is(err, registry.ErrNoListener) { // as it is while the collector starts
			l.logger.Warn("The rules cannot be told an operation's outcome yet", zap.Error(err))
		}
		if !l.pause() {
			return false
		}
	}
}
