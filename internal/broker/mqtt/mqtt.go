// Package mqtt speaks MQTT 5, at QoS 1.
package mqtt

import (
	"context"
	"fmt"
	"net"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
	"github.com/eclipse/paho.golang/paho/session/state"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

// Protocol describes the endpoints.
var Protocol = broker.Protocol{Scheme: "mqtt", Port: "1883", TLSPort: "8883"}

const (
	// idProperty is the user property that holds a message's id, for which MQTT has no field.
	idProperty = "message_id"
	// keepAliveSeconds has a dead connection noticed within a minute.
	keepAliveSeconds = 20
	atLeastOnce      = 1
	maxTopicLength   = 65535
)

// session is one connection. What must outlast it is at the broker or in the outbox, so its state starts empty.
type session struct {
	client *paho.Client
	conn   net.Conn
	state  *state.State
	// life ends with the connection, and says why.
	life context.Context
	end  context.CancelCauseFunc
}

// heldAcks keeps the client from acknowledging a message as soon as it has handed it over. The client's own
// manual mode sends acknowledgements only at the ticks of a timer, which would cap the rate, and wake an idle collector.
type heldAcks struct{ *state.State }

func (heldAcks) Ack(*packets.Publish) error { return nil }

func newSession(socket *broker.Socket) *session {
	s := &session{conn: packets.NewThreadSafeConn(socket), state: state.NewInMemory()}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.client = paho.NewClient(paho.ClientConfig{
		Conn: s.conn, Session: heldAcks{s.state}, PacketTimeout: 1 << 62, // the caller's context bounds each wait
		OnClientError: s.end,
		OnServerDisconnect: func(d *paho.Disconnect) {
			s.end(fmt.Errorf("the broker disconnected: %s", d.Packet().Reason()))
		},
	})
	return s
}

func (s *session) logIn(ctx context.Context, socket *broker.Socket, connect *paho.Connect) (*paho.Connack, error) {
	connect.KeepAlive = keepAliveSeconds
	connect.Username, connect.UsernameFlag = socket.Username, socket.Username != ""
	connect.Password, connect.PasswordFlag = []byte(socket.Password), socket.Password != ""
	reply, err := s.client.Connect(ctx, connect)
	if err != nil && reply != nil {
		return nil, fmt.Errorf("the broker refused the connection: %s", (&packets.Connack{ReasonCode: reply.ReasonCode}).Reason())
	} else if err != nil {
		return nil, fmt.Errorf("the broker did not greet in MQTT 5: %w", err)
	}
	return reply, nil
}

func (s *session) Close() error {
	s.end(net.ErrClosed)
	defer s.state.Close()
	return s.client.Disconnect(&paho.Disconnect{})
}
