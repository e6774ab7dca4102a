package webhookexporter

import (
	"encoding/json"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// cloudEvent is a CloudEvents 1.0 event in its JSON format, for HTTP's structured mode.
type cloudEvent struct {
	SpecVersion     string          `json:"specversion"`
	ID              string          `json:"id"`
	Source          string          `json:"source"`
	Type            string          `json:"type"`
	Time            string          `json:"time"`
	Severity        string          `json:"severity,omitempty"` // extensions, so that a broker can filter by them
	State           string          `json:"state,omitempty"`
	DataContentType string          `json:"datacontenttype"`
	Data            json.RawMessage `json:"data"`
}

func (c CloudEvents) format(batch []match.Delivery) (request, int, error) {
	d := batch[0]
	eventType := "reflex.record"
	if d.Origin != "" {
		// An attribute may hold no control character.
		eventType = "reflex.match." + matchtext.Printable(d.Name)
	}
	body, err := json.Marshal(cloudEvent{
		SpecVersion: "1.0", ID: d.Key(), Source: c.Source, Type: eventType, Time: d.Time.UTC().Format(matchtext.TimeLayout),
		Severity: d.Severity, State: d.State, DataContentType: jsonType, Data: matchtext.AppendJSON(nil, d.Match),
	})
	return request{key: d.Key(), contentType: "application/cloudevents+json; charset=utf-8", body: body}, 1, err
}
