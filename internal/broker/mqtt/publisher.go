package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Target is where and how to publish.
type Target struct {
	Topic string `mapstructure:"topic"`
	// ClientID is random if it is empty.
	ClientID string `mapstructure:"client_id"`
	// Retain has the broker keep each topic's last message for those who subscribe later.
	Retain bool `mapstructure:"retain"`
	// RequireSubscriber counts a message that nobody subscribes to as undelivered, unless it is retained.
	RequireSubscriber bool `mapstructure:"require_subscriber"`
}

// Route returns the way to the target.
func (t Target) Route() broker.Route {
	naming := broker.Naming{Key: "topic", MaxLength: maxTopicLength, Forbidden: "+#", Separator: '/'}
	return broker.Route{Naming: naming, Destination: t.Topic, Connect: t.connect}
}

type publisher struct {
	*session
	target        Target
	maxPacketSize int64
}

func (t Target) connect(ctx context.Context, socket *broker.Socket) (broker.Publisher, error) {
	p := &publisher{session: newSession(socket), target: t, maxPacketSize: math.MaxInt64}
	// Every broker must take an id of up to 23 letters and digits.
	reply, err := p.logIn(ctx, socket, &paho.Connect{ClientID: cmp.Or(t.ClientID, "reflex"+rand.Text()[:17]), CleanStart: true})
	if err != nil {
		return nil, err
	}
	if reply.Properties != nil && reply.Properties.MaximumPacketSize != nil {
		p.maxPacketSize = int64(*reply.Properties.MaximumPacketSize)
	}
	return p, nil
}

func (p *publisher) Lost() bool { return p.life.Err() != nil }

// Publish goes by the session rather than the client, which can either keep the order or overlap the waits.
func (p *publisher) Publish(ctx context.Context, messages []broker.Message) []error {
	replies, errs := make([]<-chan packets.ControlPacket, len(messages)), make([]error, len(messages))
	for i, m := range messages {
		replies[i], errs[i] = p.send(ctx, m)
	}
	for i := range messages {
		if errs[i] == nil {
			errs[i] = p.await(replies[i])
		}
	}
	return errs
}

func (p *publisher) send(ctx context.Context, m broker.Message) (<-chan packets.ControlPacket, error) {
	const framing = 32 // at most, of the packet and its properties
	if size := int64(framing + len(m.Destination) + len(m.ContentType) + len(idProperty) + len(m.ID) + len(m.Body)); size > p.maxPacketSize {
		return nil, fmt.Errorf("%w: it has about %d bytes, and the limit is %d", broker.ErrUnacceptable, size, p.maxPacketSize)
	}
	packet := &packets.Publish{Topic: m.Destination, QoS: atLeastOnce, Retain: p.target.Retain, Payload: m.Body, Properties: &packets.Properties{
		ContentType: m.ContentType, User: []packets.User{{Key: idProperty, Value: m.ID}},
	}}
	reply, err := p.state.AddToSession(ctx, packet) // it waits while the broker's window is full
	if err == nil {
		_, err = packet.WriteTo(p.conn)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(p.life), err)
	}
	return reply, nil
}

// packetTooLarge is no reason that MQTT lists for a PUBACK, but Mosquitto gives it.
const packetTooLarge = 0x95

func (p *publisher) await(reply <-chan packets.ControlPacket) error {
	var answer packets.ControlPacket
	select {
	case answer = <-reply:
	case <-p.life.Done():
		if len(reply) > 0 {
			answer = <-reply
		}
	}
	ack, answered := answer.Content.(*packets.Puback)
	if !answered {
		return cmp.Or(context.Cause(p.life), errors.New("the connection ended"))
	}
	switch ack.ReasonCode {
	case packets.PubackSuccess:
		return nil
	case packets.PubackNoMatchingSubscribers:
		if p.target.Retain || !p.target.RequireSubscriber {
			return nil
		}
		return fmt.Errorf("%w: nobody subscribes to it", broker.ErrUnroutable)
	case packets.PubackNotAuthorized, packets.PubackTopicNameInvalid:
		return fmt.Errorf("%w: %s", broker.ErrUnroutable, ack.Reason())
	case packets.PubackPayloadFormatInvalid:
		return fmt.Errorf("%w: %s", broker.ErrUnacceptable, ack.Reason())
	case packetTooLarge:
		return fmt.Errorf("%w: it is too large", broker.ErrUnacceptable)
	}
	return fmt.Errorf("the broker did not take the message: %s", ack.Reason())
}
