package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/statedir"
)

type savedState struct {
	Processor   string      `json:"processor"`
	ID          string      `json:"state_id,omitempty"`
	Clock       time.Time   `json:"clock,omitzero"`
	Waiting     int         `json:"waiting_records"`
	Undelivered int         `json:"undelivered_matches"`
	Untaken     int         `json:"untaken_matches"`
	Rules       []savedRule `json:"rules"`
	Damage      []string    `json:"damage,omitempty"`
	SetAside    []string    `json:"set_aside,omitempty"`
}

type savedRule struct {
	Name       string         `json:"name"`
	Version    string         `json:"version"`
	StateBytes int64          `json:"state_bytes"`
	Matches    uint64         `json:"matches"`
	Holds      map[string]int `json:"holds"`
}

func stateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state DIRECTORY...",
		Short: "Show what a file_storage directory holds for each rule",
		Args:  needs("storage directory"),
	}
	output := addChoice(cmd, "output", "o", "a table for people, or a JSON line for each processor", "table", "json")
	cmd.RunE = func(cmd *cobra.Command, directories []string) error {
		var outcome error
		for _, directory := range directories {
			processors, err := statedir.Read(cmd.Context(), directory)
			if err != nil {
				return err
			}
			for _, processor := range processors {
				state := describeState(processor)
				if output.value == "table" {
					state.print(cmd.OutOrStdout())
				} else if err := json.NewEncoder(cmd.OutOrStdout()).Encode(state); err != nil {
					return err
				}
				if len(state.Damage) > 0 {
					outcome = errReported
				}
			}
		}
		return outcome
	}
	return cmd
}

func describeState(p statedir.Processor) savedState {
	state := savedState{Processor: p.ID, SetAside: p.SetAside, Rules: []savedRule{}}
	for _, damage := range p.Recovery.Damage {
		damage.SetAside = "" // only in this process's copy
		state.Damage = append(state.Damage, damage.Error())
	}
	if p.State == nil {
		return state
	}
	state.ID, state.Clock = p.State.Origin(), p.State.Stage().Clock().UTC().Truncate(time.Millisecond)
	state.Waiting, _ = p.State.Stage().Waiting()
	state.Undelivered, state.Untaken = p.State.Backlog()
	for _, rule := range p.State.SavedRules() {
		state.Rules = append(state.Rules, savedRule{rule.Name, rule.Version, rule.StateBytes, rule.Matches, rule.Records})
	}
	return state
}

func (s savedState) print(w io.Writer) {
	if s.ID == "" {
		say(w, "%s has no state that can be recovered", s.Processor)
	} else {
		say(w, "%s at %s (state %s)\nwaiting records: %d; undelivered matches: %d; matches with untaken actions: %d\n\n",
			s.Processor, s.Clock.Format(time.RFC3339Nano), s.ID, s.Waiting, s.Undelivered, s.Untaken)
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		say(table, "RULE\tSTATE BYTES\tMATCHES\tHOLDS")
		for _, rule := range s.Rules {
			var holds []string
			for _, kind := range slices.Sorted(maps.Keys(rule.Holds)) {
				holds = append(holds, fmt.Sprintf("%s: %d", kind, rule.Holds[kind]))
			}
			say(table, "%s\t%d\t%d\t%s", matchtext.Printable(rule.Name), rule.StateBytes, rule.Matches, strings.Join(holds, ", "))
		}
		_ = table.Flush() // as in say, there is nowhere left to report to
	}
	for _, damage := range s.Damage {
		say(w, "%s", damage)
	}
	if len(s.SetAside) > 0 {
		say(w, "set aside as damaged by earlier starts: %s, such as %s", count(len(s.SetAside), "value"), s.SetAside[0])
	}
}
