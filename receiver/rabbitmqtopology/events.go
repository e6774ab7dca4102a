package rabbitmqtopology

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

// The names of the events that pass through the outbox.
const (
	driftName   = "rabbitmq.drift"
	requestName = "rabbitmq.request"
	bypassName  = "rabbitmq.bypass"
	noticeName  = "rabbitmq.notice"
	errorName   = "rabbitmq.error"
)

type driftEvent struct {
	Cluster string `json:"cluster"`
	VHost   string `json:"vhost"`
	Kind    string `json:"kind" doc:"queue, exchange or binding"`
	Name    string `json:"name" doc:"For a binding: source -> queue destination [routing key]"`
	Change  string `json:"change" doc:"missing, changed or unexpected"`
	State   string `json:"state,omitempty" doc:"firing or resolved"`
	Fields  string `json:"fields" doc:"Of a changed object, those that differ, with commas between"`
	Detail  string `json:"detail" doc:"Their recorded and actual values, or the object's properties"`
	ID      string `json:"id" doc:"What restore and accept know it by"`
}

type requestEvent struct {
	Cluster   string `json:"cluster"`
	ID        int64  `json:"id"`
	State     string `json:"state" doc:"pending, approved, applied, failed, rejected or withdrawn"`
	Summary   string `json:"summary"`
	Requester string `json:"requester"`
	Reason    string `json:"reason"`
	Decider   string `json:"decider"`
	Comment   string `json:"comment"`
	Error     string `json:"error"`
}

type bypassEvent struct {
	Cluster   string `json:"cluster"`
	VHost     string `json:"vhost"`
	User      string `json:"user"`
	Configure string `json:"configure" doc:"The pattern of its permission"`
	Example   string `json:"example" doc:"A recorded name that fits it"`
	State     string `json:"state,omitempty" doc:"firing or resolved"`
}

type noticeEvent struct {
	Cluster string `json:"cluster"`
	Message string `json:"message"`
	State   string `json:"state,omitempty" doc:"firing or resolved"`
}

type errorEvent struct {
	Cluster string `json:"cluster"`
	Part    string `json:"part" doc:"broker, record, queue_stats, requests or auto_repair"`
	Message string `json:"message"`
	State   string `json:"state,omitempty" doc:"firing or resolved"`
}

type queueEvent struct {
	Cluster   string `json:"cluster"`
	VHost     string `json:"vhost"`
	Name      string `json:"name"`
	Type      string `json:"type"`
	Messages  *int64 `json:"messages" doc:"Ready and unacknowledged; null until the broker has counted"`
	Consumers *int64 `json:"consumers"`
	Bindings  int    `json:"bindings" doc:"How many lead to it, beside the default exchange's"`
	Recorded  bool   `json:"recorded"`
}

// eventsAtOnce is how many events a cluster leaves with the probe's queue, which drops them past 20,000.
const eventsAtOnce = 1000

// send hands the cluster's events to the pipeline until ctx ends. A pipeline that is slow holds up no check.
func (c *cluster) send(ctx context.Context) {
	for {
		var retry <-chan time.Time
		if err := c.emptyOutbox(ctx); err != nil && ctx.Err() == nil {
			c.Logger.Debug("The outbox cannot be emptied", zap.Error(err)) // the check reports the database's troubles
			retry = c.Clock.After(c.Interval.Get())
		}
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-c.announced:
		case sight := <-c.sighted:
			c.sendQueues(ctx, sight)
		}
	}
}

func (c *cluster) emptyOutbox(ctx context.Context) error {
	for {
		events, err := record.Read(ctx, c.store, c.name, func(tx *record.Tx) ([]record.Event, error) { return tx.Due(eventsAtOnce) })
		if err != nil || len(events) == 0 {
			return err
		}
		for _, event := range events {
			c.emitStored(event)
		}
		// What has been emitted is sent even if the probe stops now, so it should not be sent again afterwards.
		lingering, cancel := outlast(ctx, time.Second)
		if err = c.Flush(lingering); err == nil {
			err = c.store.Update(lingering, c.name, func(tx *record.Tx) error { return tx.Sent(events) })
		}
		if cancel(); err != nil {
			return err
		}
	}
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(while, cancel) })
	return lasting, func() { stop(); cancel() }
}

func (g *governor) emitStored(event record.Event) {
	switch event.Name {
	case driftName:
		emitAs(&g.Drift, event)
	case requestName:
		emitAs(&g.Requested, event)
	case bypassName:
		emitAs(&g.Bypass, event)
	case noticeName:
		emitAs(&g.Notice, event)
	case errorName:
		emitAs(&g.Failed, event)
	}
}

func emitAs[T any](kind *probe.Event[T], event record.Event) {
	var properties T
	_ = json.Unmarshal(event.Properties, &properties) // they were written from a T
	kind.EmitStamped(probe.Stamp{UID: event.UID}, properties)
}

func (c *cluster) sendQueues(ctx context.Context, s *sight) {
	bindings := map[topology.Key]int{}
	var queues []topology.Key
	for key, o := range s.broker.Objects {
		if _, counted := s.loads[key]; counted && !o.Exclusive {
			queues = append(queues, key)
		} else if key.Kind == topology.Binding {
			bindings[key.Ends()[1]]++
		}
	}
	slices.SortFunc(queues, topology.Key.Compare)
	for chunk := range slices.Chunk(queues, eventsAtOnce) {
		for _, key := range chunk {
			c.Queue.Emit(queueEvent{
				Cluster: c.name, VHost: key.VHost, Name: key.Name, Type: s.broker.Objects[key].Type,
				Messages: s.loads[key].Messages, Consumers: s.loads[key].Consumers, Bindings: bindings[key], Recorded: s.record[key] != nil,
			})
		}
		if c.Flush(ctx) != nil {
			return
		}
	}
}
