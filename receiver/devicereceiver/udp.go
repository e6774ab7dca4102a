package devicereceiver

import (
	"cmp"
	"context"
	"net"
	"net/netip"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"
)

const (
	maxDatagram = 1 << 16
	// socketBuffer rides out a burst. The system may grant less: on Linux, net.core.rmem_max.
	socketBuffer = 8 << 20
)

type udpListener struct {
	*frontEnd
	config *Listener
	socket *net.UDPConn
}

func (u *udpListener) open(context.Context, component.Host) error {
	address, err := net.ResolveUDPAddr("udp", u.address)
	if err != nil {
		return err
	}
	if address.IP.IsMulticast() {
		u.socket, err = net.ListenMulticastUDP("udp", nil, address)
	} else {
		u.socket, err = net.ListenUDP("udp", address)
	}
	if err != nil {
		return err
	}
	u.bound = u.socket.LocalAddr().String()
	_ = u.socket.SetReadBuffer(socketBuffer) // it works with the usual size too
	return nil
}

func (u *udpListener) close() {
	if u.socket != nil {
		_ = u.socket.Close()
	}
}

func (u *udpListener) serve(ctx context.Context) {
	var peer netip.AddrPort
	in := linger(ctx, func(into []byte) (n int, err error) {
		n, peer, err = u.socket.ReadFromUDPAddrPort(into)
		return n, err
	}, u.socket.SetReadDeadline, 0)
	defer in.release()
	sessions, _ := simplelru.NewLRU[netip.AddrPort, *session](cmp.Or(u.config.MaxConnections, defaultMaxConnections), nil) // the size is positive
	buffer, warned := make([]byte, maxDatagram), false
	for {
		n, err := in.Read(buffer)
		if err != nil {
			if ctx.Err() != nil || !u.receiver.pause(ctx, acceptPause) {
				return
			}
			u.receiver.Logger.Warn("A datagram cannot be received", zap.String("front_end", u.label()), zap.Error(err))
			continue
		}
		s, ok := sessions.Get(peer)
		if !ok {
			s = u.called(knownAs(u.config.Identify, peer, nil))
			sessions.Add(peer, s)
		}
		if !s.lane.offer(s.message(buffer[:n], u.framed() || n > u.MaxFrameSize)) && !warned {
			warned = true
			u.receiver.Logger.Error("The queue is full, so datagrams are dropped, and from now on only counted", zap.String("front_end", u.label()))
		}
	}
}

// message makes a parcel of a datagram or an upload: one frame, unless it is cut.
func (s *session) message(whole []byte, cut bool) *parcel {
	p := s.parcel()
	if cut {
		cutter := s.frontEnd.rule.NewCutter()
		_ = cutter.Feed(whole, true, p.add) // the error is in the parcel, and no stream is left to close
	} else if len(whole) > 0 {
		p.add(whole, nil)
	}
	return p
}
