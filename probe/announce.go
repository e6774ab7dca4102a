package probe

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// announceInterval is how often announced attributes are read. A Var is also read when it is set.
const announceInterval = 5 * time.Second

type change struct {
	Probe     string   `json:"probe"`
	Attribute string   `json:"attribute"`
	Value     string   `json:"value" doc:"The new value: text as it is, anything else as JSON"`
	Previous  string   `json:"old_value"`
	Number    *float64 `json:"number" doc:"The new value, if it is a number"`
}

// announcer turns changes of attributes into events.
type announcer struct {
	instance *Instance
	woken    chan struct{}
	last     map[string]string
}

func (a *announcer) check(names []string) error {
	for _, name := range names {
		if _, err := a.instance.description.Attribute(name); err != nil {
			return err
		}
	}
	return nil
}

func (a *announcer) wake() {
	select {
	case a.woken <- struct{}{}:
	default:
	}
}

func (a *announcer) run(ctx context.Context) {
	for ctx.Err() == nil {
		names := a.instance.common.Announce.Get()
		maps.DeleteFunc(a.last, func(name, _ string) bool { return !slices.Contains(names, name) })
		var due <-chan time.Time
		for _, name := range names {
			a.compare(ctx, name)
		}
		if len(names) > 0 {
			due = a.instance.env.Clock.After(announceInterval)
		}
		select {
		case <-ctx.Done():
		case <-a.woken:
		case <-due:
		}
	}
}

func (a *announcer) compare(ctx context.Context, name string) {
	value, err := a.instance.Read(ctx, name)
	if err != nil {
		return // a failed reading is no change
	}
	text := Text(value)
	if previous, known := a.last[name]; known && previous != text {
		event := change{Probe: a.instance.description.ID, Attribute: name, Value: text, Previous: previous}
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			event.Number = &number
		}
		a.instance.common.Change.Emit(event)
	}
	a.last[name] = text
}

// Text returns a string as it is, and any other value as JSON.
func Text(value any) string {
	encoded, _ := json.Marshal(value) // what JSON cannot hold has no text
	text := string(encoded)
	_ = json.Unmarshal(encoded, &text) // leaves all but a string alone
	return text
}
