package devicereceiver

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// A connection waits with a small buffer of its own, and borrows a large one only while its reads come back full.
const (
	smallRead = 512
	largeRead = 16 << 10
)

// handshakeTimeout bounds both dialling and TLS.
const handshakeTimeout = 10 * time.Second

var largeBuffers = sync.Pool{New: func() any { return new([largeRead]byte) }}

// Why a connection ends.
var (
	errStopping = errors.New("stopping")
	errChanged  = errors.New("changed")
	errClosed   = errors.New("closed")
	errIdle     = errors.New("idle")
)

// hold runs talk, which must end soon after ctx, between a device.connect and a device.disconnect. It closes the
// connection, and returns why it ended.
func (s *session) hold(ctx context.Context, conn net.Conn, talk func() error) error {
	ended := s.connected(conn.RemoteAddr().String())
	err := talk()
	_ = conn.Close() // nothing of ours waits to be written
	switch {
	case errors.Is(context.Cause(ctx), errChanged):
		err = errChanged
	case ctx.Err() != nil:
		err = errStopping
	case err == nil:
		err = errClosed
	}
	ended(err.Error())
	return err
}

// read takes in all that a connection sends. It returns nil if the device closed it.
func (s *session) read(ctx context.Context, conn net.Conn) error {
	f := s.frontEnd
	in := linger(ctx, conn.Read, conn.SetReadDeadline, f.IdleTimeout)
	defer in.release()
	if f.store != nil && !f.framed() {
		return s.storeStream(ctx, in)
	}
	cutter, small := f.rule.NewCutter(), make([]byte, smallRead)
	var large *[largeRead]byte
	for {
		buffer := small
		if large != nil {
			buffer = large[:]
		}
		n, err := in.Read(buffer)
		p, closed := s.parcel(), errors.Is(err, io.EOF)
		if lost := cutter.Feed(buffer[:n], closed, p.add); lost != nil {
			err, closed = lost, false
		} else if err != nil {
			cutter.Abort(p.add)
		}
		if large != nil {
			largeBuffers.Put(large)
		}
		if f.store != nil {
			s.storeFrames(ctx, p)
		} else {
			s.send(p)
		}
		if large = nil; closed {
			return nil
		} else if err != nil {
			return err
		} else if n == len(buffer) {
			large = largeBuffers.Get().(*[largeRead]byte)
		}
	}
}
