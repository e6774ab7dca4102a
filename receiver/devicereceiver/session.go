package devicereceiver

import (
	"context"
	"time"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// session is one stream of frames: a connection, an upload, or one peer's datagrams.
type session struct {
	frontEnd *frontEnd
	lane     *lane
	decoder  decoder.Decoder // only the lane's worker touches it
	known    string          // what a listener knows the device by
	device   string          // set if that does not depend on the table
}

// called returns the session of a device that has called a listener.
func (f *frontEnd) called(known string) *session {
	return &session{frontEnd: f, lane: f.pool.laneOf(f.deviceAt(known)), known: known}
}

// with returns a session with a device whose id is settled.
func (f *frontEnd) with(device string) *session {
	return &session{frontEnd: f, lane: f.pool.laneOf(device), device: device}
}

// parcel begins a parcel of what has just arrived. The id is looked up each time, so an open connection follows the table.
func (s *session) parcel() *parcel {
	p := parcels.Get().(*parcel)
	f := s.frontEnd
	p.session, p.origin = s, decoder.Origin{Device: s.device, Protocol: f.protocol.Name, Time: f.receiver.Clock.Now(), Proven: f.certified}
	if s.device == "" {
		p.origin.Device = f.deviceAt(s.known)
	}
	return p
}

// Decode implements decoder.Decoder. The decoder is made here so that a panic in that is caught too.
func (s *session) Decode(frame []byte, out *decoder.Output) error {
	if s.decoder == nil {
		s.decoder = s.frontEnd.protocol.New()
	}
	return s.decoder.Decode(frame, out)
}

// send queues a parcel, and waits for room. It gives up only when the receiver does.
func (s *session) send(p *parcel) {
	_ = s.lane.add(s.frontEnd.receiver.draining, p) // add counts what it drops
}

// note queues an event of the receiver's own, in its place among the device's frames.
func (s *session) note(event func(*decoder.Output)) {
	p := s.parcel()
	p.note = event
	s.send(p)
}

// fail queues a device.error.
func (s *session) fail(data []byte, err error) {
	p := s.parcel()
	p.add(data, err)
	s.send(p)
}

// report is fail for a caller that must not wait for room.
func (s *session) report(err error) (queued bool) {
	p := s.parcel()
	p.add(nil, err)
	return s.lane.offer(p)
}

// connected announces a connection, and returns the function that announces its end.
func (s *session) connected(peer string) (ended func(reason string)) {
	f := s.frontEnd
	since, p := f.receiver.Clock.Now(), s.parcel()
	device := p.origin.Device
	describe := func(out *decoder.Output, event string) {
		out.Event(event)
		out.String("peer", peer)
		out.String("front_end", f.label())
	}
	f.receiver.roster.connect(device, f, 1)
	p.note = func(out *decoder.Output) { describe(out, connectEvent) }
	s.send(p)
	return func(reason string) {
		lasted := f.receiver.Clock.Since(since)
		f.receiver.roster.connect(device, f, -1)
		s.note(func(out *decoder.Output) {
			describe(out, disconnectEvent)
			out.String("reason", reason)
			out.Float("duration_seconds", lasted.Seconds())
		})
	}
}

// pause reports whether the time passed before ctx ended.
func (r *deviceReceiver) pause(ctx context.Context, span time.Duration) bool {
	timer := r.Clock.NewTimer(span)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.Chan():
		return true
	}
}
