// Package probes tests the probes together: with the rules, and as a server with agents.
package probes

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/hostprobe"
	"github.com/otelcol-reflex/reflex/receiver/jobprobe"
)

const root = "../.."

var update = flag.Bool("update", false, "rewrite the bundled schemas from the probes")

// A server needs the schemas of probes that only its agents run, and so does the reflex tool.
func TestBundledSchemasAreThoseOfTheProbes(t *testing.T) {
	for file, factory := range map[string]receiver.Factory{"hosts.epl": hostprobe.NewFactory(), "jobs.epl": jobprobe.NewFactory()} {
		built, err := probe.Build(component.NewID(factory.Type()), nil, componenttest.NewNopTelemetrySettings())
		require.NoError(t, err)
		description := *built.Description()
		description.Events = slices.DeleteFunc(description.Events, func(e probe.EventType) bool { return e.Name == "probe.change" })
		want := "// Written by `go test ./test/probes -update`.\n" + description.Schemas()
		path := root + "/internal/rulefiles/schemas/" + file
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}
