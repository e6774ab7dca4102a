package registry

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/epl"
)

var first, second = component.MustNewID("first"), component.MustNewID("second")

func TestALateWithdrawalSparesItsSuccessor(t *testing.T) {
	old := PublishSchemas(first, "old")
	defer PublishSchemas(first, "new")()
	defer PublishSchemas(second, "new")()
	old()
	assert.Equal(t, []epl.Source{{Name: "first", Text: "new"}}, Schemas())
}

func TestEmitReachesEveryListener(t *testing.T) {
	require.ErrorIs(t, Emit(t.Context(), plog.NewLogs()), ErrNoListener)
	calls, busy := 0, errors.New("busy")
	listener := func(context.Context, plog.Logs) error {
		calls++
		return busy
	}
	defer Listen(first, listener)()
	defer Listen(second, listener)()
	assert.ErrorIs(t, Emit(t.Context(), plog.NewLogs()), busy)
	assert.Equal(t, 2, calls)
}

type fixedTarget []Parameter

func (f fixedTarget) Parameters(map[string]epl.Value, []string) ([]Parameter, error) { return f, nil }

func TestCheckFindsEveryFault(t *testing.T) {
	program, err := epl.Compile(`create schema E(pid long, call string, tags string[]);
@Action(to='first', call='kill') select pid from E;
@Action(to='first', call='kill', pid='7') select tags from E;
@Action(to='first') select pid, call from E;
@Action(to='first', call='kill', pid='seven', force=true) select pid from E;
@Action(to='first', call='kill') select tags as pid from E;
@Action(to='first', call='kill') @Action(to='second') select tags from E;`)
	require.NoError(t, err)
	targets := Targets{first: fixedTarget{
		{Name: "call", Type: &epl.Type{Kind: epl.TypeString}, Required: true, Fixed: true},
		{Name: "pid", Type: &epl.Type{Kind: epl.TypeLong}, Required: true},
	}}
	found := map[int][]string{}
	for _, d := range targets.Check(program.Rules()) {
		found[d.Line] = append(found[d.Line], d.Message+"; "+d.Hint)
	}
	assert.Equal(t, map[int][]string{
		4: {"first: call is missing from the annotation; "},
		5: {`first: pid must be of type long, and "seven" is not; `, `first has no parameter "force"; it takes call, pid`},
		6: {"first: pid must be of type long, but the column of that name is of type string[]; "},
		7: {
			"first: pid is missing: give it in the annotation, or select a column of that name; ",
			`the matches reach no action exporter called "second"; the action exporters are first`,
		},
	}, found)
}
