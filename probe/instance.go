package probe

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
)

// The attributes that every event has.
const (
	NodeKey = "host.name"
	UIDKey  = "log.record.uid"
)

// lastWords is how long a stopping probe waits for the pipeline to take its last events.
const lastWords = 3 * time.Second

// Instance is a probe as the collector and the platform see it.
type Instance struct {
	env           Env
	envs          []*Env // the probe's own
	probe         any
	description   Description
	common        common
	subscriptions atomic.Pointer[subscriptions]
	announcer     announcer
	queue         *queue

	withdraw func()
	running  atomic.Bool
	stop     context.CancelFunc
	work     sync.WaitGroup
}

// common holds the members that every probe has.
type common struct {
	Subscribe Var[[]string] `attribute:"subscribe,writable" doc:"EPL filters that choose the events to send; with none, all are sent"`
	Announce  Var[[]string] `attribute:"announce,writable" doc:"The attributes whose changes become probe.change events"`
	Change    Event[change] `event:"probe.change" doc:"An announced attribute has changed"`
}

// New makes an instance of a probe, which is a pointer to a struct. Components that are no receivers use it
// to be probes too; the others use NewFactory.
func New(id component.ID, probe any, settings Settings, telemetry component.TelemetrySettings) (*Instance, error) {
	in := &Instance{probe: probe, description: Description{ID: id.String()}, withdraw: func() {}}
	in.env = Env{ID: id, Clock: clockwork.NewRealClock(), Logger: telemetry.Logger, Telemetry: telemetry, instance: in}
	in.announcer = announcer{instance: in, woken: make(chan struct{}, 1), last: map[string]string{}}
	in.queue = newQueue(&in.env)
	for _, part := range []any{probe, &in.common} {
		if err := in.derive(part); err != nil {
			return nil, err
		}
	}
	if err := in.description.Validate(); err != nil {
		return nil, err
	}
	in.common.Subscribe.Check, in.common.Announce.Check = in.subscribe, in.announcer.check
	if err := in.subscribe(settings.Subscribe); err != nil {
		return nil, fmt.Errorf("subscribe: %w", err)
	}
	if err := in.announcer.check(settings.Announce); err != nil {
		return nil, fmt.Errorf("announce: %w", err)
	}
	in.common.Subscribe.Set(append([]string{}, settings.Subscribe...))
	in.common.Announce.Set(append([]string{}, settings.Announce...))
	return in, nil
}

// Description says what the probe is. The caller must not change it.
func (in *Instance) Description() *Description { return &in.description }

// Publish makes the probe known to the rules and the platform until its Shutdown, and says where its events go.
func (in *Instance) Publish(next consumer.Logs) {
	in.queue.next, in.withdraw = next, published.add(in.description.ID, in)
}

// Running reports whether the probe has started and not stopped.
func (in *Instance) Running() bool { return in.running.Load() }

// Start implements component.Component. It follows Publish.
func (in *Instance) Start(ctx context.Context, host component.Host) error {
	if platform := FindPlatform(host); platform != nil {
		in.env.Node = platform.Node()
		platform.Restore(ctx, in)
	} else {
		in.env.Node = NodeName(in.env.Telemetry)
	}
	for _, env := range in.envs {
		*env = in.env
	}
	if starter, ok := in.probe.(Starter); ok {
		if err := starter.Start(ctx, host); err != nil {
			return err
		}
	}
	ctx, in.stop = context.WithCancel(context.Background())
	in.queue.start()
	in.running.Store(true)
	in.work.Go(func() { in.announcer.run(ctx) })
	if runner, ok := in.probe.(Runner); ok {
		in.work.Go(func() { runner.Run(ctx) })
	}
	return nil
}

// Shutdown implements component.Component.
func (in *Instance) Shutdown(ctx context.Context) error {
	in.withdraw()
	if in.running.Swap(false) {
		in.stop()
		in.work.Wait()
		ctx, cancel := context.WithTimeout(ctx, lastWords)
		defer cancel()
		in.queue.close(ctx)
	}
	return nil
}

// Read returns an attribute's value.
func (in *Instance) Read(ctx context.Context, name string) (any, error) {
	attribute, err := in.description.Attribute(name)
	if err != nil {
		return nil, err
	}
	value, err := attribute.Read(ctx)
	if duration, ok := value.(time.Duration); ok {
		value = duration.String()
	}
	return value, err
}

// Write changes an attribute. Whether that is allowed is the caller's business.
func (in *Instance) Write(ctx context.Context, name string, value any) error {
	attribute, err := in.description.Attribute(name)
	if err != nil {
		return err
	}
	if !attribute.Writable {
		return Errorf(Invalid, "%s.%s is read-only", in.description.ID, name)
	}
	if value, err = attribute.Type.Convert(value); err != nil {
		return Errorf(Invalid, "%s: %w", name, err)
	}
	defer in.announcer.wake()
	return attribute.Write(ctx, value)
}

// Call runs an operation. Whether that is allowed is the caller's business.
func (in *Instance) Call(ctx context.Context, name string, arguments map[string]any) (any, error) {
	operation, err := in.description.Operation(name)
	if err != nil {
		return nil, err
	}
	if arguments, err = operation.Check(arguments); err != nil {
		return nil, err
	}
	return operation.Call(ctx, arguments)
}

func (in *Instance) subscribe(filters []string) error {
	compiled, err := compileSubscriptions(filters, &in.description)
	if err == nil {
		in.subscriptions.Store(compiled)
	}
	return err
}

func (in *Instance) emit(event string, stamp Stamp, properties map[string]any) {
	for name, value := range properties {
		if duration, ok := value.(time.Duration); ok {
			properties[name] = duration.String()
		}
	}
	properties[NodeKey] = in.env.Node
	if in.subscriptions.Load().admit(event, properties) {
		in.queue.add(event, stamp, properties)
	}
}

// NodeName returns the host.name of the collector's own resource, else the machine's name.
func NodeName(telemetry component.TelemetrySettings) string {
	if name, ok := telemetry.Resource.Attributes().Get(NodeKey); ok {
		return name.AsString()
	}
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
}
