package main

import (
	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/internal/ruletest"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test FILE...",
		Short: "Run YAML tests of rules, on simulated time",
		Long: `Run YAML tests of rules, on simulated time.

A directory stands for the *.test.yaml files under it. guessing.test.yaml tests guessing.epl,
unless it has a "rules" key:

  tests:
    - name: five failures in a minute
      events:
        - {at: 0s, event: Login, with: {user: ann, ok: false}, repeat: 5, every: 10s}
      until: 50s
      expect:   # every row, or [] for none
        - {at: 40s, rule: guessing, state: firing, row: {user: ann}}`,
		Args: needs("test file, directory or glob"),
	}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "list the tests that pass too")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		paths, err := rulefiles.Find(patterns, ruletest.Extensions...)
		if err != nil {
			return err
		}
		var passed, failed, broken int
		for _, path := range paths {
			suite, err := ruletest.Load(path)
			if err != nil {
				say(cmd.ErrOrStderr(), "%v", err)
				broken++
				continue
			}
			report(cmd, suite.Program.Warnings())
			for _, result := range suite.Run() {
				if result.Failure != "" {
					say(cmd.OutOrStdout(), "FAIL %s:%d: %s\n%s", path, result.Line, result.Name, result.Failure)
					failed++
				} else if passed++; *verbose {
					say(cmd.OutOrStdout(), "ok   %s:%d: %s", path, result.Line, result.Name)
				}
			}
		}
		say(cmd.OutOrStdout(), "%d passed, %d failed", passed, failed)
		if broken > 0 {
			say(cmd.OutOrStdout(), "%s could not be run", count(broken, "file"))
		}
		if failed+broken > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}
