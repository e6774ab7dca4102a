package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/replay"
	"github.com/otelcol-reflex/reflex/internal/rowprint"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

const outputJSON = "json"

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay --rules RULES [FILE...]",
		Short: "Run rules over recorded events, on their own time",
		Long: `Run rules over recorded events, on their own time.

A file holds JSON lines, OTLP JSON, CSV or a plain text log, and may be gzipped.
Without a file, or for "-", standard input is read. All events run in time order.`,
		Example: `  reflex replay --rules guessing.epl /var/log/auth.log /var/log/auth.log.2.gz
  reflex replay --rules rules/ --output json --until +10m events.jsonl`,
	}
	in := addInput(cmd)
	output := addChoice(cmd, "output", "o", "how to print rows", "table", outputJSON)
	until := cmd.Flags().String("until", "", "the `time` at which the clock stops: a date and time, unix milliseconds, or +10m after the last record")
	config := cmd.Flags().String("config", "", "a collector's config `file`, for its phi_accrual settings and its probes' and decoders' events")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		end, err := parseUntil(*until, in.zone.Location)
		if err != nil {
			return fmt.Errorf("--until: %w", err)
		}
		settings, err := loadDetectorSettings(cmd.Context(), *config)
		if err != nil {
			return fmt.Errorf("%s: %w", *config, err)
		}
		withdraw, err := declareEvents(cmd.Context(), *config)
		if err != nil {
			return fmt.Errorf("%s: %w", *config, err)
		}
		defer withdraw()
		events, err := in.load(cmd, args)
		if err != nil {
			return err
		}
		defer events.timeline.Close()
		printer := rowprint.Table(cmd.OutOrStdout(), in.zone.Location, events.program)
		if output.value == outputJSON {
			printer = rowprint.JSON(cmd.OutOrStdout(), in.zone.Location)
		}
		first, last, _ := events.timeline.Span()
		if events.records > 0 && end(last) < first {
			return fmt.Errorf("--until is before the first record, at %s", time.UnixMilli(first).In(in.zone.Location).Format(time.RFC3339))
		}
		err = play(cmd, events, end(last), settings, printer)
		events.sayNotes(cmd)
		if err == nil && output.value != outputJSON {
			say(cmd.ErrOrStderr(), "%s from %s", count(printer.Rows(), "row"), count(events.records, "record"))
		}
		return err
	}
	return cmd
}

func play(cmd *cobra.Command, events *recorded, until int64, settings detector.Settings, printer *rowprint.Printer) error {
	progress := newBar(cmd.ErrOrStderr(), "running", events.timeline.Len(), false)
	defer progress.clear()
	onScreen := isTerminal(cmd.OutOrStdout())
	noticed := map[[2]string]bool{}
	err := events.timeline.Run(events.program, replay.Run{
		Until: until, Detector: &settings,
		OnMatch: func(m *epl.Match) {
			if onScreen { // from here on, the rows show the progress
				progress.clear()
				progress = nil
			}
			printer.Print(m)
		},
		OnNotice: func(n epl.Notice) {
			if key := [2]string{n.Rule.Name, n.Kind}; !noticed[key] {
				noticed[key] = true
				events.notes = append(events.notes, fmt.Sprintf("rule %s at %s: %s", n.Rule.Name, n.Time.UTC().Format(time.RFC3339), n.Text))
			}
		},
		Proceed: func(done int64) error {
			progress.set(done)
			return printer.Flush()
		},
	})
	return cmp.Or(printer.Flush(), err)
}

// parseUntil returns the function from the last record's time to the end of the replay.
func parseUntil(text string, zone *time.Location) (func(last int64) int64, error) {
	if text == "" || strings.HasPrefix(text, "+") {
		more, err := stamp.ParseDuration(cmp.Or(text, "0"))
		return func(last int64) int64 { return last + more.Milliseconds() }, err
	}
	end, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		if end, err = stamp.ParseTime(text, zone); err != nil {
			return nil, fmt.Errorf("%w, unix milliseconds, or a span such as +10m", err)
		}
	}
	return func(int64) int64 { return end }, nil
}
