// Package detector is the phi-accrual failure detector. docs/detector.md states its rules for users.
//
// A Rhythm learns one source's gaps, a Model measures a silence against it, and a Detector judges many
// sources by named levels. An Engine steps a Detector together with the rules. Nothing here reads a
// clock: the output depends on the calls alone, so it can be computed again after a crash.
//
// Times are milliseconds. Silences are measured in listening time, which is the clock less our own pauses.
package detector

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Kind says what an Event announces.
type Kind uint8

// The kinds of Event.
const (
	Suspect   Kind = iota // Source has reached Level, at Phi
	Recover               // Source is no longer at Level
	Leave                 // Source said goodbye
	Forget                // Source was at the highest level, and is no longer known
	Partition             // Silent of Sources fell silent together
	Refuse                // Source is not watched, for Reason
)

// Event is something that a Detector has found.
type Event struct {
	Kind                  Kind
	Source, Level, Reason string
	Phi                   float64
	Silent, Sources       int
}

// Beat is a sign of life.
type Beat struct {
	Source  string
	Lag     int64 // how far its own time is behind the clock
	Period  int64 // as the source states it, or 0
	Leaving bool
}

// Detector watches sources. It is not for concurrent use.
type Detector struct {
	// Listener takes each event. It may call any method but Configure.
	Listener func(Event)

	settings Settings
	levels   []level

	now      int64
	paused   int64 // the length of all pauses, up to pauseEnd
	pauseEnd int64

	peers   map[string]*peer
	serials int64
	// A beat seldom moves its peer in alive: the appointment is left too early, and put right when it comes up.
	alive     agenda
	gone      agenda // those to be forgotten
	census    census
	partition partition

	events []Event
	told   int // how many of them the listener has had
}

// New returns a detector that knows only the expected sources. The settings must be valid.
func New(settings Settings, now int64) *Detector {
	d := &Detector{now: now, pauseEnd: now, peers: map[string]*peer{}}
	d.Configure(settings)
	return d
}

// Settings returns the settings in force.
func (d *Detector) Settings() Settings { return d.settings }

// Configure changes the settings, and keeps what has been learnt. Levels that no longer exist are recovered from.
func (d *Detector) Configure(settings Settings) {
	levels, same := settings.levels(), 0
	for same < min(len(levels), len(d.levels)) && levels[same].name == d.levels[same].name {
		same++
	}
	peers := slices.SortedFunc(maps.Values(d.peers), func(a, b *peer) int { return cmp.Compare(a.serial, b.serial) })
	for _, p := range peers {
		p.expected = false
		d.lower(p, same)
		if wasGone := p.left || p.level == len(d.levels); !wasGone {
			p.goneAt = d.listened() // in case its level is now the highest
		}
	}
	d.settings, d.levels = settings, levels
	for _, name := range settings.Expect {
		p := d.peers[name]
		if p == nil {
			p = d.admit(name)
			p.guess, peers = shortestGuess, append(peers, p)
		}
		p.expected = true
	}
	for _, p := range peers {
		if p.heard == unheard && !p.expected {
			d.lower(p, 0)
			d.remove(p)
		} else if d.schedule(p); p.level < len(levels) {
			d.rise(p)
		}
	}
	d.tell()
}

func (d *Detector) listened() int64 { return max(d.now, d.pauseEnd) - d.paused }

// Pause says that beats could not arrive in the span that the clock is about to cross.
func (d *Detector) Pause(span int64) {
	if d.now > d.pauseEnd || d.paused == 0 {
		for _, a := range d.alive {
			if a.peer.excused == unexcused {
				a.peer.excused = d.listened() - a.peer.last
			}
		}
	}
	d.paused, d.pauseEnd = d.paused+span, max(d.now, d.pauseEnd)+span
}

// Next returns a time before which nothing will be announced, unless a beat comes.
func (d *Detector) Next() int64 {
	switch next := min(d.alive.next(), d.gone.next()); {
	case next == never:
		return never
	case next <= d.listened():
		return d.now
	default:
		return next + d.paused
	}
}

// AdvanceTo moves the clock, and announces what falls due at its own time.
func (d *Detector) AdvanceTo(now int64) {
	for next := d.Next(); next <= now && next != never; next = d.Next() {
		if d.now = next; d.alive.next() <= d.gone.next() {
			d.attend(d.alive[0].peer)
		} else {
			d.forget(d.gone[0].peer)
		}
		d.tell()
	}
	d.now = max(d.now, now)
}

func (d *Detector) attend(p *peer) {
	switch now := d.listened(); {
	case d.due(p) > p.wake:
	case p.awaitsGuess() && now >= p.last+guessAfter:
		p.guess = d.census.guess()
	default:
		reached := d.levels[p.level]
		d.announce(Event{Kind: Suspect, Source: p.name, Level: reached.name, Phi: max(d.phi(p), reached.phi)})
		p.level, p.goneAt = p.level+1, now
	}
	if d.schedule(p); p.level == len(d.levels) && p.heard != unheard {
		d.fall(p)
	}
}

func (d *Detector) due(p *peer) int64 {
	if p.awaitsGuess() {
		return min(d.crossing(p), p.last+guessAfter)
	}
	return d.crossing(p)
}

func (d *Detector) schedule(p *peer) {
	switch {
	case !p.left && p.level < len(d.levels):
		d.alive.book(p, d.due(p))
	case p.expected:
		p.unbook()
	default:
		d.gone.book(p, p.goneAt+d.settings.ForgetAfter.Milliseconds())
	}
}

// Beat takes a heartbeat at the present time. It keeps no reference to the source's text.
func (d *Detector) Beat(beat Beat) {
	p := d.peers[beat.Source]
	if p == nil {
		p = d.welcome(beat.Source)
	}
	if overtaken := p != nil && p.left && beat.Lag > 0 && d.now-beat.Lag <= p.heard; p != nil && !overtaken {
		d.hear(p, beat)
	}
	d.tell()
}

func (d *Detector) hear(p *peer, beat Beat) {
	d.census.count(&p.rhythm, -1)
	if beat.Period > 0 && beat.Period != p.declared {
		p.declared = beat.Period
		p.rhythm.restart(beat.Period)
	} else if gap := d.sample(p, beat); gap > 0 {
		p.rhythm.Observe(gap)
	}
	d.census.count(&p.rhythm, +1)

	d.lower(p, 0)
	if beat.Leaving && !p.left {
		p.goneAt = d.listened()
		d.announce(Event{Kind: Leave, Source: p.name})
	}
	p.last, p.heard, p.excused, p.guess = d.listened(), d.now, unexcused, 0
	p.lag, p.left = beat.Lag, beat.Leaving
	if p.agenda != &d.alive || p.left || d.due(p) < p.wake {
		d.schedule(p)
	}
	d.rise(p)
}

// sample returns the gap that a beat ends, or 0 if that says nothing of the link. Late beats count only
// at first, by their own times, or a source that is always late would never have a period.
func (d *Detector) sample(p *peer, beat Beat) int64 {
	began, late := p.heard-p.lag, p.lag > 0 || beat.Lag > 0
	if p.left || beat.Leaving || began < d.pauseEnd || late && p.rhythm.Settled() {
		return 0
	}
	return d.now - beat.Lag - began
}

// lower recovers a peer from all but a number of levels, the highest first.
func (d *Detector) lower(p *peer, levels int) {
	for ; p.level > levels; p.level-- {
		d.announce(Event{Kind: Recover, Source: p.name, Level: d.levels[p.level-1].name})
	}
}

// welcome makes room for a new source, at the cost of the longest gone. It never drops a live one.
func (d *Detector) welcome(name string) *peer {
	if len(name) > MaxSourceBytes {
		d.announce(Event{Kind: Refuse, Source: strings.Clone(name[:MaxSourceBytes]), Reason: "its name is too long"})
		return nil
	}
	for len(d.peers) >= d.settings.MaxSources {
		if len(d.gone) == 0 {
			d.announce(Event{Kind: Refuse, Source: strings.Clone(name), Reason: "phi_accrual has reached max_sources"})
			return nil
		}
		d.forget(d.gone[0].peer)
	}
	return d.admit(strings.Clone(name))
}

func (d *Detector) admit(name string) *peer {
	d.serials++
	p := &peer{name: name, serial: d.serials, last: d.listened(), heard: unheard, excused: unexcused}
	d.peers[name] = p
	return p
}

func (d *Detector) forget(p *peer) {
	if d.remove(p); !p.left {
		d.announce(Event{Kind: Forget, Source: p.name})
	}
}

func (d *Detector) remove(p *peer) {
	p.unbook()
	d.rise(p)
	d.census.count(&p.rhythm, -1)
	delete(d.peers, p.name)
}

func (d *Detector) announce(event Event) { d.events = append(d.events, event) }

// tell gives out the events once the state is whole again, since a rule may answer one with a beat.
func (d *Detector) tell() {
	for d.told < len(d.events) && d.Listener != nil {
		d.told++
		d.Listener(d.events[d.told-1])
	}
	d.events, d.told = d.events[:0], 0
}
