package amqp091

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Source is a queue to consume.
type Source struct {
	Queue string `mapstructure:"queue"`
	// Declare creates the queue, as a durable one, if it is missing.
	Declare bool `mapstructure:"declare"`
	// Bindings are added to the queue at each connection.
	Bindings []Binding `mapstructure:"bindings"`
}

// Binding routes an exchange's messages to the queue.
type Binding struct {
	Exchange   string `mapstructure:"exchange"`
	RoutingKey string `mapstructure:"routing_key"`
}

// Validate implements confmap's Validator.
func (s Source) Validate() error {
	if s.Queue == "" || len(s.Queue) > MaxNameLength {
		return errors.New("queue is required, and may be 255 bytes long")
	}
	return nil
}

// Validate implements confmap's Validator.
func (b Binding) Validate() error {
	if b.Exchange == "" || max(len(b.Exchange), len(b.RoutingKey)) > MaxNameLength {
		return errors.New("exchange is required, and it and routing_key may be 255 bytes long")
	}
	return nil
}

type subscription struct {
	session
	queue      string
	deliveries <-chan amqp.Delivery
}

// Subscribe is a broker.Subscribe.
func (s Source) Subscribe(_ context.Context, socket *broker.Socket, prefetch int) (_ broker.Subscription, err error) {
	sub := &subscription{queue: s.Queue}
	if sub.session, err = logIn(socket); err != nil {
		return nil, err
	}
	if err := s.prepare(&sub.session); err != nil {
		return nil, err
	}
	if err := sub.channel.Qos(prefetch, 0, false); err != nil {
		return nil, err
	}
	if sub.deliveries, err = sub.channel.Consume(s.Queue, "reflex", false, false, false, false, nil); hasCode(err, amqp.NotFound) && !s.Declare {
		err = fmt.Errorf("%w; create it, or say `declare: true`", err)
	}
	return sub, err
}

// prepare leaves a queue that exists as it is, since declaring it with other arguments than its own would fail.
func (s Source) prepare(session *session) (err error) {
	if s.Declare {
		if _, err = session.channel.QueueDeclarePassive(s.Queue, true, false, false, false, nil); hasCode(err, amqp.NotFound) {
			if err = session.openChannel(); err == nil { // the refusal closed it
				_, err = session.channel.QueueDeclare(s.Queue, true, false, false, false, nil)
			}
		}
	}
	for _, binding := range s.Bindings {
		if err == nil {
			err = session.channel.QueueBind(s.Queue, binding.RoutingKey, binding.Exchange, false, nil)
		}
	}
	return err
}

func (s *subscription) Receive(ctx context.Context) (*broker.Incoming, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case d, open := <-s.deliveries:
		if !open {
			return nil, cmp.Or(s.cause(), errors.New("the broker ended the subscription, as it does when the queue is deleted"))
		}
		return &broker.Incoming{Receipt: d.DeliveryTag, Message: broker.Message{
			Destination: cmp.Or(d.RoutingKey, s.queue), ID: d.MessageId, Time: d.Timestamp, ContentType: d.ContentType, Headers: d.Headers, Body: d.Body,
		}}, nil
	}
}

func (s *subscription) Settle(_ context.Context, messages []*broker.Incoming) error {
	var lastGood uint64
	for _, m := range messages {
		if tag := m.Receipt.(uint64); m.Fault == nil {
			lastGood = tag
		} else if err := s.channel.Reject(tag, false); err != nil {
			return err
		}
	}
	if lastGood == 0 {
		return nil
	}
	return s.channel.Ack(lastGood, true)
}
