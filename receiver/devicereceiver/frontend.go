package devicereceiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/netip"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/filestore"
	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// transport is the part of a front end that holds sockets.
type transport interface {
	// open takes what can fail at the start: addresses and certificates.
	open(ctx context.Context, host component.Host) error
	// serve returns once ctx has ended and its last frame is queued.
	serve(ctx context.Context)
	// close frees what open took, if anything.
	close()
}

// frontEnd is one entry of listen, dial or poll.
type frontEnd struct {
	FrontEnd
	Stream
	receiver      *deviceReceiver
	kind, address string
	bound         string // the address, with the port that the system chose
	transport     transport
	protocol      *decoder.Protocol
	rule          *framing.Rule
	store         *filestore.Store // nil unless frames are files
	pool          *pool
	certified     bool // devices are known by their certificates
	pollInterval  time.Duration

	rows     atomic.Pointer[assignment]
	assigned chan struct{} // holds a token once rows has changed

	connections, frames, failures, dropped, refused atomic.Int64
}

// assignment holds a front end's rows of the devices table.
type assignment struct {
	byID, byAddress map[string]row
}

// fileProtocol stands in for a decoder where frames are stored.
var fileProtocol = &decoder.Protocol{Name: "file", New: func() decoder.Decoder { return nil }}

func newFrontEnd(r *deviceReceiver, common FrontEnd, stream Stream, kind, address string) (f *frontEnd, err error) {
	f = &frontEnd{FrontEnd: common, Stream: stream, receiver: r, kind: kind, address: address, bound: address, assigned: make(chan struct{}, 1)}
	f.rows.Store(&assignment{})
	f.IdleTimeout = cmp.Or(f.IdleTimeout, defaultIdleTimeout)
	if f.Store != nil {
		f.protocol, f.MaxFrameSize, f.MaxUploadSize = fileProtocol, cmp.Or(f.MaxFrameSize, defaultMaxUpload), cmp.Or(f.MaxUploadSize, defaultMaxFile)
	} else if f.protocol, err = common.Decoder.Build(); err != nil {
		return nil, err
	}
	f.MaxFrameSize, f.MaxUploadSize = cmp.Or(f.MaxFrameSize, defaultMaxFrame), cmp.Or(f.MaxUploadSize, defaultMaxUpload)
	f.rule, err = f.Framing.Rule(f.protocol.Split, f.MaxFrameSize)
	return f, err
}

// framed reports whether the user has chosen a way to cut.
func (f *frontEnd) framed() bool { return f.Framing != framing.Config{} && !f.Framing.None }

func (f *frontEnd) label() string { return cmp.Or(f.Name, f.kind+"://"+f.bound) }

func (f *frontEnd) open(ctx context.Context, host component.Host) (err error) {
	if f.Store != nil {
		if f.store, err = f.Store.Open(ctx); err != nil {
			return err
		}
	}
	return f.transport.open(ctx, host)
}

// deviceAt returns the id of the device that a listener knows by an address, or by its certificate's name.
func (f *frontEnd) deviceAt(known string) string {
	return cmp.Or(f.rows.Load().byAddress[known].id, f.ID, known)
}

// knownAs leaves the port out by default, since it changes with each connection.
func knownAs(identify string, peer netip.AddrPort, secured *tls.ConnectionState) string {
	peer = netip.AddrPortFrom(peer.Addr().Unmap(), peer.Port())
	switch {
	case identify == byPort:
		return peer.String()
	case identify == byCertificate && secured != nil && len(secured.PeerCertificates) > 0:
		certificate := secured.PeerCertificates[0]
		return cmp.Or(certificate.Subject.CommonName, cmp.Or(certificate.DNSNames...), certificate.SerialNumber.String())
	}
	return peer.Addr().String()
}

func newListener(r *deviceReceiver, config *Listener) (*frontEnd, error) {
	f, err := newFrontEnd(r, config.FrontEnd, config.Stream, "tcp", cmp.Or(config.TCP, config.UDP, config.HTTP, "none"))
	if err != nil {
		return nil, err
	}
	switch f.certified = config.Identify == byCertificate; {
	case config.UDP != "":
		f.kind, f.transport = "udp", &udpListener{frontEnd: f, config: config}
	case config.HTTP != "":
		f.kind, f.transport = "http", &httpListener{frontEnd: f, config: config}
	default:
		f.transport = &tcpListener{frontEnd: f, config: config}
	}
	return f, nil
}
