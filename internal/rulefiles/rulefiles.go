// Package rulefiles finds rule files, reads them, and compiles them with the bundled schemas.
package rulefiles

import (
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// Extension marks the rule files in a directory.
const Extension = ".epl"

//go:embed schemas/*.epl
var bundled embed.FS

// Load reads the rule files that the patterns name, as Find lists them.
func Load(patterns ...string) ([]epl.Source, error) {
	paths, err := Find(patterns, Extension)
	if err != nil {
		return nil, err
	}
	sources := make([]epl.Source, len(paths))
	for i, path := range paths {
		text, err := ReadText(path)
		if err != nil {
			return nil, err
		}
		sources[i] = epl.Source{Name: path, Text: text}
	}
	return sources, nil
}

// Compile compiles rules with the bundled schemas and any more that components have published.
// Calendar rules follow zone. Errors in the rules are epl.Diagnostics.
func Compile(sources []epl.Source, zone *time.Location, schemas ...epl.Source) (*epl.Program, error) {
	return CompileDivided(sources, zone, 1, schemas...)
}

// CompileDivided is Compile for a number of partitions.
func CompileDivided(sources []epl.Source, zone *time.Location, partitions int, schemas ...epl.Source) (*epl.Program, error) {
	return compile(sources, zone, partitions, schemas, false)
}

// CompileForCollector is Compile, but heartbeats feed the failure detector even if no rule asks it anything,
// since other components may.
func CompileForCollector(sources []epl.Source, zone *time.Location, partitions int, schemas ...epl.Source) (*epl.Program, error) {
	return compile(sources, zone, partitions, schemas, true)
}

func compile(sources []epl.Source, zone *time.Location, partitions int, schemas []epl.Source, alwaysDetect bool) (*epl.Program, error) {
	declarations, err := bundledSchemas()
	if err != nil {
		return nil, fmt.Errorf("reading the bundled schemas: %w", err)
	}
	return detector.Compile(sources, alwaysDetect, epl.WithTimezone(zone), epl.WithPartitions(partitions), epl.WithSchemas(append(declarations, schemas...)...))
}

func bundledSchemas() ([]epl.Source, error) {
	paths, err := fs.Glob(bundled, "schemas/*"+Extension)
	if err != nil {
		return nil, err
	}
	declarations := make([]epl.Source, len(paths))
	for i, path := range paths {
		text, err := bundled.ReadFile(path)
		if err != nil {
			return nil, err
		}
		declarations[i] = epl.Source{Name: path, Text: string(text)}
	}
	return append(declarations, epl.Source{Name: "schemas/reflex.epl", Text: match.OwnSchemas}), nil
}
