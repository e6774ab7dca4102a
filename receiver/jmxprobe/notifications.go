package jmxprobe

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/otelcol-reflex/reflex/probe"
)

var notificationFields = []probe.Field{
	{Name: "type", Type: probe.String}, {Name: "message", Type: probe.String}, {Name: "sequence", Type: probe.Long},
	{Name: "sent", Type: probe.Long, Doc: "In Unix milliseconds, by the JVM's clock"}, {Name: "user_data", Type: probe.String, Doc: "As JSON"},
}

// listener has the agent keep an MBean's notifications until they are pulled. It needs Jolokia 2.
type listener struct {
	mbean                 string
	client, store, handle string // handle is empty until it is registered
}

func (l *listener) command(name string) request {
	return request{"type": "notification", "command": name, "client": l.client}
}

func (l *listener) register(ctx context.Context, agent jolokia) error {
	l.unregister(ctx, agent)
	var registered struct {
		ID      string
		Backend struct{ Pull struct{ Store string } }
	}
	if err := agent.one(ctx, request{"type": "notification", "command": "register"}, &registered); err != nil {
		return err
	}
	l.client, l.store = registered.ID, registered.Backend.Pull.Store
	add := l.command("add")
	add["mode"], add["mbean"] = "pull", l.mbean
	return agent.one(ctx, add, &l.handle)
}

func (l *listener) unregister(ctx context.Context, agent jolokia) {
	if l.client != "" {
		_ = agent.one(ctx, l.command("unregister"), new(any)) // the agent forgets a silent client by itself
	}
	l.client, l.handle = "", ""
}

func (l *listener) pull(ctx context.Context, agent jolokia) (events []map[string]any, err error) {
	if l.handle == "" {
		return nil, l.register(ctx, agent)
	}
	pull := request{"type": "exec", "mbean": l.store, "operation": "pull", "arguments": []string{l.client, l.handle}}
	replies, err := agent.ask(ctx, l.command("list"), pull, l.command("ping"))
	if err != nil {
		return nil, err
	}
	var listeners map[string]any
	if replies[0].into(&listeners) != nil || listeners[l.handle] == nil { // the JVM has restarted; a ping would not say so
		return nil, l.register(ctx, agent)
	}
	var pulled struct {
		Dropped       int
		Notifications []struct {
			Type, Message             string
			SequenceNumber, TimeStamp int64
			UserData                  json.RawMessage
		}
	}
	if err := replies[1].into(&pulled); err != nil {
		return nil, err
	}
	for _, n := range pulled.Notifications {
		event := map[string]any{"type": n.Type, "message": n.Message, "sequence": n.SequenceNumber, "sent": n.TimeStamp}
		if data := probe.Text(n.UserData); data != "null" {
			event["user_data"] = data
		}
		events = append(events, event)
	}
	if pulled.Dropped > 0 {
		err = fmt.Errorf("the agent dropped %d notifications; shorten the interval", pulled.Dropped)
	}
	return events, err
}
