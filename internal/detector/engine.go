package detector

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

// HeartbeatType is the event that feeds the detector.
const HeartbeatType = "heartbeat"

// The properties of a heartbeat that the detector reads. Only the source is needed.
const (
	SourceProperty   = "source"
	LeavingProperty  = "leaving"
	intervalProperty = "interval_seconds"
)

// Schemas declares the detector's events.
const Schemas = `create schema peer.suspect(source string, level string, phi double);
create schema peer.recover(source string, level string);
create schema peer.leave(source string);
create schema peer.forget(source string);
create schema peer.partition(silent long, sources long);
`

var eventTypes = [...]string{Suspect: "peer.suspect", Recover: "peer.recover", Leave: "peer.leave", Forget: "peer.forget", Partition: "peer.partition"}

// socket is where a program's phi() finds its detector. So such a program has one partition 0 at a time.
type socket struct{ detector *Detector }

func (s *socket) phi(source string) *float64 {
	if s.detector != nil {
		if phi, known := s.detector.Phi(source); known {
			return &phi
		}
	}
	return nil
}

// Compile compiles rules that may use the detector. Unless always is set, it runs only for those that do.
func Compile(sources []epl.Source, always bool, options ...epl.Option) (*epl.Program, error) {
	s := &socket{}
	program, err := epl.CompileSources(sources, append(slices.Clip(options),
		epl.WithSchemas(epl.Source{Name: "schemas/peers.epl", Text: Schemas}),
		epl.WithFunction("phi", s.phi),
		epl.WithWatch(epl.Watch{
			Type: HeartbeatType, Needs: []string{SourceProperty}, Wants: []string{LeavingProperty, intervalProperty},
			Sends: eventTypes[:], Functions: []string{"phi"}, Always: always, Watcher: s,
		}))...)
	if err != nil {
		return nil, err
	}
	if _, answered := program.Watcher(); answered && placeOf(program.Schema(HeartbeatType), SourceProperty) < 0 {
		return nil, errors.New("the rules use phi() or peer events, but their own declaration of heartbeat has no property named source")
	}
	return program, nil
}

func placeOf(schema *epl.Schema, property string) int {
	return slices.IndexFunc(schema.Properties, func(p epl.Property) bool { return p.Name == property })
}

// Engine runs rules and a detector on one clock. Heartbeats, sent or inserted, reach the detector just before
// the rules, and what it finds reaches the rules as events, each at its own time.
type Engine struct {
	*epl.Engine
	Detector *Detector
	// OnRefusal, if set, is told of each beat whose source cannot be watched.
	OnRefusal func(message string)
	// OnEvent, if set, sees each of the detector's events just before the rules do.
	OnEvent func(schema *epl.Schema, values []epl.Value)

	program   *epl.Program
	failure   error
	watching  bool // only partition 0 is; the others' detectors stay empty
	secondary bool
}

// NewEngine returns an engine with no state, for one of the program's partitions. The program must come from Compile.
func NewEngine(program *epl.Program, settings Settings, start time.Time, partition int) *Engine {
	return StartEngine(program, New(settings, start.UnixMilli()), partition)
}

// StartEngine returns an engine whose rules start empty, at the time of a detector that goes on.
func StartEngine(program *epl.Program, d *Detector, partition int) *Engine {
	e := &Engine{Detector: d, watching: partition == 0}
	e.plug(program)
	e.Engine = program.NewPartition(partition, time.UnixMilli(d.now))
	e.watch()
	return e
}

// RestoreEngine returns an engine that goes on from a snapshot of the rules, and a detector restored from the same moment.
func RestoreEngine(program *epl.Program, rules *epl.Snapshot, d *Detector, partition int) (*Engine, epl.Changes, error) {
	e := &Engine{Detector: d, watching: partition == 0}
	e.plug(program)
	restored, changes, err := program.RestorePartition(partition, rules)
	if err != nil {
		return nil, changes, err
	}
	e.Engine = restored
	e.watch()
	return e, changes, nil
}

// Reload is epl.Engine's. The detector goes on as it was.
func (e *Engine) Reload(program *epl.Program) (epl.Changes, error) {
	old := e.program
	e.plug(program)
	changes, err := e.Engine.Reload(program)
	if err != nil {
		e.plug(old)
	} else {
		e.watch()
	}
	return changes, err
}

func (e *Engine) plug(program *epl.Program) {
	e.program, e.Detector.Listener = program, e.send
	if watcher, _ := program.Watcher(); watcher != nil && e.watching {
		watcher.(*socket).detector = e.Detector
	}
}

func (e *Engine) watch() {
	schema := e.program.Schema(HeartbeatType)
	if !e.watching || schema == nil || placeOf(schema, SourceProperty) < 0 {
		return
	}
	source, leaving, interval := placeOf(schema, SourceProperty), placeOf(schema, LeavingProperty), placeOf(schema, intervalProperty)
	e.Watch(func(values []epl.Value, own time.Time) {
		beat := Beat{Source: values[source].Str(), Lag: e.Detector.now - own.UnixMilli()}
		if kind := values[source].Kind(); kind != epl.KindString && kind != epl.KindNull {
			beat.Source = values[source].String()
		}
		beat.Leaving = leaving >= 0 && values[leaving].Kind() == epl.KindBool && values[leaving].Bool()
		if interval >= 0 && (values[interval].Kind() == epl.KindFloat || values[interval].Kind() == epl.KindInt) {
			if period := values[interval].Number() * second; period > 0 && period < longestSilence {
				beat.Period = int64(period)
			}
		}
		if beat.Source != "" {
			e.Detector.Beat(beat)
		}
	})
}

// SetSecondary is epl.Engine's. It does not apply to the detector's own events.
func (e *Engine) SetSecondary(secondary bool) {
	e.secondary = secondary
	e.Engine.SetSecondary(secondary)
}

// Discount is epl.Engine's, and a pause of the detector.
func (e *Engine) Discount(span time.Duration) {
	e.Engine.Discount(span)
	e.Excuse(span)
}

// Excuse is a pause of the detector alone, for a gap that is too short for the rules' waits to leave out.
func (e *Engine) Excuse(span time.Duration) { e.Detector.Pause(span.Milliseconds()) }

// AdvanceTo is epl.Engine's. It stops at each timer, since that may read phi or insert a heartbeat.
// At one instant the rules' timers fire first, and so a heartbeat that one inserts just then is in time.
func (e *Engine) AdvanceTo(t time.Time) error {
	d, end := e.Detector, t.UnixMilli()
	if watcher, _ := e.program.Watcher(); watcher == nil || !e.watching {
		d.now = max(d.now, end)
		return e.Engine.AdvanceTo(t)
	}
	for {
		next := min(d.Next(), end)
		if timer, set := e.NextTimer(); set {
			next = min(next, timer.UnixMilli())
		}
		d.now = max(d.now, next)
		e.failure = cmp.Or(e.Engine.AdvanceTo(time.UnixMilli(next)), e.failure)
		if d.AdvanceTo(next); next == end {
			failure := e.failure
			e.failure = nil
			return failure
		}
	}
}

func (e *Engine) send(event Event) {
	if event.Kind == Refuse {
		if e.OnRefusal != nil {
			e.OnRefusal(fmt.Sprintf("the source %.80q is not watched: %s", event.Source, event.Reason))
		}
		return
	}
	schema := e.program.Schema(eventTypes[event.Kind])
	if schema == nil || !schema.Used {
		return
	}
	values := make([]epl.Value, len(schema.Properties)) // by name, since a rule file may declare the type itself
	for i, property := range schema.Properties {
		values[i], _ = property.Type.Convert(event.property(property.Name))
	}
	e.Engine.SetSecondary(false)
	if e.OnEvent != nil {
		e.OnEvent(schema, values)
	}
	e.failure = cmp.Or(e.SendValues(schema, values), e.failure)
	e.Engine.SetSecondary(e.secondary)
}

func (event Event) property(name string) epl.Value {
	switch name {
	case SourceProperty:
		return epl.String(event.Source)
	case "level":
		return epl.String(event.Level)
	case "phi":
		return epl.Float(event.Phi)
	case "silent":
		return epl.Int(int64(event.Silent))
	case "sources":
		return epl.Int(int64(event.Sources))
	}
	return epl.Value{}
}
