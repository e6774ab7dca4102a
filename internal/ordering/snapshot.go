package ordering

import (
	"bytes"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/wire"
)

// Snapshot is a stage's state at one moment. It may be encoded while the stage goes on.
type Snapshot struct {
	fields wire.Writer
	chunks []chunk
}

// numbers lists the state that is a plain number, in its stored order.
func (s *Stage) numbers() []*int64 {
	return []*int64{
		(*int64)(&s.Settings.MinDelay), (*int64)(&s.Settings.MaxDelay), &s.Settings.MaxWaitingBytes,
		&s.clock, &s.latest, &s.wall, &s.ahead, &s.now, &s.ticked, &s.uptime, &s.newest, &s.skew.swept, &s.skew.bridged,
	}
}

func (l *laggard) numbers() []*int64 {
	return []*int64{&l.minuteStart, &l.least, &l.before, &l.correction}
}
func (l *lagSample) numbers() []*int64 { return []*int64{&l.second, &l.lag} }
func (h *hold) numbers() []*int64      { return []*int64{&h.ceiling, &h.remaining} }
func (s *span) numbers() []*int64      { return []*int64{&s.from, &s.to, &s.kind} }

// Snapshot copies the state, but for the waiting events, which it shares.
func (s *Stage) Snapshot() *Snapshot {
	var w wire.Writer
	writeNumbers(&w, s.numbers())
	w.Uint(uint64(s.mode))
	w.Uint(s.queue.arrivals)
	writeList(&w, s.lags, (*lagSample).numbers)
	writeList(&w, s.holds, (*hold).numbers)
	writeList(&w, s.uncounted, (*span).numbers)
	w.Len(len(s.skew.sources))
	for source, l := range s.skew.sources {
		w.Fixed(source)
		writeNumbers(&w, l.numbers())
		w.Text(l.name)
	}
	return &Snapshot{fields: w, chunks: slices.Clone(s.queue.chunks)}
}

// Encode appends the snapshot. It calls spill now and then, which may write out and empty w.
func (s *Snapshot) Encode(w *wire.Writer, spill func()) {
	*w = append(*w, s.fields...)
	w.Len(len(s.chunks))
	for _, c := range s.chunks {
		w.Uint(c.arrival)
		w.Int(c.bytes)
		w.Bytes(c.data)
		w.Len(len(c.items))
		var previous item
		for _, it := range c.items {
			w.Int(it.time - previous.time)
			w.Int(int64(it.start) - int64(previous.end))
			w.Uint(uint64(it.end - it.start))
			previous = it
		}
		spill()
	}
}

// Restore reads a stage that Snapshot.Encode wrote. Check r.Err afterwards.
func Restore(r *wire.Reader, engine Engine) *Stage {
	s := &Stage{engine: engine, skew: skewTable{sources: map[uint64]*laggard{}}}
	readNumbers(r, s.numbers())
	s.mode, s.queue.arrivals = mode(r.Uint()), r.Uint()
	s.lags = readList(r, (*lagSample).numbers)
	s.holds = readList(r, (*hold).numbers)
	s.uncounted = readList(r, (*span).numbers)
	for range r.Len() {
		l := &laggard{}
		s.skew.sources[r.Fixed()] = l
		readNumbers(r, l.numbers())
		l.name = r.Text()
	}
	for range r.Len() {
		if c := readChunk(r); r.Err() == nil {
			s.queue.insert(c)
		}
	}
	return s
}

func readChunk(r *wire.Reader) chunk {
	c := chunk{arrival: r.Uint(), bytes: r.Int(), data: bytes.Clone(r.Bytes())}
	if c.items = make([]item, r.Len()); len(c.items) == 0 {
		r.Fail()
	}
	var it item
	for i := range c.items {
		it.time += r.Int()
		it.start = it.end + uint32(r.Int())
		if it.end = it.start + uint32(r.Uint()); it.end < it.start || int(it.end) > len(c.data) {
			r.Fail()
		}
		c.items[i] = it
	}
	return c
}

func writeNumbers(w *wire.Writer, numbers []*int64) {
	for _, n := range numbers {
		w.Int(*n)
	}
}

func readNumbers(r *wire.Reader, numbers []*int64) {
	for _, n := range numbers {
		*n = r.Int()
	}
}

func writeList[T any](w *wire.Writer, list []T, numbers func(*T) []*int64) {
	w.Len(len(list))
	for i := range list {
		writeNumbers(w, numbers(&list[i]))
	}
}

func readList[T any](r *wire.Reader, numbers func(*T) []*int64) []T {
	list := make([]T, r.Len())
	for i := range list {
		readNumbers(r, numbers(&list[i]))
	}
	return list
}
