package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/pause"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

const (
	mebibyte = 1 << 20
	// batchBytes is where a batch for the pipeline stops growing.
	batchBytes = mebibyte
	// firstPause and longestPause bound the waits between attempts, as an outbox's are by default.
	firstPause, longestPause = 250 * time.Millisecond, 10 * time.Second
	// shutdownGrace is how long a stopping receiver waits for the batch in hand, so that it need not come again.
	shutdownGrace = 3 * time.Second
)

// ReceiverConfig holds the settings that every broker's receiver has.
type ReceiverConfig struct {
	Connection Connection `mapstructure:",squash"`
	// Decoder is a device decoder, otlp_proto or otlp_json.
	Decoder decoder.Config `mapstructure:"decoder"`
	// Prefetch is how many messages may be unacknowledged at once.
	Prefetch int `mapstructure:"prefetch"`
	// MaxMessageMiB is the size past which a message is set aside undecoded.
	MaxMessageMiB int               `mapstructure:"max_message_mib"`
	DeadLetters   DeadLettersConfig `mapstructure:"dead_letters"`
}

// DefaultReceiverConfig returns the defaults.
func DefaultReceiverConfig(protocol Protocol) ReceiverConfig {
	return ReceiverConfig{
		Connection: defaultConnection(protocol), Decoder: decoder.Config{Type: "json"}, Prefetch: 500, MaxMessageMiB: 16,
		DeadLetters: DeadLettersConfig{Directory: "dead-letters", MaxMiB: 1024},
	}
}

// Validate implements confmap's Validator.
func (c ReceiverConfig) Validate() error {
	_, err := newReader(c, "", "")
	if c.Prefetch < 1 || c.Prefetch > math.MaxUint16 {
		err = errors.Join(err, errors.New("prefetch must be from 1 to 65535"))
	}
	if c.MaxMessageMiB < 1 {
		err = errors.Join(err, errors.New("max_message_mib must be at least 1"))
	}
	return err
}

// Schemas declares the events that a decoder gives.
func Schemas(config decoder.Config) (string, error) {
	reader, err := newReader(ReceiverConfig{Decoder: config}, "", "")
	return reader.schemas(), err
}

// Receiver passes a subscription's messages down a pipeline, in order, and reconnects for ever.
//
// A message is settled only once the pipeline has taken it, or the dead letters have. While the pipeline
// refuses for now, the batch is held rather than handed back: that keeps the order, and spends none of
// the redeliveries that a broker allows.
type Receiver struct {
	config      ReceiverConfig
	subscribe   Subscribe
	next        consumer.Logs
	reader      *reader
	deadLetters deadLetters
	watch       *watch
	withdraw    registry.Withdraw

	stop, abort context.CancelFunc
	work        context.Context // outlasts stop, until abort
	stopped     chan struct{}
}

// NewReceiver returns a receiver, and declares its events to the rules.
func NewReceiver(settings receiver.Settings, config ReceiverConfig, subscribe Subscribe, next consumer.Logs) (receiver.Logs, error) {
	watch, err := newWatch(settings)
	if err != nil {
		return nil, err
	}
	reader, err := newReader(config, probe.NodeName(settings.TelemetrySettings), settings.ID.String())
	if err != nil {
		return nil, err
	}
	return &Receiver{
		config: config, subscribe: subscribe, next: next, reader: reader, watch: watch,
		deadLetters: newDeadLetters(config.DeadLetters, settings.ID),
		withdraw:    registry.PublishSchemas(settings.ID, reader.schemas()),
	}, nil
}

// Start implements component.Component. A broker that is down is no error.
func (r *Receiver) Start(ctx context.Context, host component.Host) error {
	if err := errors.Join(r.config.Connection.check(ctx), r.deadLetters.check()); err != nil {
		return err
	}
	if platform := probe.FindPlatform(host); platform != nil { // its name for this node is the one that operations go by
		r.reader.events.Node = platform.Node()
	}
	r.watch.start(host)
	r.stopped = make(chan struct{})
	r.work, r.abort = context.WithCancel(context.Background())
	ctx, r.stop = context.WithCancel(r.work)
	go r.run(ctx)
	return nil
}

// Shutdown implements component.Component.
func (r *Receiver) Shutdown(ctx context.Context) error {
	r.withdraw()
	if r.stopped != nil {
		ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
		defer cancel()
		defer context.AfterFunc(ctx, r.abort)()
		r.stop()
		<-r.stopped
		r.abort()
	}
	return nil
}

func newPauses() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, longestPause
	return pauses
}

func (r *Receiver) run(ctx context.Context) {
	defer close(r.stopped)
	for pauses := newPauses(); ; {
		link, err := open(ctx, r.config.Connection, func(ctx context.Context, socket *Socket) (Subscription, error) {
			return r.subscribe(ctx, socket, r.config.Prefetch)
		})
		if err == nil {
			began := time.Now()
			r.watch.subscribed()
			err = r.consume(ctx, link)
			r.watch.unsubscribed()
			if time.Since(began) > longestPause { // not one that is thrown out as soon as it is in
				pauses.Reset()
			}
		}
		if ctx.Err() != nil {
			return
		}
		r.watch.trouble(brokerDown, fmt.Errorf("no messages can be received, and it will be tried again: %w", err))
		if !pause.For(ctx, pauses.NextBackOff()) {
			return
		}
	}
}

// consume returns why the subscription ended, having closed it.
func (r *Receiver) consume(ctx context.Context, link *link[Subscription]) error {
	// Messages gather in the inbox while the pipeline is busy, so batches grow with the load and none waits to fill.
	inbox := make(chan *Incoming, r.config.Prefetch)
	live, end := context.WithCancelCause(ctx)
	go func() {
		defer close(inbox)
		end(r.fill(live, link.session, inbox))
	}()
	defer func() {
		end(nil)
		link.close()
		for range inbox { // until fill has returned
		}
	}()

	for first := range inbox {
		batch, ended := gather(first, inbox), live.Err() != nil
		if ended { // the others will come again
			batch = slices.DeleteFunc(batch, func(m *Incoming) bool { return m.Receipt != nil })
		}
		if err := r.take(ctx, batch); err != nil {
			return err
		} else if ended {
			continue
		}
		var err error
		if late := link.bounded(r.work, func(ctx context.Context) { err = link.session.Settle(ctx, batch) }); err != nil {
			end(cmp.Or(late, err))
		}
	}
	return context.Cause(live)
}

func (r *Receiver) fill(ctx context.Context, subscription Subscription, inbox chan<- *Incoming) error {
	for {
		m, err := subscription.Receive(ctx)
		if err != nil {
			return err
		}
		r.reader.admit(m, time.Now())
		select {
		case inbox <- m:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func gather(first *Incoming, inbox <-chan *Incoming) []*Incoming {
	batch := append(make([]*Incoming, 0, 1+len(inbox)), first)
	for size := len(first.Body); size < batchBytes && len(batch) < cap(batch); {
		m := <-inbox
		batch, size = append(batch, m), size+len(m.Body)
	}
	return batch
}

// take returns once the broker may forget the batch, or with an error if ctx ends first.
func (r *Receiver) take(ctx context.Context, batch []*Incoming) error {
	r.reader.load(batch)
	if err := r.deliver(ctx, batch); err != nil {
		return err
	}
	var poison []*Incoming
	for _, m := range batch {
		if m.Fault = cmp.Or(m.Fault, m.blemish); m.Fault != nil {
			poison = append(poison, m)
		}
	}
	if poison == nil {
		return nil
	}
	err := r.insist(ctx, deadLettersFailed, func() error { return r.deadLetters.add(poison) })
	if err == nil {
		r.watch.setAside(poison, r.deadLetters.path)
	}
	return err
}

// deliver offers a batch until the pipeline has taken it. If that refuses for good, it finds the messages at fault.
func (r *Receiver) deliver(ctx context.Context, batch []*Incoming) error {
	err := r.insist(ctx, pipelineRefusing, func() error { return r.offer(r.reader.records(batch)) })
	switch {
	case !consumererror.IsPermanent(err):
		return err
	case len(batch) > 1:
		for i := range batch {
			if err := r.deliver(ctx, batch[i:i+1]); err != nil {
				return err
			}
		}
	case batch[0].Fault == nil:
		batch[0].Fault = fmt.Errorf("the pipeline refused it: %s", err.Error())
		if err := r.insist(ctx, pipelineRefusing, func() error { return r.offer(r.reader.failure(batch[0])) }); !consumererror.IsPermanent(err) {
			return err
		}
	}
	return nil
}

func (r *Receiver) offer(logs plog.Logs) error {
	count := logs.LogRecordCount()
	if count == 0 {
		return nil
	}
	ctx := r.watch.records.StartLogsOp(r.work)
	err := r.next.ConsumeLogs(ctx, logs)
	r.watch.records.EndLogsOp(ctx, r.config.Decoder.Type, count, err)
	return err
}

// insist repeats an attempt until it succeeds, fails for good, or ctx ends.
func (r *Receiver) insist(ctx context.Context, kind outbox.Trouble, attempt func() error) error {
	for pauses := newPauses(); ; {
		err := attempt()
		if err == nil || consumererror.IsPermanent(err) {
			r.watch.untroubled()
			return err
		}
		r.watch.trouble(kind, fmt.Errorf("messages wait at the broker: %w", err))
		if !pause.For(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}
