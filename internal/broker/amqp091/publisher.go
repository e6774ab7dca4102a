package amqp091

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Route returns the way to an exchange. The empty one is the default exchange, where a routing key names a queue.
func Route(exchange, routingKey string) broker.Route {
	naming := broker.Naming{Key: "routing_key", Optional: exchange != "", MaxLength: MaxNameLength, Separator: '.'}
	if exchange == "" {
		naming.NoPlaceholders = "placeholders need an exchange; without one, event text would choose the queue"
	}
	return broker.Route{Naming: naming, Destination: routingKey, Connect: func(_ context.Context, socket *broker.Socket) (_ broker.Publisher, err error) {
		p := &publisher{exchange: exchange}
		if p.session, err = logIn(socket); err != nil {
			return nil, err
		}
		p.returned = p.channel.NotifyReturn(make(chan amqp.Return, broker.MaxBatch))
		return p, p.channel.Confirm(false)
	}}
}

type publisher struct {
	session
	exchange string
	returned chan amqp.Return
}

func (p *publisher) Lost() bool { return p.channel.IsClosed() }

func (p *publisher) Publish(_ context.Context, messages []broker.Message) []error {
	const mandatory = true // else a message that reaches no queue is confirmed and dropped
	confirmations, errs := make([]*amqp.DeferredConfirmation, len(messages)), make([]error, len(messages))
	for i, m := range messages {
		confirmations[i], errs[i] = p.channel.PublishWithDeferredConfirm(p.exchange, m.Destination, mandatory, false, amqp.Publishing{
			DeliveryMode: amqp.Persistent, MessageId: m.ID, Timestamp: m.Time, ContentType: m.ContentType, Body: m.Body,
		})
	}
	for i := range messages {
		if errs[i] == nil && !confirmations[i].Wait() { // the end of the connection ends the wait
			errs[i] = errors.New("the broker did not take the message, as when its queue is full")
		}
	}

	// A message is returned before it is confirmed, so all that were are here by now.
	returned := map[[2]string]bool{}
	for range len(p.returned) {
		r := <-p.returned
		returned[[2]string{r.MessageId, r.RoutingKey}] = true
	}
	for i, m := range messages {
		if returned[[2]string{m.ID, m.Destination}] {
			errs[i] = fmt.Errorf("%w: no queue is bound to it in %s", broker.ErrUnroutable, cmp.Or(p.exchange, "the default exchange"))
		}
	}
	if cause := p.cause(); cause != nil {
		blame(cause, messages, errs)
	}
	return errs
}

// blame shares out why the channel was closed. If one message did that, it would do so at every attempt.
func blame(cause error, messages []broker.Message, errs []error) {
	largest := -1
	for i, m := range messages {
		switch {
		case errs[i] == nil || errors.Is(errs[i], broker.ErrUnroutable):
		case hasCode(cause, amqp.AccessRefused) && strings.Contains(cause.Error(), "topic '"+m.Destination+"'"):
			errs[i] = fmt.Errorf("%w: %w", broker.ErrUnroutable, cause)
		default:
			if errs[i] = cause; largest < 0 || len(m.Body) > len(messages[largest].Body) {
				largest = i
			}
		}
	}
	if largest >= 0 && hasCode(cause, amqp.PreconditionFailed) && strings.Contains(cause.Error(), "message size") {
		errs[largest] = fmt.Errorf("%w: %w", broker.ErrUnacceptable, cause)
	}
}
