package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// message is what members say to one another. It has one of its last three fields.
type message struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"` // empty for all

	Pulse    *pulse    `json:"pulse,omitempty"`
	Question *question `json:"question,omitempty"`
	Answer   *answer   `json:"answer,omitempty"`
}

type pulse struct {
	Host     string        `json:"host"`
	Obstacle string        `json:"obstacle,omitempty"`
	Sent     time.Duration `json:"sent"`
	Matches  []byte        `json:"matches,omitempty"`
}

type question struct {
	Number  uint64          `json:"number"`
	Service string          `json:"service"`
	Body    json.RawMessage `json:"body"`

	answers map[string]json.RawMessage // by member
}

type answer struct {
	Number uint64          `json:"number"`
	Body   json.RawMessage `json:"body"`
}

func (m *Member) say(ctx context.Context, said message) error {
	said.From = m.id
	encoded, err := json.Marshal(said)
	if err != nil {
		return err
	}
	w := newRecord(messageRecord)
	w.Text(said.To) // so that others need not unpack it
	w.Bytes(pack(encoded))
	return m.append(ctx, m.log(membersTopic, 0).Record(w))
}

func (m *Member) listen(ctx context.Context) error {
	log := m.log(membersTopic, 0)
	_, end, err := log.Bounds(ctx)
	if err != nil {
		return err
	}
	return log.Follow(ctx, end, func(records []*kafka.Record, _ int64) error {
		for _, record := range records {
			m.hear(record.Value)
		}
		return nil
	})
}

// hear ignores what it cannot read, which a later release may have said.
func (m *Member) hear(record []byte) {
	r, err := openRecord(record, messageRecord)
	if err != nil {
		return
	}
	if to := r.Text(); to != "" && to != m.id {
		return
	}
	var heard message
	if encoded, err := unpack(r.Bytes()); err != nil || json.Unmarshal(encoded, &heard) != nil {
		return
	}
	switch {
	case heard.Pulse != nil:
		m.hearPulse(heard.From, heard.Pulse)
	case heard.Question != nil && heard.From != m.id:
		m.mu.Lock()
		current := m.peers.current()
		m.mu.Unlock()
		if current { // else it was frozen, and whoever asked has given up
			m.loops.Go(func() { m.reply(heard.From, heard.Question) })
		}
	case heard.Answer != nil:
		m.update(func() {
			if asked := m.questions[heard.Answer.Number]; asked != nil {
				asked.answers[heard.From] = heard.Answer.Body
			}
		})
	}
}

func (m *Member) reply(to string, asked *question) {
	said := message{To: to, Answer: &answer{Number: asked.Number, Body: m.serve(m.life, asked)}}
	if errors.Is(m.say(m.life, said), kafka.ErrTooLarge) {
		m.logger.Warn("An answer to another member was too large to send: " + asked.Service)
	}
}

// serve answers null for a service that this member lacks.
func (m *Member) serve(ctx context.Context, asked *question) json.RawMessage {
	var value any
	if service := registry.ClusterService(asked.Service); service != nil {
		value = service(ctx, asked.Body)
	}
	encoded, _ := json.Marshal(value) // nil is null too
	return encoded
}

// Ask implements registry.Cluster.
func (m *Member) Ask(ctx context.Context, to, service string, body any) (map[string]json.RawMessage, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	asked := &question{Service: service, Body: encoded, answers: map[string]json.RawMessage{}}
	var awaited []string
	m.update(func() {
		m.asked++
		asked.Number, m.questions[m.asked] = m.asked, asked
		for id, p := range m.peers.heard {
			if id != m.id && (id == to || to == "" && !p.silent()) {
				awaited = append(awaited, id)
			}
		}
	})
	defer m.update(func() { delete(m.questions, asked.Number) })

	answers := map[string]json.RawMessage{}
	if len(awaited) > 0 {
		err = m.say(ctx, message{To: to, Question: asked})
	}
	if to == "" || to == m.id {
		answers[m.id] = m.serve(ctx, asked)
	}
	if err == nil {
		err = m.await(ctx, func() bool {
			maps.Copy(answers, asked.answers)
			return !slices.ContainsFunc(awaited, func(id string) bool {
				_, answered := answers[id]
				return !answered && m.peers.heard[id] != nil
			})
		})
	}
	if _, answered := answers[to]; err == nil && to != "" && !answered {
		err = fmt.Errorf("the member %s has left the cluster", to)
	}
	return answers, err
}
