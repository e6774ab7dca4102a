//go:generate go tool mdatagen metadata.yaml

// Package devicereceiver takes in field devices.
//
// Front ends hold connections and cut frames. Each protocol has a pool: a bounded queue, and workers that decode
// and send. A device's frames all go to one worker, and so stay in order.
package devicereceiver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/receiver"

	_ "github.com/otelcol-reflex/reflex/internal/decoders" // the bundled ones
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/devicereceiver/internal/metadata"
)

// drainTime is how long a stopping receiver waits for the pipeline to take what is queued.
const drainTime = 10 * time.Second

// NewFactory returns the factory of the device receiver.
func NewFactory() receiver.Factory {
	return probe.NewFactory(metadata.Type, metadata.LogsStability, func() *Config { return &Config{QueueSize: defaultQueueSize} }, newReceiver)
}

type deviceReceiver struct {
	probe.Env
	Devices   probe.Getter[[]deviceStatus]   `attribute:"devices" doc:"Every known device, with its rate and its last error"`
	FrontEnds probe.Getter[[]frontEndStatus] `attribute:"front_ends" doc:"The front ends, with their connections and counts"`

	config    *Config
	frontEnds []*frontEnd
	pools     map[string]*pool
	events    []probe.EventType
	roster    *roster
	table     *table // nil without `devices`

	// draining outlasts the front ends, so that what they have read is still sent.
	draining  context.Context
	abandon   context.CancelFunc
	unobserve func() error
}

func newReceiver(config *Config) (*deviceReceiver, error) {
	r := &deviceReceiver{config: config, pools: map[string]*pool{}, events: slices.Clone(ownEvents), roster: newRoster()}
	r.Devices = func(context.Context) ([]deviceStatus, error) { return r.roster.list(r.Clock.Now()), nil }
	r.FrontEnds = func(context.Context) ([]frontEndStatus, error) { return r.listFrontEnds(), nil }
	err := errors.Join(addAll(r, "listen", config.Listen, newListener), addAll(r, "dial", config.Dial, newDialer), addAll(r, "poll", config.Poll, newPoller))
	if config.Devices != nil {
		r.table = &table{Table: config.Devices, receiver: r}
	}
	return r, err
}

func addAll[C any](r *deviceReceiver, key string, configs []C, build func(*deviceReceiver, *C) (*frontEnd, error)) error {
	for i := range configs {
		f, err := build(r, &configs[i])
		if err == nil {
			err = r.add(f)
		}
		if err != nil {
			return fmt.Errorf("%s::%d: %w", key, i, err)
		}
	}
	return nil
}

func (r *deviceReceiver) add(f *frontEnd) (err error) {
	if f.Name != "" && slices.ContainsFunc(r.frontEnds, func(other *frontEnd) bool { return other.Name == f.Name }) {
		return fmt.Errorf("two front ends are named %q", f.Name)
	} else if f.address == "" && r.config.Devices == nil {
		return errors.New("it has no address, and there is no `devices` table to give it any")
	}
	if r.pools[f.protocol.Name] == nil {
		r.pools[f.protocol.Name] = newPool(r)
	}
	f.pool, r.frontEnds = r.pools[f.protocol.Name], append(r.frontEnds, f)
	r.events, err = mergeEvents(r.events, f.protocol.Events)
	return err
}

// Declare implements probe.Declarer.
func (r *deviceReceiver) Declare() probe.Members { return probe.Members{Events: r.events} }

// Start implements probe.Starter.
func (r *deviceReceiver) Start(ctx context.Context, host component.Host) (err error) {
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	r.draining, r.abandon = context.WithCancel(context.Background())
	for _, f := range r.frontEnds {
		if err := f.open(ctx, host); err != nil {
			return fmt.Errorf("%s: %w", f.label(), err)
		}
	}
	if r.table != nil {
		if err := r.table.open(ctx); err != nil {
			return fmt.Errorf("devices: %w", err)
		}
	}
	r.unobserve, err = r.observe()
	return err
}

// Run implements probe.Runner.
func (r *deviceReceiver) Run(ctx context.Context) {
	defer r.close()
	var reading, decoding sync.WaitGroup
	for _, p := range r.pools {
		decoding.Go(p.run)
	}
	for _, f := range r.frontEnds {
		reading.Go(func() { f.transport.serve(ctx) })
	}
	if r.table != nil {
		reading.Go(func() { r.table.follow(ctx) })
	}
	<-ctx.Done()
	defer r.Clock.AfterFunc(drainTime, r.abandon).Stop()
	reading.Wait()
	for _, p := range r.pools {
		p.close()
	}
	decoding.Wait()
}

func (r *deviceReceiver) close() {
	r.abandon()
	for _, f := range r.frontEnds {
		f.transport.close()
	}
	if r.table != nil {
		r.table.close()
	}
	if r.unobserve != nil {
		_ = r.unobserve() // it cannot fail once it was registered
	}
}
