// Command reflex checks, explains, tests, replays and times rules, with the collector's own engine.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	_ "time/tzdata" // --timezone must work where the system has no zone files

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

var version string // set by make package

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	root := &cobra.Command{
		Use:           "reflex",
		Short:         "Check, test and replay Reflex rules, and steer a running collector",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, build.Main.Version)
	}
	root.AddCommand(checkCommand(), explainCommand(), replayCommand(), testCommand(), benchCommand(), stateCommand(), phiCommand())
	root.AddCommand(initCommand(), runCommand(), rulesCommand(), probesCommand(), peersCommand(), actionsCommand(), topologyCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if !errors.Is(err, errReported) {
		say(stderr, "reflex: %v", err)
	}
	return 1
}

// say writes lines of text that may quote users' files, without letting them steer the terminal.
func say(w io.Writer, format string, args ...any) {
	var text strings.Builder
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t") // tabs keep a caret under its column
		for i, cell := range cells {
			cells[i] = matchtext.Printable(cell)
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	_, _ = io.WriteString(w, text.String()) // there is nowhere left to report to
}

// count writes n with its noun: "1 rule", "2 rules".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// needs makes a command refuse to run without arguments.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name at least one %s: %s", what, cmd.UseLine())
		}
		return nil
	}
}
