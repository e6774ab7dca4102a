// Package amqp091 speaks AMQP 0-9-1, as RabbitMQ does.
package amqp091

import (
	"cmp"
	"errors"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Protocol's path is the virtual host.
var Protocol = broker.Protocol{Scheme: "amqp", Port: "5672", TLSPort: "5671", HasPath: true}

// MaxNameLength is that of a queue, an exchange or a routing key, in bytes.
const MaxNameLength = 255

// heartbeat has a dead connection noticed within half a minute.
const heartbeat = 10 * time.Second

// session is a connection with one channel.
type session struct {
	connection *amqp.Connection
	channel    *amqp.Channel
	closing    chan *amqp.Error
}

func logIn(socket *broker.Socket) (s session, err error) {
	var login amqp.Authentication = &amqp.PlainAuth{Username: socket.Username, Password: socket.Password}
	if socket.Username == "" && socket.Certified {
		login = &amqp.ExternalAuth{}
	} else if socket.Username == "" {
		login = &amqp.PlainAuth{Username: "guest", Password: "guest"} // what an AMQP URL without a login means
	}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("reflex")
	s.connection, err = amqp.Open(socket, amqp.Config{
		SASL: []amqp.Authentication{login}, Vhost: cmp.Or(socket.Path, "/"), Heartbeat: heartbeat, Locale: "en_US", Properties: properties,
	})
	if err != nil {
		return s, err
	}
	return s, s.openChannel()
}

func (s *session) openChannel() (err error) {
	if s.channel, err = s.connection.Channel(); err == nil {
		s.closing = s.channel.NotifyClose(make(chan *amqp.Error, 1))
	}
	return err
}

// cause returns why the channel was closed, if it was.
func (s *session) cause() error {
	if !s.channel.IsClosed() {
		return nil
	} else if cause := <-s.closing; cause != nil {
		return cause
	}
	return amqp.ErrClosed
}

func (s *session) Close() error { return s.connection.Close() }

func hasCode(err error, code int) bool {
	exception, ok := errors.AsType[*amqp.Error](err)
	return ok && exception.Code == code
}
