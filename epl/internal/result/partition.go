package result

import (
	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
)

// Open readies a new partition.
func (r *Result) Open() {
	if r.pacer != nil {
		r.pacer.open()
	}
}

// Terminate gives what is due when the current partition ends.
func (r *Result) Terminate() {
	if r.pacer != nil {
		r.pacer.terminate()
	}
}

// Close frees the current partition's state. Its firing alerts are resolved, with a reason.
func (r *Result) Close(reason string) {
	if r.Resolve(reason); r.pacer != nil {
		r.pacer.close()
	}
	if r.groups != nil {
		r.groups.clear()
	}
	for _, local := range r.locals {
		local.clear()
	}
}

// Resolve resolves the current partition's firing alerts.
func (r *Result) Resolve(reason string) {
	if r.alerts != nil {
		for _, it := range r.groups.all() {
			r.alerts.abort(it, reason)
		}
	}
}

// Bytes is the size of what the query could shed: rows held for output, and groups that no window fills.
func (r *Result) Bytes() (bytes int64) {
	if r.pacer != nil {
		bytes = r.pacer.bytes()
	}
	if r.groups != nil {
		bytes += r.groups.Bytes()
	}
	return bytes
}

// Shed forgets the oldest held row, or the oldest group that can go. It reports whether there was one.
func (r *Result) Shed() bool {
	g := r.groups
	if r.pacer != nil && (g == nil || r.pacer.bytes() > g.Bytes()) && r.pacer.shed() {
		return true
	} else if g == nil {
		return false
	}
	for _, local := range r.locals {
		if id := local.first.Get(r.Scope.Rec); id != 0 && r.Leaving == aggregate.Never {
			local.forget(local.group(id))
		}
	}
	first := g.first.At(r.Scope.Rec)
	const tries = 8 // a group whose rows a window holds must wait for them, at the back
	for i := 0; i < tries && *first != 0; i++ {
		it := g.group(*first)
		if r.Leaving == aggregate.Never || g.rows.Get(it.rec) == 0 {
			if r.alerts != nil {
				r.alerts.abort(it, ReasonShed)
			}
			g.forget(it)
			return true
		} else if g.pins == nil {
			break
		}
		g.links.Remove(first, it.id, it.rec)
		g.links.Append(first, it.id, it.rec)
	}
	return false
}

// Abandon forgets the change in hand, after a failure.
func (r *Result) Abandon() {
	r.touched = r.touched[:0]
	r.out.discard()
}
