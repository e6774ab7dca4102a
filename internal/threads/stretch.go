package threads

import "github.com/otelcol-reflex/reflex/epl"

// spreadRun is how many steps in a row go to one partition, where any would do.
const spreadRun = 1 << 5

// stretch is some steps in a row, which one thread routes.
type stretch struct {
	from, to int
	ticks    []int32
	routed   [Most][]delivery // for each partition
	_        [cacheLine]byte
}

// delivery is an event's place among the steps, with how many ticks of its stretch came before it.
type delivery struct {
	step, ticks int32
	secondary   bool
}

// route takes how many steps the engine had run before the first of these.
func (s *stretch) route(router *epl.Router, steps []Step, before uint64) {
	var into [Most]int
	for i := s.from; i < s.to; i++ {
		step := &steps[i]
		if step.schema == nil {
			s.ticks = append(s.ticks, int32(i))
			continue
		}
		for nth, to := range router.Route(step.schema, step.values, (before+uint64(i))/spreadRun, into[:0]) {
			s.routed[to] = append(s.routed[to], delivery{int32(i), int32(len(s.ticks)), nth > 0})
		}
	}
}

// round is the steps that run between two meetings of the threads.
type round struct {
	from, to  int
	stretches []*stretch
	made      []*stretch // for reuse
}

// A round has this many stretches for each thread, of at least shortRound steps.
const stretchesEach = 16

// cover makes the round that of some steps, not yet routed.
func (r *round) cover(from, to, partitions int) {
	r.from, r.to, r.stretches = from, to, r.stretches[:0]
	size := max(shortRound, (to-from)/min(stretchesEach*partitions, Most))
	for ; from < to; from += size {
		if len(r.stretches) == len(r.made) {
			r.made = append(r.made, &stretch{})
		}
		s := r.made[len(r.stretches)]
		r.stretches = r.made[:len(r.stretches)+1]
		s.from, s.to, s.ticks = from, min(from+size, to), s.ticks[:0]
		for i := range partitions {
			s.routed[i] = s.routed[i][:0]
		}
	}
}
