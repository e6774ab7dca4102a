package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/detector/tradeoff"
)

func phiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "phi [FILE...]",
		Short: "Compare failure detectors on your own heartbeat times",
		Long: `Compare failure detectors on your own heartbeat times.

A file holds one time on each line, or heartbeats in any format that replay reads. Every source
is taken to be alive throughout, so each suspicion is a mistake. The detection time is how long
after its last beat a dead source would be suspected.`,
		Example: `  reflex phi beats.txt
  reflex phi --thresholds 3,8 --svg tradeoff.svg heartbeats.csv`,
	}
	in, flags := addRecordings(cmd), cmd.Flags()
	in.options.Lists = true
	unit := addChoice(cmd, "unit", "", "the unit of times that are numbers; auto takes unix times only", "auto", "s", "ms", "us", "ns")
	output := addChoice(cmd, "output", "o", "how to print the figures", "table", outputJSON)
	sourceFields := flags.StringSlice("source-field", []string{detector.SourceProperty, "host.name", "host", "node", "peer"},
		"the `name` of the field or column that tells sources apart; of several, the first that a record has")
	thresholds := flags.Float64Slice("thresholds", nil, "the `values` to try (default 1,2,4,8,12,16)")
	svg := flags.String("svg", "", "plot the trade-off in this `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		trial, err := newTrial(*thresholds)
		if err != nil {
			return fmt.Errorf("--thresholds: %w", err)
		}
		in.options.Unit, _ = time.ParseDuration("1" + unit.value) // 0 for auto
		if err := feedTrial(cmd, in, args, *sourceFields, trial); err != nil {
			return err
		}
		scores, err := trial.Scores()
		if err != nil {
			return err
		}
		if *svg != "" {
			if err := savePlot(*svg, scores); err != nil {
				return fmt.Errorf("--svg: %w", err)
			}
		}
		if output.value == outputJSON {
			return printScoresAsJSON(cmd.OutOrStdout(), scores)
		}
		err = printScores(cmd.OutOrStdout(), scores)
		sources, gaps, mean := trial.Size()
		say(cmd.ErrOrStderr(), "%s of %v on average, from %s", count(gaps, "gap"), mean, count(sources, "source"))
		return err
	}
	return cmd
}

func newTrial(thresholds []float64) (*tradeoff.Trial, error) {
	if len(thresholds) == 0 {
		thresholds = []float64{1, 2, 4, 8, 12, 16}
	}
	for _, phi := range thresholds {
		if err := detector.CheckThreshold(phi); err != nil {
			return nil, fmt.Errorf("%v %w", phi, err)
		}
	}
	return tradeoff.NewTrial(detector.Models(), slices.Compact(slices.Sorted(slices.Values(thresholds)))), nil
}

// feedTrial reads the files as events that have the source's fields and then leaving.
func feedTrial(cmd *cobra.Command, in *input, args, sourceFields []string, trial *tradeoff.Trial) error {
	if in.options.EventType == "" {
		in.options.EventType = detector.HeartbeatType
	}
	eventType, properties := in.options.EventType, append(slices.Clip(sourceFields), detector.LeavingProperty)
	var declaration strings.Builder
	for _, field := range sourceFields {
		fmt.Fprintf(&declaration, "`%s` string, ", field)
	}
	program, err := epl.Compile(fmt.Sprintf("create schema `%s`(%s%s boolean)", eventType, &declaration, detector.LeavingProperty),
		epl.WithWatch(epl.Watch{Type: eventType, Wants: properties, Always: true}))
	if err != nil {
		return fmt.Errorf("--event %q or --source-field %q cannot be used as names", eventType, sourceFields)
	}
	files, err := in.prepareFiles(cmd, args)
	if err != nil {
		return err
	}
	beats, err := in.read(cmd, program, files)
	if err != nil {
		return err
	}
	defer beats.timeline.Close()
	if beats.sayNotes(cmd); beats.timeline.Len() == 0 {
		return fmt.Errorf("there is no record of type %s; if the beats have another type, give it with --event", eventType)
	}
	var name []byte
	return beats.timeline.Each(func(millis int64, _ *epl.Schema, values []epl.Value) bool {
		name = name[:0]
		for i := 0; i < len(sourceFields) && len(name) == 0; i++ {
			name = append(name, values[i].Str()...)
		}
		trial.Beat(name, millis, values[len(sourceFields)].Bool())
		return true
	})
}

func savePlot(file string, scores []tradeoff.Score) error {
	if !strings.HasSuffix(strings.ToLower(file), ".svg") { // or `--svg *.csv` would overwrite a recording
		return errors.New("the file's name must end in .svg")
	}
	var image bytes.Buffer
	if err := tradeoff.WriteSVG(&image, scores); err != nil {
		return err
	}
	return os.WriteFile(file, image.Bytes(), 0o644)
}

func printScores(out io.Writer, scores []tradeoff.Score) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) // it keeps its first error for Flush
	_, _ = fmt.Fprintln(table, "MODEL\tTHRESHOLD\tDETECTION\tMISTAKES\tA DAY")
	for _, s := range scores {
		decimals := 0
		if s.Mistakes > 0 && s.MistakesPerDay < 100 {
			decimals = 2
		}
		_, _ = fmt.Fprintf(table, "%v\t%v\t%v\t%d\t%s\n", s.Model, s.Threshold, s.Detection, s.Mistakes, strconv.FormatFloat(s.MistakesPerDay, 'f', decimals, 64))
	}
	return table.Flush()
}

func printScoresAsJSON(out io.Writer, scores []tradeoff.Score) error {
	type line struct {
		Model            detector.Model `json:"model"`
		Threshold        float64        `json:"threshold"`
		DetectionSeconds float64        `json:"detection_seconds"`
		Mistakes         int64          `json:"mistakes"`
		MistakesPerDay   float64        `json:"mistakes_per_day"`
	}
	for _, s := range scores {
		if err := json.NewEncoder(out).Encode(line{s.Model, s.Threshold, float64(s.Detection.Milliseconds()) / 1000, s.Mistakes, s.MistakesPerDay}); err != nil {
			return err
		}
	}
	return nil
}
