package amqp1

import (
	"context"
	"errors"
	"fmt"

	"github.com/Azure/go-amqp"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

var naming = broker.Naming{
	Key: "address", MaxLength: 1024,
	NoPlaceholders: "an address takes no placeholder, since the broker would create a queue for each value",
}

// Route returns the way to an address.
func Route(address string) broker.Route {
	return broker.Route{Naming: naming, Destination: address, Connect: func(ctx context.Context, socket *broker.Socket) (_ broker.Publisher, err error) {
		p := &publisher{senders: map[string]*amqp.Sender{}}
		p.session, err = logIn(ctx, socket, socket, "")
		return p, err
	}}
}

type publisher struct {
	session
	senders map[string]*amqp.Sender
}

func (p *publisher) Lost() bool {
	select {
	case <-p.connection.Done():
		return true
	default:
		return false
	}
}

func (p *publisher) Publish(ctx context.Context, messages []broker.Message) []error {
	receipts, errs := make([]amqp.SendReceipt, len(messages)), make([]error, len(messages))
	for i, m := range messages {
		receipts[i], errs[i] = p.send(ctx, m)
	}
	for i, m := range messages {
		if errs[i] == nil {
			errs[i] = await(ctx, &receipts[i])
		}
		if _, detached := errors.AsType[*amqp.LinkError](errs[i]); detached {
			delete(p.senders, m.Destination)
		}
		switch conditionOf(errs[i]) {
		case amqp.ErrCondNotFound, amqp.ErrCondUnauthorizedAccess:
			errs[i] = fmt.Errorf("%w: %w", broker.ErrUnroutable, errs[i])
		case amqp.ErrCondMessageSizeExceeded, amqp.ErrCondDecodeError:
			if _, ofTheLink := errors.AsType[*amqp.LinkError](errs[i]); !ofTheLink { // which would fall on its neighbours too
				errs[i] = fmt.Errorf("%w: %w", broker.ErrUnacceptable, errs[i])
			}
		}
	}
	return errs
}

func (p *publisher) send(ctx context.Context, m broker.Message) (_ amqp.SendReceipt, err error) {
	sender := p.senders[m.Destination]
	if sender == nil {
		if sender, err = p.session.session.NewSender(ctx, m.Destination, &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeUnsettled.Ptr()}); err != nil {
			return amqp.SendReceipt{}, err
		}
		p.senders[m.Destination] = sender
	}
	message := &amqp.Message{
		Header:     &amqp.MessageHeader{Durable: true, Priority: 4}, // the usual priority, which the zero value is not
		Properties: &amqp.MessageProperties{MessageID: m.ID, To: &m.Destination, CreationTime: &m.Time, ContentType: &m.ContentType},
	}
	if m.ContentType == broker.JSONType {
		message.Value = string(m.Body) // a JMS text message
	} else {
		message.Data = [][]byte{m.Body}
	}
	return sender.SendWithReceipt(ctx, message, nil)
}

func await(ctx context.Context, receipt *amqp.SendReceipt) error {
	state, err := receipt.Wait(ctx)
	switch state := state.(type) {
	case *amqp.StateAccepted:
		return nil
	case *amqp.StateReleased: // as RabbitMQ answers
		return fmt.Errorf("%w: the broker released the message", broker.ErrUnroutable)
	case *amqp.StateRejected:
		if state.Error != nil {
			return state.Error
		}
	}
	if err == nil {
		err = fmt.Errorf("the broker did not take the message: %v", state)
	}
	return err
}
