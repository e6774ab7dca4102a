package broker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// target publishes an outbox's deliveries, one message for each.
//
// A broker answers for each message of a batch, but an outbox takes only "the first n have arrived".
// So the answers for those behind a failure are kept until their turn, and they are not sent twice.
type target struct {
	config ExporterConfig
	route  Route
	own    *destination     // nil if there is none
	link   *link[Publisher] // nil while there is no connection
	ahead  []outcome        // for the head of the outbox, in its order
}

type outcome struct {
	key string
	err error
}

func (o outcome) final() bool { return o.err == nil || outbox.IsRefusal(o.err) }

func newTarget(config ExporterConfig, route Route) (*target, error) {
	if config.Format != formatJSON && config.Format != otlpProto && config.Format != otlpJSON {
		return nil, fmt.Errorf("format must be json, otlp_proto or otlp_json, not %q", config.Format)
	}
	own, err := config.ownDestination(route)
	return &target{config: config, route: route, own: own}, err
}

func (t *target) Parameters(arguments map[string]epl.Value, columns []string) ([]registry.Parameter, error) {
	to, err := t.destination(arguments)
	if to != nil {
		err = to.fits(columns)
	}
	return []registry.Parameter{{
		Name: t.route.Naming.Key, Doc: "Where the match is published", Type: &epl.Type{Kind: epl.TypeString}, Required: t.own == nil, Fixed: true,
	}}, err
}

// destination returns the annotation's, else the exporter's own.
func (t *target) destination(arguments map[string]epl.Value) (*destination, error) {
	if named, given := arguments[t.route.Naming.Key]; given {
		return t.route.Naming.parse(named.String())
	}
	return t.own, nil
}

func (t *target) Open(ctx context.Context, _ component.Host, _ storage.Client) error {
	return t.config.Connection.check(ctx)
}

func (t *target) Close() error {
	if t.link != nil {
		t.link.close()
		t.link = nil
	}
	return nil
}

func (*target) MaxBatch() int { return MaxBatch }

func (t *target) Describe(d match.Delivery) (string, error) {
	m, err := t.message(d)
	if t.config.Format == otlpProto {
		return fmt.Sprintf("publish to %q %d bytes of OTLP", m.Destination, len(m.Body)), err
	}
	return fmt.Sprintf("publish to %q %s", m.Destination, m.Body), err
}

func (t *target) Send(ctx context.Context, batch []match.Delivery) (int, error) {
	t.align(batch)
	if len(t.ahead) == 0 || !t.ahead[0].final() {
		if err := t.connect(ctx); err != nil {
			return len(batch), err
		}
		t.publish(ctx, batch)
	}
	if first := t.ahead[0]; first.err != nil {
		if first.final() {
			t.ahead = t.ahead[1:]
		}
		return 1, first.err
	}
	n := 1
	for n < len(t.ahead) && t.ahead[n].err == nil {
		n++
	}
	t.ahead = t.ahead[n:]
	return n, nil
}

// align drops the outcomes of deliveries that the outbox has given up meanwhile.
func (t *target) align(batch []match.Delivery) {
	for first := batch[0].Key(); len(t.ahead) > 0 && t.ahead[0].key != first; {
		t.ahead = t.ahead[1:]
	}
	n := 0
	for n < min(len(t.ahead), len(batch)) && t.ahead[n].key == batch[n].Key() {
		n++
	}
	t.ahead = t.ahead[:n]
}

func (t *target) connect(ctx context.Context) (err error) {
	if t.link != nil && !t.link.session.Lost() {
		return nil
	}
	_ = t.Close()
	t.link, err = open(ctx, t.config.Connection, t.route.Connect)
	return err
}

// publish sends the deliveries that have no final outcome, and notes what became of them.
// After a failure it sends only what failed, so that nothing more overtakes that.
func (t *target) publish(ctx context.Context, batch []match.Delivery) {
	retrying := len(t.ahead) > 0
	if !retrying {
		t.ahead = make([]outcome, len(batch))
	}
	var messages []Message
	var places []int
	for i := range t.ahead {
		if retrying && t.ahead[i].final() {
			continue
		}
		m, err := t.message(batch[i])
		if t.ahead[i] = (outcome{key: m.ID}); err != nil {
			t.ahead[i].err = outbox.Refuse(err)
		} else {
			messages, places = append(messages, m), append(places, i)
		}
	}

	var errs []error
	late := t.link.bounded(ctx, func(ctx context.Context) { errs = t.link.session.Publish(ctx, messages) })
	for i, err := range errs {
		switch to := messages[i].Destination; {
		case err == nil:
		case errors.Is(err, ErrUnacceptable):
			err = outbox.Refuse(err)
		case errors.Is(err, ErrUnroutable):
			// The exporter's one destination is worth waiting for. Any other must not hold the rest up.
			if err = fmt.Errorf("%s %q is %w", t.route.Naming.Key, to, err); t.own == nil || t.own.placeholders != nil || to != t.route.Destination {
				err = outbox.Refuse(err)
			}
		default:
			err = cmp.Or(late, err)
			_ = t.Close()
		}
		t.ahead[places[i]].err = err
	}
}

func (t *target) message(d match.Delivery) (Message, error) {
	m := Message{ID: d.Key(), Time: d.Time, ContentType: JSONType}
	to, err := t.destination(action.Arguments(d))
	if to == nil {
		return m, cmp.Or(err, fmt.Errorf("neither the action nor the exporter has a %s", t.route.Naming.Key))
	}
	if m.Destination = to.name(d.Match); t.config.Format == otlpProto {
		m.ContentType = "application/x-protobuf"
	}
	m.Body, err = t.body(d.Match)
	return m, err
}

func (t *target) body(m *match.Match) ([]byte, error) {
	content, isParcel := parcelContent(m)
	switch format := t.config.Format; {
	case format == formatJSON && isParcel:
		return nil, errors.New("these records were taken while the format was OTLP, and can be sent only in that")
	case format == formatJSON:
		return matchtext.AppendJSON(nil, m), nil
	case format == otlpProto && isParcel:
		return content, nil
	case format == otlpProto:
		return new(plog.ProtoMarshaler).MarshalLogs(match.Logs([]*match.Match{m}))
	case !isParcel:
		return asOTLPJSON(match.Logs([]*match.Match{m}))
	}
	logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(content)
	if err != nil {
		return nil, err
	}
	return asOTLPJSON(logs)
}

// asOTLPJSON mends a log line's stray bytes, which the marshaler lets through: AMQP 1.0 could never send them as text.
func asOTLPJSON(logs plog.Logs) ([]byte, error) {
	text, err := new(plog.JSONMarshaler).MarshalLogs(logs)
	return bytes.ToValidUTF8(text, []byte("\uFFFD")), err
}
