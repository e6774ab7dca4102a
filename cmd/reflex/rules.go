package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
)

// compileRules reads and compiles rule files, and prints their errors and warnings.
func compileRules(cmd *cobra.Command, patterns []string, zone *time.Location, schemas ...epl.Source) (*epl.Program, error) {
	return compileDivided(cmd, patterns, zone, 1, schemas...)
}

func compileDivided(cmd *cobra.Command, patterns []string, zone *time.Location, partitions int, schemas ...epl.Source) (*epl.Program, error) {
	sources, err := rulefiles.Load(patterns...)
	if err != nil {
		return nil, err
	}
	program, err := rulefiles.CompileDivided(sources, zone, partitions, schemas...)
	var diagnostics epl.Diagnostics
	if errors.As(err, &diagnostics) {
		report(cmd, diagnostics)
		return nil, errReported
	} else if err != nil {
		return nil, err
	}
	report(cmd, program.Warnings())
	return program, nil
}

func report(cmd *cobra.Command, diagnostics epl.Diagnostics) {
	for _, d := range diagnostics {
		say(cmd.ErrOrStderr(), "%v", d)
	}
}
