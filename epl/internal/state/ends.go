package state

// Ends is Due, with the spans that a wait will yet find that it must not count.
func (k *TimerKind) Ends(rec Rec) int64 {
	due := k.Due(rec)
	if k.wait {
		due += min(k.timers.postponed-k.postponed.Get(rec), Never-1-max(due, 0))
	}
	return due
}
