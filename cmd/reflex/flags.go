package main

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words; the first is the default.
type choice struct {
	value   string
	allowed []string
}

func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if c.value = strings.ToLower(value); !slices.Contains(c.allowed, c.value) {
		return errors.New("it must be one of " + strings.Join(c.allowed, ", "))
	}
	return nil
}

// zoneFlag is --timezone.
type zoneFlag struct{ *time.Location }

func addZone(cmd *cobra.Command, usage string) *zoneFlag {
	z := &zoneFlag{time.UTC}
	cmd.Flags().Var(z, "timezone", usage)
	return z
}

func (z *zoneFlag) Type() string { return "zone" }

func (z *zoneFlag) Set(name string) error {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return errors.New("it must be a name such as Europe/Berlin, UTC or Local")
	}
	z.Location = zone
	return nil
}
