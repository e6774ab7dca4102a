package main

import (
	"encoding/json"
	"math"

	"github.com/spf13/cobra"
)

// benchResult has the fields that bench/esper/Peer.java prints.
type benchResult struct {
	Events          int64 `json:"events"`
	Matches         int64 `json:"matches"`
	EventsPerSecond int64 `json:"events_per_second"`
	StateBytes      int64 `json:"state_bytes"`
}

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench --rules RULES FILE...",
		Short: "Measure the speed and state of rules on recorded events",
		Long: `Measure the speed and state of rules on recorded events.

The events are loaded into memory, then sent seven times through a fresh engine, on one
core for each thread. The speed is the best of the last five passes; the state is how much
the live heap grew.`,
	}
	in := addInput(cmd)
	output := addChoice(cmd, "output", "o", "how to print the figures", "table", outputJSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		events, err := in.load(cmd, args)
		if err != nil {
			return err
		}
		defer events.timeline.Close()
		events.sayNotes(cmd)
		m, err := events.timeline.Bench(events.program)
		if err != nil {
			return err
		}
		r := benchResult{events.records, m.Matches, int64(math.Round(float64(events.records) / m.Elapsed.Seconds())), m.StateBytes}
		if output.value == outputJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(r)
		}
		say(cmd.OutOrStdout(), "events             %d\nmatches            %d\nevents_per_second  %d\nstate_bytes        %d",
			r.Events, r.Matches, r.EventsPerSecond, r.StateBytes)
		return nil
	}
	return cmd
}
