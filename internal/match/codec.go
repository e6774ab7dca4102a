package match

import (
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

const formatVersion = 1

// Encode appends the match in its stored format.
func (m *Match) Encode(w *wire.Writer) {
	w.Uint(formatVersion)
	for _, text := range m.texts() {
		w.Text(*text)
	}
	for _, flag := range m.flags() {
		w.Bool(*flag)
	}
	w.Int(m.Time.UnixNano())
	w.Uint(m.Sequence)
	m.Trace.Encode(w)
	w.Len(len(m.Columns))
	for _, column := range m.Columns {
		w.Text(column.Name)
		w.Uint(uint64(column.Type))
		w.Value(column.Value)
	}
	w.Len(len(m.Actions))
	for _, action := range m.Actions {
		action.encode(w)
	}
}

// Decode reads what Match.Encode wrote. The match shares the reader's memory. Check r.Err afterwards.
func Decode(r *wire.Reader) *Match {
	m := &Match{}
	if r.Uint() != formatVersion {
		r.Fail()
	}
	for _, text := range m.texts() {
		*text = r.Text()
	}
	for _, flag := range m.flags() {
		*flag = r.Bool()
	}
	m.Time, m.Sequence = time.Unix(0, r.Int()).UTC(), r.Uint()
	m.Trace = DecodeTrace(r)
	m.Columns = make([]Column, r.Len())
	for i := range m.Columns {
		m.Columns[i] = Column{Name: r.Text(), Type: epl.TypeKind(r.Uint()), Value: r.Value()}
	}
	for range r.Len() {
		m.Actions = append(m.Actions, decodeAction(r))
	}
	return m
}

// Encode appends the delivery in its stored format.
func (d Delivery) Encode(w *wire.Writer) {
	d.Match.Encode(w)
	d.Action.encode(w)
}

// DecodeDelivery reads what Delivery.Encode wrote. It shares the reader's memory. Check r.Err afterwards.
func DecodeDelivery(r *wire.Reader) Delivery {
	return Delivery{Match: Decode(r), Action: decodeAction(r)}
}

func (m *Match) texts() [8]*string {
	return [...]*string{&m.Name, &m.UID, &m.Severity, &m.Message, &m.State, &m.Reason, &m.Group, &m.Origin}
}

func (m *Match) flags() [3]*bool { return [...]*bool{&m.Own, &m.Removed, &m.Refilling} }

func (a Action) encode(w *wire.Writer) {
	w.Int(int64(a.Index))
	w.Text(a.To)
	w.Len(len(a.Params))
	for _, param := range a.Params {
		w.Text(param.Name)
		w.Value(param.Value)
	}
}

func decodeAction(r *wire.Reader) Action {
	action := Action{Index: int(r.Int()), To: r.Text()}
	for range r.Len() {
		action.Params = append(action.Params, Param{Name: r.Text(), Value: r.Value()})
	}
	return action
}
