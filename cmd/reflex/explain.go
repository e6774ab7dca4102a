package main

import (
	"time"

	"github.com/spf13/cobra"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain RULES...",
		Short: "Show each rule's plan, indexes, placement on partitions and what bounds its state",
		Args:  needs("rule file, directory or glob"),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			program, err := compileRules(cmd, patterns, time.UTC)
			if err == nil {
				say(cmd.OutOrStdout(), "%s", program.Explain())
			}
			return err
		},
	}
}
