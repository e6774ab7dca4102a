package detector

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// The saved state is its format's version, the settings, the clock, each peer, and the names of the fallen.
// The agendas and the census follow from those.
const formatVersion = 1

// ErrNewerFormat is Restore's error for a state that a later release wrote.
var ErrNewerFormat = errors.New("the detector's state was written by a newer release")

// Encode appends the settings.
func (s Settings) Encode(w *wire.Writer) {
	for _, n := range []int64{int64(s.Model), int64(s.FirstInterval), int64(s.ForgetAfter), int64(s.MaxSources)} {
		w.Int(n)
	}
	levels := s.levels()
	w.Len(len(levels))
	for _, l := range levels {
		w.Text(l.name)
		w.Fixed(math.Float64bits(l.phi))
	}
	w.Len(len(s.Expect))
	for _, source := range s.Expect {
		w.Text(source)
	}
}

// DecodeSettings reads what Settings.Encode wrote, and fails r unless that is valid.
func DecodeSettings(r *wire.Reader) Settings {
	s := Settings{
		Model: Model(r.Int()), FirstInterval: time.Duration(r.Int()), ForgetAfter: time.Duration(r.Int()), MaxSources: int(r.Int()),
		Levels: map[string]float64{},
	}
	for range min(r.Len(), maxLevels+1) {
		name := r.Text()
		s.Levels[name] = math.Float64frombits(r.Fixed())
	}
	for range r.Len() {
		s.Expect = append(s.Expect, r.Text())
	}
	if s.Validate() != nil {
		r.Fail()
	}
	return s
}

// codec moves fields to a writer or from a reader, so that one list of them serves both ways.
type codec struct {
	w *wire.Writer
	r *wire.Reader
}

func (c codec) ints(fields ...*int64) {
	for _, field := range fields {
		if c.w != nil {
			c.w.Int(*field)
		} else {
			*field = c.r.Int()
		}
	}
}

func (c codec) flags(fields ...*bool) {
	for _, field := range fields {
		if c.w != nil {
			c.w.Bool(*field)
		} else {
			*field = c.r.Bool()
		}
	}
}

func (c codec) floats(fields ...*float64) {
	for _, field := range fields {
		if c.w != nil {
			c.w.Fixed(math.Float64bits(*field))
		} else if *field = math.Float64frombits(c.r.Fixed()); math.IsNaN(*field) || math.IsInf(*field, 0) {
			c.r.Fail()
		}
	}
}

// ranking relies on gaps being whole milliseconds.
func (c codec) ranking(gaps *ranking) {
	for i := range gaps {
		gap := int64(gaps[i])
		c.ints(&gap)
		gaps[i] = float32(gap)
	}
}

func (c codec) detector(d *Detector) {
	c.ints(&d.now, &d.paused, &d.pauseEnd, &d.serials)
	c.flags(&d.partition.announced)
}

func (c codec) peer(p *peer) {
	level, r := int64(p.level), &p.rhythm
	c.ints(&p.serial, &p.last, &p.heard, &p.lag, &level, &p.excused, &p.goneAt, &p.declared, &p.guess)
	p.level = int(level)
	c.flags(&p.left, &p.expected)
	c.ints(&r.burst, &r.arrival, &r.runGaps, &r.runFirst, &r.runSpan, &r.outages, &r.shortestOutage, &r.sinceOutage, &r.gaps)
	c.floats(&r.window.gaps, &r.window.squares, &r.delay, &r.swing, &r.tailScale)
	c.ranking(&r.largest)
	c.ranking(&r.recent)
	for i := range r.blocks {
		c.floats(&r.blocks[i].gaps, &r.blocks[i].squares)
	}
}

// savedPeerBytes is about what a peer takes when saved.
const savedPeerBytes = 360

// Save returns all of the detector's state.
func (d *Detector) Save() []byte {
	w := make(wire.Writer, 0, savedPeerBytes*len(d.peers))
	w.Uint(formatVersion)
	d.settings.Encode(&w)
	c := codec{w: &w}
	c.detector(d)
	w.Len(len(d.peers))
	for _, p := range d.peers {
		w.Text(p.name)
		c.peer(p)
	}
	w.Len(d.partition.fallen.Len())
	for e := d.partition.fallen.Front(); e != nil; e = e.Next() {
		w.Text(e.Value.(*peer).name)
	}
	return w
}

// Restore returns a detector that goes on from what Save returned.
func Restore(saved []byte) (*Detector, error) {
	r := wire.NewReader(saved)
	if version := r.Uint(); version > formatVersion {
		return nil, fmt.Errorf("%w: its format is %d, and this release reads up to %d", ErrNewerFormat, version, formatVersion)
	}
	d, c := &Detector{settings: DecodeSettings(r), peers: map[string]*peer{}}, codec{r: r}
	d.levels = d.settings.levels()
	c.detector(d)
	for count := r.Len(); count > 0 && r.Err() == nil; count-- {
		p := &peer{name: r.Text()}
		if c.peer(p); d.peers[p.name] != nil || !p.possible(len(d.levels)) || r.Err() != nil {
			r.Fail()
			break
		}
		d.peers[p.name] = p
		d.census.count(&p.rhythm, +1)
		d.schedule(p)
	}
	for range r.Len() {
		if p := d.peers[r.Text()]; p != nil && p.fallen == nil {
			p.fallen = d.partition.fallen.PushBack(p)
		} else {
			r.Fail()
		}
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("the detector's state: %w", r.Err())
	}
	return d, nil
}

// possible reports whether a restored peer is safe to compute with.
func (p *peer) possible(levels int) bool {
	r := &p.rhythm
	return p.level >= 0 && p.level <= levels && r.gaps >= 0 && r.runGaps >= 0 &&
		(!r.Learnt() || r.mean() >= 1 && r.mean() <= 100*longestSilence && r.tailScale >= 1)
}
