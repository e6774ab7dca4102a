// Package broker is what the receivers and exporters of message brokers share: connecting, decoding,
// acknowledging, setting aside, and sending in order from an outbox. A protocol adds only a Subscription
// and a Publisher, each of which lives as long as one connection.
package broker

import (
	"context"
	"errors"
	"time"
)

// The encodings of OTLP logs, as a receiver's decoder and an exporter's format name them.
const (
	otlpProto = "otlp_proto"
	otlpJSON  = "otlp_json"
)

// JSONType is the media type of the messages that are text.
const JSONType = "application/json"

// Message is what goes to or comes from a broker.
type Message struct {
	// Destination is the topic, routing key or address.
	Destination string
	// ID is the sender's, and the same if it sends the message again. It may be empty.
	ID          string
	Time        time.Time // zero if the sender gave none
	ContentType string
	Headers     map[string]any
	Body        []byte
}

// Incoming is a message that the broker keeps until it is settled.
type Incoming struct {
	Message
	// Receipt is whatever the protocol needs to settle the message. It is nil if the broker has forgotten it already.
	Receipt any
	// Fault says why the message cannot be used. A protocol sets it if it cannot read the message at all.
	Fault error

	arrived time.Time
	uid     string
	labels  labels
	blemish error // why some of its records could not be decoded
}

// Subscribe logs in and subscribes. The broker may have prefetch messages unsettled at once.
type Subscribe func(ctx context.Context, socket *Socket, prefetch int) (Subscription, error)

// Subscription gives messages. Receive and Settle are called from two goroutines.
type Subscription interface {
	// Receive waits for the next message. An error ends the subscription.
	Receive(ctx context.Context) (*Incoming, error)
	// Settle tells the broker to forget the oldest unsettled messages. Those with a Fault are rejected,
	// so that the broker's own dead-lettering applies.
	Settle(ctx context.Context, messages []*Incoming) error
	Close() error
}

// Connect logs in, in order to publish.
type Connect func(ctx context.Context, socket *Socket) (Publisher, error)

// Publisher sends messages. It is called from one goroutine.
type Publisher interface {
	// Publish sends up to MaxBatch messages in order, and returns an outcome for each: nil only if the
	// broker confirmed it. Any but ErrUnroutable and ErrUnacceptable ends the connection.
	Publish(ctx context.Context, messages []Message) []error
	// Lost reports whether the connection is known to have ended.
	Lost() bool
	Close() error
}

// MaxBatch is the most messages that await their confirmation at once.
const MaxBatch = 500

var (
	// ErrUnroutable says that a message's destination leads nowhere, or is forbidden. That may change.
	ErrUnroutable = errors.New("unroutable")
	// ErrUnacceptable says that the broker will never take a message, wherever it is sent.
	ErrUnacceptable = errors.New("the broker refuses the message")
)
