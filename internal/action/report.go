package action

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const (
	// reportInterval is the least time between two reports of one kind. It also keeps a rule that
	// acts on these events from chasing its own tail, when that action is the one that fails.
	reportInterval = time.Minute
	// emitTimeout keeps a processor that is pushing back from holding deliveries up.
	emitTimeout = time.Second
)

// reporter tells the collector's log, and the rules, of an outbox's troubles. One goroutine calls it at a time.
type reporter struct {
	id     component.ID
	logger *zap.Logger
	last   map[outbox.Trouble]time.Time
	untold map[outbox.Trouble]int
}

func newReporter(id component.ID, logger *zap.Logger) *reporter {
	return &reporter{id: id, logger: logger, last: map[outbox.Trouble]time.Time{}, untold: map[outbox.Trouble]int{}}
}

// Reporter returns a function that reports a component's troubles in the same way, each kind once a minute at most.
func Reporter(id component.ID, logger *zap.Logger) func(outbox.Trouble, string) {
	return newReporter(id, logger).report
}

func (r *reporter) report(trouble outbox.Trouble, text string) {
	now := time.Now()
	if now.Sub(r.last[trouble]) < reportInterval {
		r.untold[trouble]++
		return
	}
	text = r.id.String() + ": " + matchtext.Printable(strings.Join(strings.Fields(text), " "))
	if untold := r.untold[trouble]; untold > 0 {
		text += fmt.Sprintf(" (and %d more like it since the last report)", untold)
	}
	r.last[trouble], r.untold[trouble] = now, 0
	r.logger.Warn(text, zap.String("kind", string(trouble)))

	eventType := match.WarningEvent
	if trouble == outbox.Full || trouble == outbox.Dropped {
		eventType = match.LimitEvent
	}
	ctx, cancel := context.WithTimeout(context.Background(), emitTimeout)
	defer cancel()
	if err := registry.Emit(ctx, match.Logs([]*match.Match{match.OwnEvent(eventType, now, "", string(trouble), text)})); err != nil {
		r.logger.Debug("The rules were not told", zap.Error(err))
	}
}
