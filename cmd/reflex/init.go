package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// starter is also the packages' default config and rules.
//
//go:embed starter
var starter embed.FS

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIRECTORY]",
		Short: "Write a config, rules and a test to start from",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			directory, where := ".", ""
			if len(args) == 1 {
				directory, where = args[0], " in "+args[0]
			}
			if err := writeStarter(directory); err != nil {
				return err
			}
			say(cmd.OutOrStdout(), `Wrote config.yaml and rules/. Next%s:
  reflex test rules                        tests the rules
  otelcol-reflex --config config.yaml      runs them
  reflex run --estimate 2s -- sleep 10     in another terminal, gives them an overdue job`, where)
			return nil
		},
	}
}

// writeStarter writes all of the files or, if one is there already, none.
func writeStarter(directory string) error {
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return err
	}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(directory, name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists, so nothing was written; name another directory", path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.CopyFS(directory, files)
}
