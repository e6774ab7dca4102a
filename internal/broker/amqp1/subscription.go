package amqp1

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/Azure/go-amqp"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Source is a queue or a topic to consume.
type Source struct {
	Address string `mapstructure:"address"`
	// Subscription names a durable subscription to a topic. It is also the JMS client id.
	Subscription string `mapstructure:"subscription"`
	// Selector is a JMS message selector.
	Selector string `mapstructure:"selector"`
}

// Validate implements confmap's Validator.
func (s Source) Validate() error {
	if s.Address == "" {
		return errors.New("address is required: a queue's name, or topic:// and a topic's")
	} else if strings.HasPrefix(s.Address, "topic://") && s.Subscription == "" {
		return errors.New("a topic needs the name of a durable `subscription`, or the broker would keep nothing while the collector is away")
	}
	return nil
}

type subscription struct {
	session
	address  string
	receiver *amqp.Receiver
}

// Subscribe is a broker.Subscribe.
func (s Source) Subscribe(ctx context.Context, socket *broker.Socket, prefetch int) (_ broker.Subscription, err error) {
	sub := &subscription{address: s.Address}
	if sub.session, err = logIn(ctx, socket, &opaqueConn{Conn: socket}, s.Subscription); err != nil {
		return nil, err
	}
	options := &amqp.ReceiverOptions{Credit: int32(prefetch), RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr()}
	if s.Subscription != "" {
		options.Name, options.SourceDurability, options.SourceExpiryPolicy = s.Subscription, amqp.DurabilityUnsettledState, amqp.ExpiryPolicyNever
	}
	if s.Selector != "" {
		options.Filters = []amqp.LinkFilter{amqp.NewSelectorFilter(s.Selector)}
	}
	sub.receiver, err = sub.session.session.NewReceiver(ctx, s.Address, options)
	return sub, err
}

func (s *subscription) Receive(ctx context.Context) (*broker.Incoming, error) {
	wrapped, err := s.receiver.Receive(ctx, nil)
	if err != nil {
		return nil, err
	}
	raw := bytes.Join(wrapped.Data, nil) // see opaqueConn
	wrapped.Data = nil
	m := &broker.Incoming{Receipt: wrapped, Message: broker.Message{Destination: s.address}}
	if m.Fault = decode(raw, &m.Message); m.Fault != nil {
		m.Body, m.ContentType = raw, "message/x-amqp"
	}
	return m, nil
}

func (s *subscription) Settle(ctx context.Context, messages []*broker.Incoming) (err error) {
	for _, m := range messages {
		if wrapped := m.Receipt.(*amqp.Message); m.Fault == nil {
			err = s.receiver.AcceptMessage(ctx, wrapped)
		} else {
			err = s.receiver.RejectMessage(ctx, wrapped, &amqp.Error{Condition: amqp.ErrCondDecodeError, Description: fmt.Sprintf("%.80q", m.Fault)})
		}
		if err != nil {
			break
		}
	}
	return err
}
