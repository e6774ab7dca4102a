package record

import (
	"crypto/rand"
	"encoding/json"
)

// Event is one that is due. It waits in the outbox, where it was put along with its cause, until the pipeline
// has taken it. So a crash loses none, and one that is sent again has the same uid.
type Event struct {
	ID         int64
	UID, Name  string
	Properties json.RawMessage
}

// Announce puts an event in the outbox.
func (t *Tx) Announce(name string, properties any) error {
	text, err := json.Marshal(properties)
	if err != nil {
		return err
	}
	return t.announce([]Event{{Name: name, Properties: text}})
}

func (t *Tx) announce(events []Event) error {
	rows := make([][]any, len(events))
	for i, event := range events {
		rows[i] = []any{rand.Text(), event.Name, string(event.Properties)}
	}
	return t.insert("rmq_outbox", "uid, event, properties", rows)
}

// Due returns the oldest events of the outbox.
func (t *Tx) Due(limit int) (events []Event, err error) {
	var e Event
	err = t.each("SELECT id, uid, event, properties FROM rmq_outbox WHERE cluster_name = ? ORDER BY id LIMIT ?", []any{t.cluster, limit},
		[]any{&e.ID, &e.UID, &e.Name, (*[]byte)(&e.Properties)}, func() error {
			events = append(events, e)
			return nil
		})
	return events, err
}

// Sent takes events out of the outbox.
func (t *Tx) Sent(events []Event) error {
	ids := make([]any, len(events))
	for i, event := range events {
		ids[i] = event.ID
	}
	return t.delete("rmq_outbox", ids)
}

// Finding is something that is wrong now.
type Finding struct {
	Digest string // its identity within its topic
	// Properties are those of its events: a struct that leaves out state.
	Properties any
}

// Report says what is now wrong on a topic. It announces each new finding as firing, and each that is no
// longer there as resolved, with the properties that it fired with.
func (t *Tx) Report(topic, event string, findings []Finding) error {
	standing := make(map[string]bool, len(findings)) // whether it has fired
	for _, finding := range findings {
		standing[finding.Digest] = false
	}
	var id int64
	var digest string
	var properties []byte
	var events []Event
	var ended []any
	err := t.each("SELECT id, digest, properties FROM rmq_findings WHERE cluster_name = ? AND topic = ? ORDER BY id", []any{t.cluster, topic},
		[]any{&id, &digest, &properties}, func() error {
			if _, stands := standing[digest]; stands {
				standing[digest] = true
			} else {
				ended, events = append(ended, id), append(events, inState(event, properties, "resolved"))
			}
			return nil
		})
	if err != nil {
		return err
	}
	var begun [][]any
	for _, finding := range findings {
		if !standing[finding.Digest] {
			if properties, err = json.Marshal(finding.Properties); err != nil {
				return err
			}
			begun, events = append(begun, []any{topic, finding.Digest, string(properties)}), append(events, inState(event, properties, "firing"))
		}
	}
	if err := t.delete("rmq_findings", ended); err != nil {
		return err
	}
	if err := t.insert("rmq_findings", "topic, digest, properties", begun); err != nil {
		return err
	}
	return t.announce(events)
}

func inState(name string, properties []byte, state string) Event {
	all := map[string]any{}
	_ = json.Unmarshal(properties, &all) // Report wrote them
	all["state"] = state
	text, _ := json.Marshal(all)
	return Event{Name: name, Properties: text}
}
