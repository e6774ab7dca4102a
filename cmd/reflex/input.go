package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/recording"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/replay"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/internal/stamp"
	"github.com/otelcol-reflex/reflex/internal/threads"
)

// stdinName stands for standard input among the files.
const stdinName = "-"

// input is the flags that replay and bench share.
type input struct {
	rules   []string
	threads int
	layout  string
	format  *choice
	decimal *choice
	zone    *zoneFlag
	options recording.Options
}

func addInput(cmd *cobra.Command) *input {
	in := addRecordings(cmd)
	cmd.Flags().StringArrayVarP(&in.rules, "rules", "r", nil, "a rule `file`, directory or glob; may be repeated")
	cmd.Flags().IntVar(&in.threads, "threads", 1, "how many threads run the rules, each for its own keys")
	return in
}

// addRecordings adds the flags that say how to read files.
func addRecordings(cmd *cobra.Command) *input {
	in := &input{
		format: addChoice(cmd, "format", "", "the files' format; json is JSON lines or OTLP JSON",
			string(recording.Auto), string(recording.JSON), string(recording.CSV), string(recording.Text)),
		decimal: addChoice(cmd, "decimal", "", "the decimal mark in CSV", "auto", string(recording.Point), string(recording.Comma)),
		zone:    addZone(cmd, "the zone of stamps that name none, of calendar rules and of the output"),
	}
	flags := cmd.Flags()
	flags.StringVar(&in.layout, "time-layout", "", "the strptime `layout` of the stamps, such as '%d/%m/%Y %H:%M:%S'")
	flags.StringSliceVar(&in.options.TimeFields, "time-field", nil, "the `name` of the field or column with the time; several are joined with spaces")
	flags.IntVar(&in.options.Stamps.Year, "year", 0, "the year in which a file starts, if its stamps have none (default: the latest possible)")
	flags.StringVar(&in.options.EventType, "event", "", "the `type` of JSON, CSV and text records that name none")
	flags.BoolVar(&in.options.SkipBad, "skip-bad", false, "count bad lines, instead of stopping at the first")
	return in
}

// recorded is a program with its events.
type recorded struct {
	program  *epl.Program
	timeline *replay.Timeline
	records  int64
	notes    []string
}

// load compiles the rules and reads the files. The caller closes the timeline.
func (in *input) load(cmd *cobra.Command, args []string) (*recorded, error) {
	files, err := in.prepare(cmd, args)
	if err != nil {
		return nil, err
	}
	program, err := compileDivided(cmd, in.rules, in.zone.Location, in.threads, registry.Schemas()...)
	if err != nil {
		return nil, err
	}
	return in.read(cmd, program, files)
}

func (in *input) read(cmd *cobra.Command, program *epl.Program, files []string) (*recorded, error) {
	timeline := replay.NewTimeline(program)
	reader := recording.NewReader(program, in.options, timeline)
	bar := newBar(cmd.ErrOrStderr(), "reading", totalSize(files), true)
	defer bar.clear()
	for _, name := range files {
		if err := readFile(reader, name, cmd.InOrStdin(), bar); err != nil {
			timeline.Close()
			return nil, err
		}
	}
	return &recorded{program, timeline, reader.Records(), reader.Notes()}, nil
}

// prepare completes the options, and returns the files of events.
func (in *input) prepare(cmd *cobra.Command, args []string) (files []string, err error) {
	for _, arg := range args {
		if filepath.Ext(arg) == rulefiles.Extension { // the shell has expanded `--rules *.epl`
			in.rules = append(in.rules, arg)
		} else {
			files = append(files, arg)
		}
	}
	if len(in.rules) == 0 {
		return nil, errors.New("name the rules with --rules: " + cmd.UseLine())
	} else if in.threads < 1 || in.threads > threads.Most {
		return nil, fmt.Errorf("--threads must be from 1 to %d, not %d", threads.Most, in.threads)
	}
	return in.prepareFiles(cmd, files)
}

func (in *input) prepareFiles(cmd *cobra.Command, files []string) (_ []string, err error) {
	if len(files) == 0 && isTerminal(cmd.InOrStdin()) {
		return nil, errors.New("name a file of events, or pipe them in: " + cmd.UseLine())
	} else if len(files) == 0 {
		files = []string{stdinName}
	}
	in.options.Format, in.options.Decimal = recording.Format(in.format.value), recording.Decimal(in.decimal.value)
	in.options.Stamps.Zone, in.options.Stamps.Now = in.zone.Location, time.Now()
	if in.layout != "" {
		in.options.Stamps.Layout, err = stamp.Compile(in.layout)
	}
	return files, err
}

func readFile(reader *recording.Reader, name string, stdin io.Reader, progress io.Writer) error {
	if name == stdinName {
		return reader.Read("stdin", io.TeeReader(stdin, progress))
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return reader.Read(name, io.TeeReader(file, progress))
}

// totalSize returns the bytes in the files, or unknownTotal if one is a pipe.
func totalSize(files []string) (total int64) {
	for _, name := range files {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return unknownTotal
		}
		total += info.Size()
	}
	return total
}

func (r *recorded) sayNotes(cmd *cobra.Command) {
	for _, note := range r.notes {
		say(cmd.ErrOrStderr(), "note: %s", note)
	}
}
