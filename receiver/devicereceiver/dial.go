package devicereceiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/otelcol-reflex/reflex/internal/decoders/modbus"
)

// The pause before another try doubles from the first to the longest. A connection that outlasts that resets it.
const (
	firstPause   = 200 * time.Millisecond
	longestPause = 20 * time.Second
)

const defaultUnit = 1

func newBackOff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5}
}

// target is a device that is called.
type target struct {
	id, address string
	unit        int
}

// caller keeps a connection to its front end's own address, and to that of each of its rows.
type caller struct {
	*frontEnd
	security configoptional.Optional[configtls.ClientConfig]
	secure   *tls.Config // nil for plain TCP
	unit     int
	talk     func(ctx context.Context, s *session, conn net.Conn, t target) error
}

func newDialer(r *deviceReceiver, config *Dialer) (*frontEnd, error) {
	f, err := newFrontEnd(r, config.FrontEnd, config.Stream, "dial", config.TCP)
	if err != nil {
		return nil, err
	}
	f.transport = &caller{frontEnd: f, security: config.TLS, unit: defaultUnit, talk: func(ctx context.Context, s *session, conn net.Conn, _ target) error {
		return s.read(ctx, conn)
	}}
	return f, nil
}

func newPoller(r *deviceReceiver, config *Poller) (*frontEnd, error) {
	f, err := newFrontEnd(r, config.FrontEnd, Stream{}, "modbus", config.Modbus)
	if err != nil {
		return nil, err
	}
	registers, err := modbus.MapOf(f.protocol)
	if err != nil {
		return nil, err
	}
	f.pollInterval = cmp.Or(config.Interval, defaultInterval)
	c := &caller{frontEnd: f, security: config.TLS, unit: *cmp.Or(config.Unit, new(defaultUnit))}
	c.talk = func(ctx context.Context, s *session, conn net.Conn, t target) error {
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		s.decoder = registers
		return s.poll(ctx, &modbus.Poller{Map: registers, Conn: conn, Unit: byte(t.unit), Timeout: cmp.Or(config.Timeout, defaultPollTimeout)})
	}
	f.transport = c
	return f, nil
}

func (c *caller) open(ctx context.Context, _ component.Host) (err error) {
	if c.security.HasValue() && !c.security.Get().Insecure {
		c.secure, err = c.security.Get().LoadTLSConfig(ctx)
	}
	return err
}

func (*caller) close() {}

func (c *caller) targets() map[target]bool {
	targets := map[target]bool{}
	if c.address != "" {
		id := c.address
		if c.unit != defaultUnit { // several units may be behind one gateway
			id = fmt.Sprint(id, "/", c.unit)
		}
		targets[target{cmp.Or(c.ID, id), c.address, c.unit}] = true
	}
	for _, r := range c.rows.Load().byID {
		targets[target{r.id, r.address, *cmp.Or(r.unit, &c.unit)}] = true
	}
	return targets
}

func (c *caller) serve(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	running := map[target]context.CancelCauseFunc{}
	for ctx.Err() == nil {
		wanted := c.targets()
		for t, hangUp := range running {
			if !wanted[t] {
				hangUp(errChanged)
				delete(running, t)
			}
		}
		for t := range wanted {
			if running[t] == nil {
				ctx, hangUp := context.WithCancelCause(ctx)
				running[t] = hangUp
				calls.Go(func() { c.keepCalling(ctx, t) })
			}
		}
		select {
		case <-ctx.Done():
		case <-c.assigned:
		}
	}
}

// keepCalling reports a device that cannot be reached once, and not at each try.
func (c *caller) keepCalling(ctx context.Context, t target) {
	for pauses, reported := newBackOff(), false; ; {
		s := c.with(t.id)
		conn, err := c.dial(ctx, t.address)
		if err == nil {
			since := c.receiver.Clock.Now()
			c.connections.Add(1)
			reason := s.hold(ctx, conn, func() error { return c.talk(ctx, s, conn, t) })
			c.connections.Add(-1)
			if c.receiver.Clock.Since(since) > longestPause || errors.Is(reason, errHungUp) {
				pauses.Reset()
			}
		} else if !reported && ctx.Err() == nil {
			s.fail(nil, err)
		}
		if reported = err != nil; !c.receiver.pause(ctx, pauses.NextBackOff()) {
			return
		}
	}
}

func (c *caller) dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: handshakeTimeout}
	if c.secure != nil {
		return (&tls.Dialer{NetDialer: dialer, Config: c.secure}).DialContext(ctx, "tcp", address)
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// errHungUp is no fault: many devices close a connection that is quiet between polls.
var errHungUp = fmt.Errorf("%w", errClosed)

// poll reads a device's registers now, and then at each interval. Polls that fall due while one waits are skipped.
func (s *session) poll(ctx context.Context, poller *modbus.Poller) error {
	ticker := s.frontEnd.receiver.Clock.NewTicker(s.frontEnd.pollInterval)
	defer ticker.Stop()
	for answered := false; ; answered = true {
		frame, err := poller.Poll()
		if answered && errors.Is(err, modbus.ErrClosed) {
			return errHungUp
		} else if err != nil {
			if ctx.Err() == nil {
				s.fail(nil, err)
			}
			return err
		}
		p := s.parcel()
		p.add(frame, nil)
		s.send(p)
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.Chan():
		}
	}
}
