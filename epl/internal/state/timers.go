package state

import (
	"math"
	"math/bits"
)

// Never is later than any time.
const Never = math.MaxInt64

// Timers is a hierarchical timing wheel. A timer stands at the level of the highest six bits in which its
// time differs from base, and moves down as base comes near. Those due together fire in the order they were set.
type Timers struct {
	// Wake is a time before which nothing is due. OnEarlier is called when setting a timer lowers it.
	Wake      int64
	OnEarlier func()

	slab      *Slab
	links     Links
	due       Int
	target    Ref
	kind      Word[uint16]
	kinds     []*TimerKind
	base      int64
	postponed int64 // the sum of all spans that waits do not count
	levels    [wheelLevels]*[wheelSlots]ID
	occupied  [wheelLevels]uint64
}

const (
	slotBits    = 6
	wheelSlots  = 1 << slotBits
	wheelLevels = 11
)

// TimerKind is one operator's use of timers. The operator keeps each timer's id in a field of its own.
type TimerKind struct {
	timers    *Timers
	wait      bool
	postponed Int // of a wait: Timers.postponed when it was set
	number    uint16
	slab      *Slab
	handle    Ref
	fire      func(ID)
}

func (t *Timers) init(s *Store) {
	t.slab = s.NewSlab("timers")
	t.due, t.links, t.target = t.slab.Int("due"), t.slab.Links("slot"), t.slab.Ref("target")
	t.kind = Word[uint16]{t.slab.declare("kind", 2)}
	t.reset()
}

func (t *Timers) reset() {
	t.Wake, t.levels, t.occupied = Never, [wheelLevels]*[wheelSlots]ID{}, [wheelLevels]uint64{}
}

// NewTimer declares that each of a slab's records may have a timer. It is no longer set when fire is called.
func (s *Slab) NewTimer(name string, fire func(ID)) *TimerKind {
	t := &s.store.Timers
	kind := &TimerKind{timers: t, number: uint16(len(t.kinds)), slab: s, handle: s.Ref(name + " timer"), fire: fire}
	t.kinds = append(t.kinds, kind)
	return kind
}

// NewWait declares a timer that concludes something from silence, and so must not count our own downtime.
func (s *Slab) NewWait(name string, fire func(ID)) *TimerKind {
	kind := s.NewTimer(name, fire)
	kind.wait, kind.postponed = true, s.Int(name+" postponed")
	return kind
}

// IsSet reports whether a record's timer is set.
func (k *TimerKind) IsSet(rec Rec) bool { return k.handle.Get(rec) != 0 }

// Due returns when a record's timer, which must be set, comes due.
func (k *TimerKind) Due(rec Rec) int64 { return k.timers.due.Get(k.timers.slab.At(k.handle.Get(rec))) }

// Set starts a record's timer, which must not be set. A time before now counts as now.
func (k *TimerKind) Set(id ID, rec Rec, now, due int64) {
	t := k.timers
	if t.slab.live == 0 {
		t.base = now
	}
	due = min(max(due, now), Never-1)
	timer, timerRec := t.slab.Alloc()
	t.due.Set(timerRec, due)
	t.target.Set(timerRec, id)
	t.kind.Set(timerRec, k.number)
	k.handle.Set(rec, timer)
	if k.wait {
		k.postponed.Set(rec, t.postponed)
	}
	t.place(timer, timerRec)
	if due < t.Wake {
		t.Wake = due
		t.OnEarlier()
	}
}

// Cancel stops a record's timer, if it is set.
func (k *TimerKind) Cancel(rec Rec) {
	if timer := k.handle.Get(rec); timer != 0 {
		k.handle.Set(rec, 0)
		k.timers.unplace(timer, k.timers.slab.At(timer))
		k.timers.slab.reclaim(timer)
	}
}

// ordered maps times to unsigned numbers in the same order.
func ordered(t int64) uint64 { return uint64(t) ^ 1<<63 }

func (t *Timers) position(due int64) (level, slot int) {
	level = (bits.Len64(uint64(due^t.base)|1) - 1) / slotBits
	return level, int(ordered(due) >> (level * slotBits) % wheelSlots)
}

func (t *Timers) place(timer ID, rec Rec) {
	level, slot := t.position(t.due.Get(rec))
	if t.levels[level] == nil {
		t.levels[level] = new([wheelSlots]ID)
	}
	t.links.Append(&t.levels[level][slot], timer, rec)
	t.occupied[level] |= 1 << slot
}

func (t *Timers) unplace(timer ID, rec Rec) {
	level, slot := t.position(t.due.Get(rec))
	first := &t.levels[level][slot]
	if t.links.Remove(first, timer, rec); *first == 0 {
		t.occupied[level] &^= 1 << slot
	}
}

// earliest returns the first occupied slot, and a time before which nothing in it is due.
func (t *Timers) earliest() (level, slot int, start int64) {
	for level, slots := range t.occupied[:] {
		if slots == 0 {
			continue
		}
		slot = bits.TrailingZeros64(slots)
		first := t.levels[level][slot]
		if rec := t.slab.At(first); t.links.Next(first, rec) == 0 {
			return level, slot, t.due.Get(rec)
		}
		shift := level * slotBits
		return level, slot, int64((ordered(t.base)>>shift&^(wheelSlots-1)|uint64(slot))<<shift ^ 1<<63)
	}
	return 0, 0, Never
}

// Fire runs the timers that are due, and brings Wake up to date.
func (t *Timers) Fire(now int64) {
	for {
		level, slot, start := t.earliest()
		if start > now {
			t.Wake = start
			return
		}
		timer := t.levels[level][slot]
		if level > 0 {
			t.base, t.levels[level][slot] = start, 0
			t.occupied[level] &^= 1 << slot
			t.replace(timer)
			continue
		}
		rec := t.slab.At(timer)
		kind, target := t.kinds[t.kind.Get(rec)], t.target.Get(rec)
		owner := kind.slab.At(target)
		kind.Cancel(owner)
		if kind.wait && kind.postponed.Get(owner) != t.postponed {
			kind.Set(target, owner, now, now+t.postponed-kind.postponed.Get(owner))
		} else {
			kind.fire(target)
		}
	}
}

// replace places each timer of a list that has been taken off the wheel.
func (t *Timers) replace(first ID) {
	for timer := first; timer != 0; {
		rec := t.slab.At(timer)
		next := t.links.Next(first, rec)
		t.place(timer, rec)
		timer = next
	}
}

// Postpone makes every wait that has begun end later. Each finds that out when it comes due.
func (t *Timers) Postpone(span int64) { t.postponed += span }
