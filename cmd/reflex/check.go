package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

func checkCommand() *cobra.Command {
	var strict bool
	var config string
	cmd := &cobra.Command{
		Use:     "check RULES...",
		Short:   "Report the errors and likely mistakes in rule files",
		Example: "  reflex check rules/ --config config.yaml",
		Args:    needs("rule file, directory or glob"),
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringVar(&config, "config", "", "check the rules' actions against the exporters of this collector config")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		withdraw, err := declareEvents(cmd.Context(), config)
		if err != nil {
			return fmt.Errorf("%s: %w", config, err)
		}
		defer withdraw()
		program, err := compileRules(cmd, patterns, time.UTC, registry.Schemas()...)
		if err != nil {
			return err
		}
		if config != "" {
			if err := checkActions(cmd, program, config); err != nil {
				return err
			}
		}
		warnings := len(program.Warnings())
		say(cmd.OutOrStdout(), "%s, no errors, %s", count(len(program.Rules()), "rule"), count(warnings, "warning"))
		if strict && warnings > 0 {
			return errors.New("--strict allows no warnings")
		}
		return nil
	}
	return cmd
}
