package epl_test

import (
	"fmt"
	"hash/crc32"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

// dividedRows returns a rule's rows from some engines, each of which sees the events of its own keys.
func dividedRows(t *testing.T, program *epl.Program, rule *epl.Rule, keys map[string][]string, events []map[string]any, engines uint32) (rows []string) {
	at := func(event map[string]any) time.Time { return time.UnixMilli(int64(event["@time"].(float64))) }
	for shard := range engines {
		engine := program.NewEngine(at(events[0]))
		engine.Listen(func(m *epl.Match) {
			if m.Rule == rule {
				rows = append(rows, fmt.Sprint(m.Time.UnixMilli(), m.Removed, m.State, m.Values))
			}
		})
		for _, event := range events {
			require.NoError(t, engine.AdvanceTo(at(event)))
			name, isEvent := event["@event"].(string)
			var key []byte
			for _, property := range keys[name] {
				key = fmt.Appendln(key, event[property])
			}
			if isEvent && (key == nil || crc32.ChecksumIEEE(key)%engines == shard) {
				require.NoError(t, engine.Send(name, event))
			}
		}
	}
	return rows
}

func TestDividingByThePartitionKeyChangesNoRow(t *testing.T) {
	divided := 0
	eachSuite(t, func(t *testing.T, c recordedCase) {
		program, err := epl.Compile(c.Rules)
		require.NoError(t, err, c.Name)
		assert.NotPanics(t, func() { program.Explain() }, c.Rules)
		for _, rule := range program.Rules() {
			if keys, ok := program.PartitionKeys(rule); ok && rule.Emits {
				divided++
				assert.ElementsMatch(t, dividedRows(t, program, rule, keys, c.Events, 1), dividedRows(t, program, rule, keys, c.Events, 5), "%s: %s by %v", c.Name, rule.Text, keys)
			}
		}
	})
	t.Logf("%d rules were divided", divided)
	assert.Greater(t, divided, 20)
}
