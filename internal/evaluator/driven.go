package evaluator

import (
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/ordering"
	"github.com/otelcol-reflex/reflex/internal/threads"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// driven is the evaluator as the ordering stage sees it. It leaves the engine's errors unread,
// since each also comes as a notice, which names the rule.
type driven Evaluator

func (d *driven) Restart(at time.Time) {
	e := (*Evaluator)(d)
	settings := e.engine.Detector().Settings() // which runs the old engine's last steps, in the old life
	e.life++
	e.adopt(threads.Start(e.rules.Program, detector.New(settings, at.UnixMilli()), e.held()))
	e.began(true)
	if e.successor != nil { // the clock went back, and might never reach the handover
		e.handOver()
	}
}

func (d *driven) Discount(span time.Duration) {
	_ = d.engine.Flush()
	if w := d.Hooks.Witness; w != nil {
		w.Discounted(d.engine.Now(), span)
	}
	d.engine.Discount(span)
}

func (d *driven) AdvanceTo(t time.Time) {
	e := (*Evaluator)(d)
	if e.successor != nil && t.After(e.handover) {
		if e.handover.After(e.engine.Now()) {
			_ = e.engine.AdvanceTo(e.handover)
		}
		e.handOver()
	}
	_ = e.engine.AdvanceTo(t)
	e.showOwnEvents()
}

func (d *driven) Run(events []byte) { d.RunLate(events, time.Time{}) }

func (d *driven) RunLate(events []byte, own time.Time) {
	e, r := (*Evaluator)(d), wire.NewReader(events)
	trace := readTrace(r)
	if !trace.IsZero() {
		e.engine.SetCause(trace)
	}
	for len(r.Rest()) > 0 {
		if schema, values, secondary := e.rules.readEvent(r, e.edition); schema != nil {
			if e.clustered {
				e.engine.SetSecondary(secondary)
			}
			e.send(schema, values, own)
		}
	}
	if !trace.IsZero() {
		e.engine.SetCause(nil)
	}
	e.showOwnEvents()
}

// send runs an event. Its own time is zero unless it is late.
func (e *Evaluator) send(schema *epl.Schema, values []epl.Value, own time.Time) {
	if own.IsZero() {
		_ = e.engine.SendValues(schema, values)
	} else {
		_ = e.engine.SendLate(schema, values, own)
	}
}

func (d *driven) Congested() bool { return (*Evaluator)(d).Congested() }

func (d *driven) Notice(notice ordering.Notice) {
	e := (*Evaluator)(d)
	if e.Hooks.Time != nil {
		e.Hooks.Time(notice)
	}
	span := notice.Span.Round(time.Second)
	switch notice.Kind {
	case ordering.SkewBegan:
		e.reportSeldom(match.WarningEvent, "", "skew",
			fmt.Sprintf("the clock of %s seems to be %v behind, which is now added to its stamps", notice.Source, span))
	case ordering.SetBack:
		e.report(match.WarningEvent, "", "clock",
			fmt.Sprintf("this machine's clock went back by %v; the rules' clock goes on, that far ahead of it", span))
	case ordering.Overflow:
		e.reportSeldom(match.LimitEvent, "", "waiting_events",
			"the events waiting to be put in order reached limits::waiting_events_mib, so the oldest ran early")
	default:
	}
}

func (e *Evaluator) onRuleNotice(notice epl.Notice) {
	eventType, kind := match.FailureEvent, "failure"
	if notice.Kind == epl.NoticeLimit {
		eventType, kind = match.LimitEvent, "rule_state"
	}
	var rule string
	if notice.Rule != nil {
		rule = notice.Rule.Name
	}
	e.reportSeldom(eventType, rule, kind, notice.Text)
}

// settle ends each change. Several threads gather what they are given, and it must all have run by then.
func (e *Evaluator) settle() {
	_ = e.engine.Flush()
	e.showOwnEvents()
}

// showOwnEvents gives the rules the reports made since the engine was last at rest.
func (e *Evaluator) showOwnEvents() {
	if len(e.ownEvents) > 0 {
		e.sendOwnEvents()
	}
}

func (e *Evaluator) sendOwnEvents() {
	_ = e.engine.Flush()
	for _, event := range e.ownEvents {
		if schema := e.rules.Program.Schema(event.Name); schema != nil && schema.Used {
			values := make([]epl.Value, len(schema.Properties))
			for i, property := range schema.Properties {
				value, _ := event.Get(property.Name)
				values[i], _ = property.Type.Convert(value)
			}
			e.send(schema, values, time.Time{})
		}
	}
	_ = e.engine.Flush()
	e.ownEvents = nil // with any that these caused, so that a rule on its own failures cannot loop
}
