package signals

import (
	"cmp"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// retention is the least time for which a silent series is remembered; twice that is the most.
// It is far above any usual interval between points.
const retention = time.Hour

// totals is what a data point has counted from start until end.
type totals struct {
	start, end pcommon.Timestamp
	count      uint64  // of observations
	sum        float64 // of observations, or a sum's value; NaN if it is not given
	rising     bool    // sum falls only when the count begins anew
	buckets    buckets
}

// since returns what t adds to the point before it, which is all of t if its sender has begun anew.
func (t totals) since(before totals) totals {
	restarted := t.start != before.start && before.end <= t.start && t.start < t.end // start == end says nothing of it
	if restarted || t.count < before.count || t.rising && t.sum < before.sum {
		return t
	}
	t.count, t.sum, t.buckets = t.count-before.count, t.sum-before.sum, t.buckets.without(before.buckets)
	return t
}

// history holds the latest point of each cumulative series, in two generations so that silent series age out.
type history struct {
	limit int

	mu            sync.Mutex
	recent, older map[uint64]totals
	turned        time.Time         // when recent was begun
	complete      pcommon.Timestamp // no series that began after this has been forgotten or refused
	refused       int64
}

// find returns the latest point of a series. For one that is new, that is an empty point, unless
// the series may have had points that were not seen here or not kept.
func (h *history) find(series uint64, start pcommon.Timestamp) (latest totals, known bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if latest, known = h.recent[series]; !known {
		latest, known = h.older[series]
	}
	return latest, known || start > h.complete
}

// keep notes the points of a batch that has been delivered.
func (h *history) keep(now time.Time, points map[uint64]totals) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Sub(h.turned) >= retention {
		h.complete = max(h.complete, pcommon.NewTimestampFromTime(h.turned))
		h.older, h.recent, h.turned = h.recent, map[uint64]totals{}, now
	}
	for series, point := range points {
		recent, isRecent := h.recent[series]
		older, isOlder := h.older[series]
		switch {
		case !isRecent && !isOlder && len(h.recent)+len(h.older) >= h.limit:
			h.complete = max(h.complete, pcommon.NewTimestampFromTime(now))
			h.refused++
		case point.end >= cmp.Or(recent.end, older.end): // batches may be delivered side by side
			delete(h.older, series)
			h.recent[series] = point
		}
	}
}
