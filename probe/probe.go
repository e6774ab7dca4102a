// Package probe turns a Go struct into a receiver that has attributes, operations and events.
//
// The struct's members say what the probe is:
//
//   - An embedded Env is filled with a clock, a logger, the node's name and an emitter.
//   - A Var or a Getter with the tag `attribute:"name"` is an attribute. A Var may be `attribute:"name,writable"`.
//   - An Event with the tag `event:"name"` is a type of event, whose properties are its struct's fields.
//   - A method func(context.Context, P) (R, error) is an operation if P embeds Changes or Reads. It has the
//     method's name in snake case, and P's fields are its parameters.
//
// Fields of events and parameters are named by their json tags. Any member may have a doc tag, and a
// parameter may be `required:"true"` or `secret:"true"`. Operations and getters run concurrently with one another and with Run.
package probe

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"
)

// Starter is a probe with something to set up. An error keeps it from starting.
type Starter interface {
	Start(ctx context.Context, host component.Host) error
}

// Runner is a probe with work of its own. Run returns once ctx ends; what it emits until then is still sent.
type Runner interface {
	Run(ctx context.Context)
}

// Declarer is a probe whose members depend on its configuration. They add to those of its struct.
type Declarer interface {
	Declare() Members
}

// Changes marks the parameters of an operation that changes something, and so runs only where it is allowed.
// Its doc tag describes the operation.
type Changes struct{}

// Reads marks the parameters of an operation that changes nothing. Its doc tag describes the operation.
type Reads struct{}

// Settings are those that every probe has. Its config embeds them, with `mapstructure:",squash"`.
type Settings struct {
	// Subscribe lists EPL filters, such as process.exit(name = 'nginx'). If it is empty, everything is sent.
	Subscribe []string `mapstructure:"subscribe"`
	// Announce lists the attributes whose changes become probe.change events.
	Announce []string `mapstructure:"announce"`
}

// ProbeSettings implements Config.
func (s Settings) ProbeSettings() Settings { return s }

// Config is a probe's configuration.
type Config interface {
	ProbeSettings() Settings
}

// Env is what a probe is given. It is complete by the time of Start.
type Env struct {
	ID        component.ID
	Node      string // the host.name of its events
	Clock     clockwork.Clock
	Logger    *zap.Logger
	Telemetry component.TelemetrySettings

	instance *Instance
}

func (e *Env) bind(in *Instance, _ member) error {
	in.envs = append(in.envs, e)
	return nil
}

// Emit sends an event of a type that Declare gave. It never waits.
func (e *Env) Emit(event string, properties map[string]any) {
	e.instance.emit(event, Stamp{}, properties)
}

// Send is for a probe that makes log records itself, too many to Emit, and can push back on their source. It
// waits until the pipeline takes those that are subscribed to, or refuses them for good. Each attempt calls logs.
func (e *Env) Send(ctx context.Context, logs func() plog.Logs) error {
	subscribed := func() plog.Logs { return e.instance.subscriptions.Load().filter(logs()) }
	first := subscribed()
	count := first.LogRecordCount()
	if count == 0 {
		return nil
	}
	tried := false
	return e.instance.queue.deliver(ctx, count, func() plog.Logs {
		if tried {
			return subscribed()
		}
		tried = true
		return first
	})
}

// Flush waits until the pipeline has taken all that has been emitted.
func (e *Env) Flush(ctx context.Context) error { return e.instance.queue.flush(ctx) }

// Every does work now, then at the interval, and also when the interval is changed, until ctx ends.
func (e *Env) Every(ctx context.Context, interval *Var[time.Duration], work func()) {
	for ctx.Err() == nil {
		changed := interval.Changed()
		timer := e.Clock.NewTimer(interval.Get())
		work()
		select {
		case <-ctx.Done():
		case <-changed:
		case <-timer.Chan():
		}
		timer.Stop()
	}
}
