package evidence

import (
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// discounts is the lane of the spans that waits did not count. No type has its name.
const discounts = ""

// tape is an evaluator.Witness that keeps the latest of what it is told. Times are the engine's, in Unix milliseconds.
//
// An entry of events is its serial, its time, how late it was, and a value for each name in its header.
// An entry of matches is its time and the match.
type tape struct {
	lock      sync.Locker
	evaluator *evaluator.Evaluator // under lock; nil once it is no longer followed

	mu              sync.Mutex
	events, matches store
	tracks          []track // by Schema.Index
	serial          uint64
	entry           wire.Writer
	lives           map[string]life // by rule; replaced, never changed
}

// track is how the events of one type are taped under one program.
type track struct {
	schema *epl.Schema
	lane   *lane
	header header
	places []int
}

// life is the time since which a rule has had its present state, as far as the tape knows.
type life struct {
	version string
	since   int64
	serial  uint64 // entries up to this one came before
	// older is set if the state was restored, and so goes back further.
	older bool
}

func (t *tape) setBudgets(events, matches int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events.budget, t.matches.budget = events, matches
	t.events.trim(events)
	t.matches.trim(matches)
}

func (t *tape) Began(program *epl.Program, now time.Time, empty bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := map[string]life{} // by version, as a renamed rule keeps its state
	for _, l := range t.lives {
		if other, found := kept[l.version]; !empty && (!found || l.serial < other.serial) {
			kept[l.version] = l
		}
	}
	t.serial++
	lives := make(map[string]life, len(program.Rules()))
	for _, rule := range program.Rules() {
		l, found := kept[rule.Version]
		if !found {
			l = life{version: rule.Version, since: now.UnixMilli(), serial: t.serial, older: t.lives == nil && !empty}
		}
		lives[rule.Name] = l
	}
	t.lives, t.tracks = lives, nil
	// So that rules and types which come and go leave nothing behind:
	t.events.dropLanes(func(name string) bool { return name != discounts && program.Schema(name) == nil })
	t.matches.dropLanes(func(name string) bool { _, running := lives[name]; return !running })
}

func (t *tape) Ran(schema *epl.Schema, values []epl.Value, now, own time.Time) {
	t.mu.Lock()
	if schema.Index >= len(t.tracks) || t.tracks[schema.Index].schema != schema {
		t.open(schema)
	}
	track := &t.tracks[schema.Index]
	at, lateness := now.UnixMilli(), int64(0)
	if !own.IsZero() {
		lateness = max(0, at-own.UnixMilli())
	}
	entry := t.beginEntry(at, lateness)
	for _, place := range track.places {
		entry = epl.AppendValue(entry, values[place])
	}
	t.events.add(track.lane, at, &track.header, entry)
	if cap(entry) != cap(t.entry) { // storing a pointer is slow while the garbage collector runs
		t.entry = entry
	}
	t.mu.Unlock()
}

func (t *tape) beginEntry(at, span int64) []byte {
	t.serial++
	entry := t.entry[:0]
	entry.Uint(t.serial)
	entry.Fixed(uint64(at))
	entry.Uint(uint64(span))
	return entry
}

func (t *tape) open(schema *epl.Schema) {
	t.tracks = append(t.tracks, make([]track, max(0, schema.Index+1-len(t.tracks)))...)
	track := &t.tracks[schema.Index]
	track.schema, track.places = schema, nil
	var names wire.Writer
	for place, property := range schema.Properties {
		if property.Used {
			track.places = append(track.places, place)
			names.Text(nameOf(property))
		}
	}
	track.lane, track.header = t.events.lane(schema.Name), header{id: t.serial + 1, data: names}
}

// nameOf tells apart the keys of Log's maps, too.
func nameOf(p epl.Property) string {
	if p.Map != "" {
		return p.Map + "('" + p.Key + "')"
	}
	return p.Name
}

func (t *tape) Discounted(now time.Time, span time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events.add(t.events.lane(discounts), now.UnixMilli(), &header{}, t.beginEntry(now.UnixMilli(), max(0, span.Milliseconds())))
}

func (t *tape) Matched(m *match.Match, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entry = t.entry[:0]
	t.entry.Int(at.UnixMilli())
	m.Encode(&t.entry)
	t.matches.add(t.matches.lane(m.Name), at.UnixMilli(), &header{}, t.entry)
}

// read lends the evaluator, under its lock. It reports false if that is no longer followed.
func (t *tape) read(use func(*evaluator.Evaluator)) bool {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.evaluator != nil {
		use(t.evaluator)
	}
	return t.evaluator != nil
}

func (t *tape) copyLanes(s *store, wanted func(name string) bool) []*lane {
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.copyLanes(wanted)
}

func (t *tape) currentLives() map[string]life {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lives
}
