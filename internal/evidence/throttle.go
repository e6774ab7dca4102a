package evidence

import "time"

// refillTime is the shortest time in which a store's worth of records is copied, for long.
// For the default that is about 40,000 records a second.
const refillTime = 8 * time.Second

// throttle bounds the work of copying a flood, most of which would be dropped again before anyone looked.
// It lets records through in unbroken spans, since a sample would make a draft see absences that are none.
type throttle struct {
	spent  int   // bytes that time has yet to make up for
	at     int64 // Unix nanoseconds
	paused bool
}

// update pauses once a whole budget is spent, and resumes when a quarter of it is back.
func (t *throttle) update(now int64, budget int) {
	if now != t.at {
		refill := float64(budget) * float64(max(now-t.at, 0)) / float64(refillTime)
		t.spent, t.at = int(max(0, float64(min(t.spent, 2*budget))-refill)), now
	}
	t.paused = t.spent > budget || t.paused && t.spent > budget-budget/4
}
