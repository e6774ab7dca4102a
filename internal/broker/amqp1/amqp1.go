// Package amqp1 speaks AMQP 1.0, as ActiveMQ does, and reads the messages of JMS applications.
package amqp1

import (
	"context"
	"errors"
	"net"

	"github.com/Azure/go-amqp"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Protocol describes the endpoints.
var Protocol = broker.Protocol{Scheme: "amqp", Port: "5672", TLSPort: "5671"}

// session is a connection with one session.
type session struct {
	connection *amqp.Conn
	session    *amqp.Session
}

// logIn speaks through conn, which is the socket or wraps it. An empty container id gives a random one.
func logIn(ctx context.Context, socket *broker.Socket, conn net.Conn, container string) (s session, err error) {
	login := amqp.SASLTypeAnonymous()
	if socket.Username != "" {
		login = amqp.SASLTypePlain(socket.Username, socket.Password)
	} else if socket.Certified {
		login = amqp.SASLTypeExternal("")
	}
	if s.connection, err = amqp.NewConn(ctx, conn, &amqp.ConnOptions{ContainerID: container, HostName: socket.Host, SASLType: login}); err != nil {
		return s, err
	}
	s.session, err = s.connection.NewSession(ctx, nil)
	return s, err
}

// Close leaves the links open, since closing that of a durable subscription would delete it.
func (s *session) Close() error { return s.connection.Close() }

// conditionOf returns that of the broker's error, or "".
func conditionOf(err error) amqp.ErrCond {
	if remote, ok := errors.AsType[*amqp.Error](err); ok && remote != nil {
		return remote.Condition
	}
	return ""
}
