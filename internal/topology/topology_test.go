package topology

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func queue(name string, arguments Arguments) *Object {
	return (&Object{VHost: "/", Name: name, Durable: true, Arguments: arguments}).Only(Queue)
}

func exchange(name, kind string) *Object {
	return &Object{Kind: Exchange, VHost: "/", Name: name, Type: kind, Durable: true}
}

func binding(source, destination string) *Object {
	return &Object{Kind: Binding, VHost: "/", Source: source, Destination: destination, DestinationType: Queue}
}

func setOf(objects ...*Object) Set {
	set := Set{}
	for _, o := range objects {
		set.Add(o)
	}
	return set
}

func TestArgumentsHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]Arguments{
		" { } ":                                  "",
		"[]":                                     "",
		`{"b": 9007199254740993, "a": "\u003c"}`: `{"a":"<","b":9007199254740993}`,
		`{"l": [1.50, {"z": 1e3, "y": 1}]}`:      `{"l":[1.5,{"y":1,"z":1000.0}]}`,
	} {
		got, err := ParseArguments(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"[1]", `{"a": 1} {}`, `{"a": 1}}`, "ttl=1"} {
		_, err := ParseArguments(text)
		assert.ErrorContains(t, err, "must be one JSON object", text)
	}
}

func TestQueuesAreComparedByEffectiveType(t *testing.T) {
	listed := (&Object{VHost: "/", Name: "q", Durable: true, Type: "rabbit_quorum_queue"}).Only(Queue)
	assert.Empty(t, Fields(listed, queue("q", `{"x-queue-type":"quorum"}`)))
	assert.Empty(t, Fields(queue("q", ""), queue("q", `{"x-queue-type":"classic"}`)))
	assert.Equal(t, queue("q", `{"a":1}`), queue("q", `{"a":1,"x-queue-type":"undefined"}`))
	assert.Equal(t, `type: "classic" -> "stream"; arguments.a: 1 -> "1"; arguments.b: unset -> true`,
		Describe(Fields(queue("q", `{"a":1}`), queue("q", `{"a":"1","b":true,"x-queue-type":"stream"}`))))
}

func TestWhatIsIgnored(t *testing.T) {
	exclusive, passing, elsewhere := queue("exclusive", ""), queue("passing", ""), queue("elsewhere", "")
	exclusive.Exclusive, passing.AutoDelete, elsewhere.VHost = true, true, "other"
	record := setOf(exchange("x", "topic"), queue("q", ""))
	live := setOf(exchange("x", "topic"), queue("q", ""), exclusive, passing, elsewhere, queue("amq.gen-1", ""), queue("mqtt-1", ""), exchange("amq.topic", "topic"),
		binding("x", "exclusive"), binding("x", "unlisted"), binding("x", "passing"), binding("x", "amq.gen-1"), binding("x", "mqtt-1"), binding("", "q"),
		binding("amq.topic", "q"))
	differences := Compare(record, live, Ignore{regexp.MustCompile("^mqtt-")})
	require.Len(t, differences, 1)
	assert.Equal(t, "amq.topic -> queue q []", differences[0].Line().Name)
}

func TestADifferenceThatChangesGetsAnotherID(t *testing.T) {
	id := func(live Arguments) string {
		return Compare(setOf(queue("q", "")), setOf(queue("q", live)), nil)[0].ID()
	}
	first := id(`{"a":1}`)
	assert.Equal(t, first, id(`{"a":1,"x-queue-type":"classic"}`))
	assert.NotEqual(t, first, id(`{"a":2}`))
}

func TestBypasses(t *testing.T) {
	var grants []Grant
	for _, pattern := range []string{"", "^$", `^amq\.gen`, "der", `^(?!amq\.)`} {
		grants = append(grants, Grant{"app", "/", pattern}, Grant{"app", "other", pattern})
	}
	assert.Equal(t, []Bypass{{Grant{"app", "/", "der"}, "orders"}, {Grant{"app", "/", `^(?!amq\.)`}, ""}},
		Bypasses(setOf(queue("orders", ""), queue("mail", "")), grants))
}

func anySet(t *rapid.T) Set {
	set := Set{}
	for _, name := range []string{"a", "b", "c"} {
		if kind := rapid.SampledFrom([]string{"", "topic", "fanout"}).Draw(t, "exchange"); kind != "" {
			set.Add(exchange(name, kind))
		}
		if n := rapid.IntRange(0, 2).Draw(t, "queue"); n > 0 {
			set.Add(queue(name, Arguments(fmt.Sprintf(`{"n":%d}`, n))))
		}
	}
	ends := set.Keys()
	for _, from := range ends {
		for _, to := range ends {
			if from.Kind == Exchange && rapid.Bool().Draw(t, "bound") {
				set.Add(&Object{Kind: Binding, VHost: "/", Source: from.Name, Destination: to.Name, DestinationType: to.Kind})
			}
		}
	}
	set.Add(queue("always", ""))
	return set
}

// take does to a set what a broker would.
func take(t *rapid.T, live Set, step Step) {
	key := step.Object.Key()
	if step.Action != Create {
		maps.DeleteFunc(live, func(other Key, _ *Object) bool {
			ends := other.Ends()
			return other == key || other.Kind == Binding && slices.Contains(ends[:], key)
		})
	}
	if step.Action != Delete {
		require.True(t, key.Kind != Binding || live[key.Ends()[0]] != nil && live[key.Ends()[1]] != nil, "%s has a loose end", key)
		live.Add(step.Object)
	}
}

func TestAPlanEndsTheChosenDifferencesAndMakesNoOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record, live := anySet(t), anySet(t)
		var chosen, left []Key
		onlyMissing := rapid.Bool().Draw(t, "only what is missing")
		for _, d := range Compare(record, live, nil) {
			if rapid.Bool().Draw(t, "chosen") && (!onlyMissing || d.Live == nil) {
				chosen = append(chosen, d.Key)
			} else {
				left = append(left, d.Key)
			}
		}
		broker := &Broker{Objects: live, VHosts: map[string]bool{"/": true}}
		plan := NewPlan(record, broker, chosen)
		for _, step := range plan {
			require.True(t, step.Action == Create || !onlyMissing && slices.Contains(chosen, step.Object.Key()), "%v was not asked for", step)
			take(t, live, step)
		}
		for _, d := range Compare(record, live, nil) {
			require.Contains(t, left, d.Key)
		}
		require.Empty(t, NewPlan(record, broker, chosen))
	})
}

func TestAPlanThatIsCutShortCanBeMadeAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, wanted := anySet(t), anySet(t)
		record, edits, err := before.Edited(before.EditsTo(wanted, []string{"/"}))
		require.NoError(t, err)
		require.Equal(t, wanted, record)
		undone, _, err := record.Edited(record.Undo(edits))
		require.NoError(t, err)
		require.Equal(t, before, undone)

		var keys []Key
		for _, edit := range edits {
			keys = append(keys, edit.Key())
		}
		broker := &Broker{Objects: maps.Clone(before), VHosts: map[string]bool{"/": true}}
		plan := NewPlan(record, broker, keys)
		confirmed, _ := plan.Confirm(slices.Collect(maps.Values(plan.Confirmations())))
		for _, step := range plan[:rapid.IntRange(0, len(plan)).Draw(t, "steps before the crash")] {
			take(t, broker.Objects, step)
		}
		plan = NewPlan(record, broker, keys)
		_, lacking := plan.Confirm(confirmed)
		require.Empty(t, lacking)
		for _, step := range plan {
			take(t, broker.Objects, step)
		}
		require.Equal(t, record, broker.Objects)
	})
}

const sample = `{"queues": [{"name": "é", "vhost": "/", "arguments": []}, {"name": "amq.gen-1", "vhost": "/"}],
"bindings": [{"source": "amq.topic", "vhost": "/", "destination": "é", "destination_type": "queue"},
{"source": "", "vhost": "/", "destination": "é", "destination_type": "queue", "routing_key": "é"}]}`

func TestDefinitionsAsPeopleSaveThem(t *testing.T) {
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), fromPowerShell, strings.ReplaceAll(sample, `"vhost": "/"`, `"x": 1`)} {
		got, err := ReadDefinitions(strings.NewReader(text), "/")
		require.NoError(t, err)
		assert.Equal(t, setOf(queue("é", ""), binding("amq.topic", "é")), got)
	}
}

func TestAFilesQueuesHaveTheTypeThatRabbitMQWouldGiveThem(t *testing.T) {
	const lists = `"vhosts": [{"name": "a", "metadata": {"default_queue_type": "quorum"}}, {"name": "b", "default_queue_type": "undefined"}], "queues": [
		{"name": "1", "vhost": "a"}, {"name": "2", "vhost": "a", "arguments": {"x-queue-type": "classic"}},
		{"name": "3", "vhost": "a", "auto_delete": true}, {"name": "4", "vhost": "b"}]}`
	for start, first := range map[string]string{"{": "quorum", `{"rabbit_version": "3.13.7", `: Classic} {
		set, err := ReadDefinitions(strings.NewReader(start+lists), "")
		require.NoError(t, err)
		var types []string
		for _, key := range set.Keys() {
			types = append(types, set[key].Type)
		}
		assert.Equal(t, []string{first, Classic, Classic, Classic}, types)
	}
}

func TestBadDefinitionsSayWhy(t *testing.T) {
	for text, message := range map[string]string{
		"":                            "line 1: unexpected end",
		"{\n\"queues\": [,]}":         "line 2: invalid character",
		"[]":                          "are a JSON object with the lists",
		`{"users": []}`:               "have no queue, exchange or binding",
		`{"queues": [{"name": "q"}]}`: "queues[0]: it names no vhost",
		`{"queues": [{"name": "q", "vhost": "/", "durable": "yes"}]}`:                                 "queues[0]: durable cannot be a JSON string",
		`{"exchanges": [{"name": "x", "vhost": "/"}]}`:                                                "exchanges[0]: an exchange needs a type",
		`{"queues": [{"name": "q", "vhost": "/"}, {"name": "q", "vhost": "/", "auto_delete": true}]}`: "queues[1]: queue q in vhost / is there twice",
		"{\"queues\": [{\"name\": \"caf\xe9\", \"vhost\": \"/\"}]}":                                   "not UTF-8",
	} {
		_, err := ReadDefinitions(strings.NewReader(text), "")
		assert.ErrorContains(t, err, message)
	}
}

func FuzzDefinitionsSurviveAnExport(f *testing.F) {
	f.Add(sample)
	f.Add(`{"exchanges": [{"name": "x", "vhost": "v", "type": "t", "arguments": {"a": [1.0, 1e400, {"b": "null"}]}}], "queues": [{"name": "q", "vhost": "v", "type": "stream"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := ReadDefinitions(strings.NewReader(text), "")
		if err != nil {
			return
		}
		exported, err := json.Marshal(set.Definitions())
		require.NoError(t, err)
		again, err := ReadDefinitions(strings.NewReader(string(exported)), "")
		require.NoError(t, err)
		require.Equal(t, set, again)
	})
}

func TestALargePictureKeepsWhatDiffers(t *testing.T) {
	record := setOf(exchange("x", "topic"))
	for i := range 1000 {
		record.Add(queue(fmt.Sprint("q", i), ""))
		record.Add(binding("x", fmt.Sprint("q", i)))
	}
	live := maps.Clone(record)
	delete(live, binding("x", "q999").Key())
	routing := Route(record, Compare(record, live, nil), nil, "/", "")
	assert.Equal(t, len(record), len(routing.Nodes)+len(routing.Edges)+routing.Omitted)
	assert.Equal(t, []any{maxDrawn, Missing, "q999"}, []any{len(routing.Edges), routing.Edges[0].Change, routing.Nodes[routing.Edges[0].To].Name})
	assert.Len(t, Route(record, nil, nil, "/", "Q99").Edges, 11)
}
