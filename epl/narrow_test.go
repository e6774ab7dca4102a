package epl_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// rowsOf runs a case's events of the types that a program uses, and returns one rule's rows without some columns.
func rowsOf(t *testing.T, program *epl.Program, c recordedCase, rule string, without []string) (rows []string) {
	at := func(event map[string]any) time.Time { return time.UnixMilli(int64(event["@time"].(float64))) }
	engine := program.NewEngine(at(c.Events[0]))
	engine.Listen(func(m *epl.Match) {
		row := fmt.Sprint(m.Time.UnixMilli(), m.Removed, m.State)
		for i, column := range m.Rule.Columns {
			if !slices.Contains(without, column.Name) {
				row += fmt.Sprint(" ", column.Name, "=", m.Values[i])
			}
		}
		if m.Rule.Name == rule {
			rows = append(rows, row)
		}
	})
	for _, event := range c.Events {
		require.NoError(t, engine.AdvanceTo(at(event)))
		if name, ok := event["@event"].(string); ok && program.Schema(name).Used {
			require.NoError(t, engine.Send(name, event))
		}
	}
	return rows
}

func TestNarrowingToAProbeChangesNoRowOfItsRule(t *testing.T) {
	eachSuite(t, func(t *testing.T, c recordedCase) {
		whole, err := epl.Compile(c.Rules)
		require.NoError(t, err)
		for _, rule := range whole.Rules() {
			if !rule.Emits {
				continue
			}
			probe := rule.Probe()
			narrowed, err := epl.CompileSources([]epl.Source{probe.Source})
			require.NoError(t, err, probe.Source.Text)
			narrowed.Narrow(narrowed.Rule(rule.Name))
			require.Equal(t, rowsOf(t, whole, c, rule.Name, nil), rowsOf(t, narrowed, c, rule.Name, probe.Added), probe.Source.Text)
		}
	})
}

func TestNarrowKeepsOnlyWhatARuleDependsOn(t *testing.T) {
	program, err := epl.Compile(`create schema A(n int); create schema B(n int); create schema C(n int);
@Name('feed') insert into D select n from A;
@Name('floor') create variable int floor = 0;
@Name('raise') on B set floor = n;
@Name('other') select n from C where n > floor;
@Name('chosen') select n from D where n > floor;
@Name('sibling') select n from D;`)
	require.NoError(t, err)
	program.Narrow(program.Rule("chosen"))

	var kept []string
	for _, rule := range program.Rules() {
		kept = append(kept, rule.Name)
	}
	require.Equal(t, []string{"feed", "floor", "raise", "chosen"}, kept)
	require.True(t, program.Schema("A").Used)
	require.False(t, program.Schema("C").Used)
}
