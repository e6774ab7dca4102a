package mqtt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Source is a session at the broker, and what it subscribes to.
type Source struct {
	// Topics are filters, with MQTT's wildcards.
	Topics []string `mapstructure:"topics"`
	// ClientID names the session.
	ClientID string `mapstructure:"client_id"`
	// SessionExpiry is how long the broker keeps messages while the collector is away. 0 means for ever.
	SessionExpiry time.Duration `mapstructure:"session_expiry"`
}

// Validate implements confmap's Validator.
func (s Source) Validate() error {
	var errs []error
	if len(s.Topics) == 0 {
		errs = append(errs, errors.New("topics is required, as in [sensors/#]"))
	}
	for _, filter := range s.Topics {
		if !validFilter(filter) {
			errs = append(errs, fmt.Errorf("topics: %q is no filter: + must be a whole level, and # the whole last one", filter))
		}
	}
	if s.ClientID == "" {
		errs = append(errs, errors.New("client_id is required: the broker keeps messages under it while the collector is away"))
	}
	if s.SessionExpiry != 0 && s.SessionExpiry < time.Second {
		errs = append(errs, errors.New("session_expiry must be at least 1s, or 0 for never"))
	}
	return errors.Join(errs...)
}

func validFilter(filter string) bool {
	for level := range strings.SplitSeq(strings.TrimSuffix("/"+filter, "/#"), "/") {
		if level != "+" && strings.ContainsAny(level, "+#\x00") {
			return false
		}
	}
	return filter != "" && len(filter) <= maxTopicLength
}

type subscription struct {
	*session
	arrivals chan *paho.Publish
	early    []*paho.Publish // those that came before the subscription was confirmed
}

// Subscribe is a broker.Subscribe.
func (s Source) Subscribe(ctx context.Context, socket *broker.Socket, prefetch int) (broker.Subscription, error) {
	sub := &subscription{session: newSession(socket), arrivals: make(chan *paho.Publish, prefetch)}
	sub.client.AddOnPublishReceived(func(received paho.PublishReceived) (bool, error) {
		select {
		case sub.arrivals <- received.Packet:
		case <-sub.life.Done():
		}
		return true, nil
	})
	expiry := uint32(math.MaxUint32)
	if s.SessionExpiry > 0 {
		expiry = uint32(min(s.SessionExpiry/time.Second, math.MaxUint32))
	}
	_, err := sub.logIn(ctx, socket, &paho.Connect{ClientID: s.ClientID, Properties: &paho.ConnectProperties{
		SessionExpiryInterval: &expiry, ReceiveMaximum: new(uint16(prefetch)), RequestProblemInfo: true,
	}})
	if err != nil {
		return nil, err
	}

	// The session's messages come at once, and the confirmation may be behind any number of them.
	subscribed := make(chan error, 1)
	go func() { subscribed <- s.subscribe(ctx, sub.client) }()
	for {
		select {
		case p := <-sub.arrivals:
			sub.early = append(sub.early, p)
		case err := <-subscribed:
			if err != nil {
				_ = sub.Close()
			}
			return sub, err
		}
	}
}

func (s Source) subscribe(ctx context.Context, client *paho.Client) error {
	const retainedOnlyIfNew = 1 // or each reconnection would repeat them
	var request paho.Subscribe
	for _, filter := range s.Topics {
		request.Subscriptions = append(request.Subscriptions, paho.SubscribeOptions{Topic: filter, QoS: atLeastOnce, RetainHandling: retainedOnlyIfNew})
	}
	reply, err := client.Subscribe(ctx, &request)
	for i := 0; reply != nil && i < min(len(reply.Reasons), len(s.Topics)); i++ {
		if reply.Reasons[i] != atLeastOnce {
			return fmt.Errorf("subscribing to %q at QoS 1: %s", s.Topics[i], (&packets.Suback{Reasons: reply.Reasons}).Reason(i))
		}
	}
	return err
}

func (s *subscription) Receive(ctx context.Context) (*broker.Incoming, error) {
	if len(s.early) > 0 {
		p := s.early[0]
		s.early[0], s.early = nil, s.early[1:]
		return incoming(p), nil
	}
	select {
	case p := <-s.arrivals:
		return incoming(p), nil
	case <-s.life.Done():
		if len(s.arrivals) > 0 {
			return incoming(<-s.arrivals), nil
		}
		return nil, context.Cause(s.life)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func incoming(p *paho.Publish) *broker.Incoming {
	m := &broker.Incoming{Message: broker.Message{Destination: p.Topic, Body: p.Payload}}
	if p.QoS > 0 {
		m.Receipt = &packets.Publish{PacketID: p.PacketID, QoS: p.QoS}
	}
	if p.Properties == nil {
		return m
	}
	m.ContentType = p.Properties.ContentType
	for _, property := range p.Properties.User {
		if property.Key == idProperty {
			m.ID = property.Value
			continue
		} else if m.Headers == nil {
			m.Headers = map[string]any{}
		}
		m.Headers[property.Key] = property.Value
	}
	return m
}

// Settle acknowledges even those with a Fault, since MQTT has no dead-lettering.
func (s *subscription) Settle(_ context.Context, messages []*broker.Incoming) error {
	for _, m := range messages {
		if p, awaited := m.Receipt.(*packets.Publish); awaited {
			if err := s.state.Ack(p); err != nil {
				return err
			}
		}
	}
	return nil
}
