package epl_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func compileWatched(t *testing.T, rules string, always bool) *epl.Program {
	program, err := epl.Compile("create schema Ping(id string, size int, note string); create schema Pong(id string);"+rules,
		epl.WithFunction("rtt", func() int { return 1 }),
		epl.WithWatch(epl.Watch{
			Type: "Ping", Needs: []string{"id"}, Wants: []string{"size"},
			Sends: []string{"Pong"}, Functions: []string{"rtt"}, Always: always, Watcher: "handle",
		}))
	require.NoError(t, err)
	return program
}

func TestAWatchSeesEventsThatAreSentInsertedOrInherited(t *testing.T) {
	program := compileWatched(t, `create schema Knock(who string); create schema LoudPing(volume int) inherits Ping;
		insert into Ping select who as id from Knock; select * from Pong`, false)
	engine := program.NewEngine(time.UnixMilli(9))
	var seen []string
	engine.Watch(func(values []epl.Value, own time.Time) {
		seen = append(seen, fmt.Sprint(values[0], " ", own.UnixMilli()))
	})
	require.NoError(t, engine.Send("Ping", map[string]any{"id": "sent"}))
	require.NoError(t, engine.SendLate(program.Schema("Knock"), []epl.Value{epl.String("inserted")}, time.UnixMilli(4)))
	require.NoError(t, engine.Send("LoudPing", map[string]any{"id": "inherited"}))
	assert.Equal(t, []string{"sent 9", "inserted 4", "inherited 9"}, seen)
}

func TestAWatchIsInForceOnlyWhereItIsWanted(t *testing.T) {
	for _, c := range []struct {
		rules                  string
		always, used, optional bool
	}{
		{rules: "select * from Log"},
		{rules: "select * from Log", always: true, used: true, optional: true},
		{rules: "select * from Pong", used: true},
		{rules: "select RTT() from Log", used: true},
	} {
		program := compileWatched(t, c.rules, c.always)
		ping := program.Schema("Ping")
		watcher, _ := program.Watcher()
		assert.Equal(t, []bool{c.used, c.used, c.used, c.used, false},
			[]bool{watcher == "handle", ping.Used, ping.Properties[0].Used, ping.Properties[1].Used, ping.Properties[2].Used}, c)
		assert.Equal(t, []bool{c.optional, c.optional, c.used}, []bool{ping.Optional(""), ping.Optional("id"), ping.Optional("size")}, c)
	}
}
