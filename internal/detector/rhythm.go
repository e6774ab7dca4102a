package detector

// The rules that say which gaps are samples. Times are in milliseconds.
const (
	// Beats within togetherSpan, or a togetherShare of the period, are one arrival.
	togetherSpan, togetherShare = 20, 0.1

	// A gap of over outageMeans is an outage. But outageRun of them, with no steadySpan of beats
	// between, are the source's habit.
	outageMeans, outageRun = 20, 3
	steadySpan             = 10_000

	// changeRun gaps, each within changeLikeness of the first and a changeFactor off the mean, are a new period.
	// A shorter one must also last a steadySpan, since a backlog that drains looks the same.
	changeRun, changeLikeness, changeFactor = 6, 1.25, 2.5
)

// Rhythm is what has been learnt of one source's beats. The zero value has learnt nothing.
type Rhythm struct {
	burst, arrival int64 // time not yet counted, since beats came together

	runGaps, runFirst, runSpan int64

	outages, shortestOutage, sinceOutage int64

	history
}

// Learnt reports whether a model may be asked about the rhythm.
func (r *Rhythm) Learnt() bool { return r.gaps > 0 }

// tentative reports whether all rests on one gap, which may have run from a beat at start-up to the first on schedule.
func (r *Rhythm) tentative() bool { return r.gaps == 1 }

// Settled reports whether there are enough gaps to fit more than a mean to.
func (r *Rhythm) Settled() bool { return r.gaps >= SettlingGaps }

// Observe takes the milliseconds between two successive beats.
func (r *Rhythm) Observe(gap int64) {
	if r.burst += gap; r.burst < togetherSpan {
		return
	}
	gap, r.burst = r.burst, 0
	if !r.Learnt() {
		r.add(float64(gap))
		return
	}
	mean := r.mean()
	switch {
	case r.tentative() && float64(gap) > changeFactor*mean:
		r.restart(gap)
	case r.completesRun(gap, mean):
		r.restart(r.runSpan / r.runGaps)
	case float64(gap) > outageMeans*mean:
		r.observeOutage(gap)
	default:
		r.sinceOutage += gap
		if r.arrival += gap; float64(r.arrival) >= togetherShare*mean {
			r.add(float64(r.arrival))
			r.arrival = 0
		}
	}
}

func (r *Rhythm) completesRun(gap int64, mean float64) bool {
	if within(float64(gap), mean, changeFactor) {
		r.runGaps = 0
		return false
	}
	if r.runGaps == 0 || !within(float64(gap), float64(r.runFirst), changeLikeness) {
		r.runGaps, r.runFirst, r.runSpan = 0, gap, 0
	}
	r.runGaps, r.runSpan = r.runGaps+1, r.runSpan+gap
	return r.runGaps >= changeRun && (float64(gap) > mean || r.runSpan >= steadySpan)
}

func within(a, b, factor float64) bool { return a <= b*factor && b <= a*factor }

func (r *Rhythm) observeOutage(gap int64) {
	if r.outages == 0 || r.sinceOutage >= steadySpan {
		r.outages, r.shortestOutage = 0, gap
	}
	r.outages, r.shortestOutage, r.sinceOutage, r.arrival = r.outages+1, min(r.shortestOutage, gap), 0, 0
	if r.outages == outageRun {
		r.restart(r.shortestOutage)
	}
}

// restart forgets everything, and takes a period as the first two samples, so that it is not tentative.
func (r *Rhythm) restart(period int64) {
	*r = Rhythm{}
	for range 2 {
		r.add(float64(max(period, togetherSpan)))
	}
}
