package cluster

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// replica is a partition's state: a function of its log, and of nothing else.
type replica struct {
	group     string
	partition int

	state   *evaluator.Evaluator    // nil before the log's first edition
	edition int64                   // the number of the latest
	queued  []byte                  // that edition's entry, while an earlier one has yet to take over
	firing  map[string]*match.Match // the alerts that are not yet resolved, for consoles
	calls   openCalls
}

// mostFiring alerts of a partition are shown. Later ones fire and are resolved all the same.
const mostFiring = 10_000

// drain takes the matches that entries have given.
func (r *replica) drain() []*match.Match {
	if r.state == nil {
		return nil
	}
	matches := r.state.Drain()
	r.follow(matches)
	return matches
}

func (r *replica) follow(matches []*match.Match) {
	if r.firing == nil {
		r.firing = map[string]*match.Match{}
	}
	for _, m := range matches {
		if m.State == epl.Resolved {
			delete(r.firing, m.Group+m.Name)
		} else if m.State == epl.Firing && len(r.firing) < mostFiring {
			r.firing[m.Group+m.Name] = m
		}
	}
}

// apply runs an entry, and reports whether it must be applied again to finish. The caller drains
// the matches in between. A malformed entry changes nothing.
func (r *replica) apply(entry []byte, offset int64, stamp time.Time) (again bool, err error) {
	wall := stamp.Add(time.Millisecond) // the stamp is cut to its millisecond, and no event may seem to be from the future
	in := wire.NewReader(entry)
	switch kind := entryKind(in.Uint()); {
	case kind == editionEntry:
		return false, r.meet(entry, decodeEdition(in), offset, wall)
	case kind == 0 || kind > editionEntry:
		return false, unknownKind(kind)
	case r.state == nil:
	case kind == tickEntry:
		if _, successor := r.state.Rules(); successor == nil && r.queued != nil {
			queued := r.queued
			r.queued = nil
			err = r.meet(queued, decodeEdition(wire.NewReader(queued[1:])), offset, wall)
		}
		r.calls.expire(wall)
		return r.state.Tick(wall), err
	case kind == parcelEntry:
		call := in.Fixed()
		return false, r.state.AdmitParcel(wall, in.Rest(), func(hash uint64) bool { return r.calls.begin(hash, call, wall) })
	case kind == answerEntry:
		r.calls.answer(in.Fixed(), in.Fixed(), in.Bool())
	case kind == untakenEntry:
		r.state.Taken(0, match.DecodeAll(in))
	case kind == reportEntry:
		r.state.Report(in.Text(), in.Text(), in.Text(), in.Text())
	}
	return false, in.Err()
}

// meet takes an edition. Each new owner writes the latest again, which is when untaken actions get another try.
func (r *replica) meet(entry []byte, e edition, offset int64, wall time.Time) error {
	if r.state != nil {
		if e.number < r.edition {
			return nil
		}
		if _, successor := r.state.Rules(); successor != nil {
			if e.number > r.edition {
				r.edition, r.queued = e.number, slices.Clone(entry)
			}
			return nil
		}
	}
	content, err := unpack(e.packed)
	if err != nil {
		return err
	}
	if r.state == nil {
		origin := fmt.Sprintf("%s%s/%d/%d", Origin(r.group), e.nonce, r.partition, offset)
		r.state, err = evaluator.NewPartition(content, origin, r.partition, wall)
	} else {
		err = r.state.Adopt(content, e.from)
	}
	if err == nil {
		r.edition, r.queued = e.number, nil
	}
	return err
}

// Origin is what the origin of each of a cluster's matches begins with.
func Origin(group string) string { return group + "/" }

// snapshot copies the state as it is before the entry at position. The result may be called while the replica goes on.
func (r *replica) snapshot(position int64) func(io.Writer) error {
	header := newRecord(snapshotRecord)
	header.Int(position)
	header.Int(r.edition)
	header.Bytes(r.queued)
	r.calls.encode(&header)
	state, firing := r.state.Snapshot(), slices.Collect(maps.Values(r.firing))
	return func(out io.Writer) error {
		match.EncodeAll(&header, firing, func() {})
		_, err := out.Write(header)
		if err == nil {
			_, err = state.WriteTo(out)
		}
		return err
	}
}

// positionOf returns where in the log a snapshot was taken.
func positionOf(snapshot []byte) (int64, error) {
	in, err := openRecord(snapshot, snapshotRecord)
	if err != nil {
		return 0, err
	}
	return in.Int(), in.Err()
}

func (r *replica) restore(snapshot []byte) error {
	in, err := openRecord(snapshot, snapshotRecord)
	if err != nil {
		return err
	}
	in.Int()
	r.state, r.edition, r.queued = new(evaluator.Evaluator), in.Int(), nil
	if queued := in.Bytes(); len(queued) > 0 {
		r.queued = slices.Clone(queued)
	}
	r.calls = decodeOpenCalls(in)
	r.follow(match.DecodeAll(in))
	return r.state.Restore(in.Rest())
}
