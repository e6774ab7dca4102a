package epl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func TestExplain(t *testing.T) {
	golden(t, "explain.txt", func(t *testing.T, rules string, schemas epl.Option) string {
		program, err := epl.Compile(rules, schemas)
		require.NoError(t, err)
		return program.Explain()
	})
}
