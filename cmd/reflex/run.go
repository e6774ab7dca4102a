package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/internal/job"
)

// exitStatus ends the tool with a status of its own, and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func runCommand() *cobra.Command {
	var options job.Options
	cmd := &cobra.Command{
		Use:     "run [flags] -- COMMAND...",
		Short:   "Run a command as a watched job, and exit as it does",
		Example: "  reflex run --name backup --estimate 10m -- pg_dump orders",
		Args:    needs("command"),
	}
	cmd.Flags().SetInterspersed(false) // the command's flags are its own
	cmd.Flags().StringVar(&options.Endpoint, "endpoint", cmp.Or(os.Getenv("REFLEX_JOB_ENDPOINT"), job.DefaultEndpoint), "job_probe's host and port")
	cmd.Flags().StringVar(&options.Name, "name", "", "the job's name (default: the program's)")
	cmd.Flags().DurationVar(&options.Estimate, "estimate", 0, "how long it should take, such as 10m")
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		if _, _, err := net.SplitHostPort(options.Endpoint); err != nil {
			return fmt.Errorf("--endpoint must be like %s: %w", job.DefaultEndpoint, err)
		}
		if options.Estimate < 0 {
			return errors.New("--estimate must not be negative")
		}
		options.Command = command
		status, err := job.Run(options)
		if err != nil {
			say(cmd.ErrOrStderr(), "reflex: %v", err)
		}
		return exitStatus(status)
	}
	return cmd
}
