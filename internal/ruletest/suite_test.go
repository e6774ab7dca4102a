package ruletest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const rules = `create schema Ping(host string, ms double);
@Name('slow') @Message('{host} is slow') select host, ms / 3 as third from Ping(ms > 100);`

func load(t *testing.T, text string) (*Suite, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("ping.epl", []byte(rules), 0o600))
	require.NoError(t, os.WriteFile("ping.test.yaml", []byte(text), 0o600))
	return Load("ping.test.yaml")
}

func failureOf(t *testing.T, expect string) string {
	suite, err := load(t, `tests:
  - name: two slow pings
    events:
      - {at: 1s, event: Ping, with: {host: 007, ms: 200}}
      - {at: 1m, event: Ping, with: {host: b, ms: 300}}
    until: 1h
    expect: `+expect)
	require.NoError(t, err)
	return suite.Run()[0].Failure
}

func TestRowsMatchInAnyOrderAndInPart(t *testing.T) {
	assert.Empty(t, failureOf(t, "[{rule: slow}, {row: {host: 007, third: 66.666667}}]"))
	assert.Empty(t, failureOf(t, "[{at: 2024-01-01T00:01:00Z, row: {third: 100}}, {at: 1s, message: 007 is slow}]"))
}

func TestTheDifferenceIsReadable(t *testing.T) {
	assert.Equal(t, `    unexpected   1s slow host=007 third=66.66666666666667  # 007 is slow
    as expected  1m slow host=b third=100  # b is slow
    missing      2s slow host="a"  (line 7)
                 in the nearest row, the time is 1s, not 2s; host is "007", not "a"`,
		failureOf(t, "[{at: 2s, row: {host: a}}, {at: 1m}]"))
}

func TestEveryRowMustBeExpectedOnce(t *testing.T) {
	assert.Contains(t, failureOf(t, "[]"), "unexpected   1m slow")
	assert.Contains(t, failureOf(t, "[{at: 1m}, {at: 1m}]"), "missing      1m slow")
}

func TestFaultsInTheFile(t *testing.T) {
	const head = "tests:\n  - name: a\n    until: 1m\n    "
	for text, want := range map[string]string{
		"":                               `ping.test.yaml: there is nothing under "tests"`,
		"test: []":                       `ping.test.yaml:1: unknown key "test"; did you mean "tests"?`,
		"tests:\n\t- name: a":            ":2: YAML needs plain spaces here",
		"tests: {name: a}":               "ping.test.yaml:1: a list belongs here",
		"tests: [{expect: []}]":          `test 1 has no "name"`,
		"tests: [{name: a, expect: []}]": `:1: a test that expects nothing needs "until"`,
		"rules: gone.epl\n" + head + "expect: []":                  "gone.epl",
		head + "expect: []\n---\ntests: []":                        "one YAML document",
		head + "expects: []":                                       `:4: unknown key "expects"; did you mean "expect"?`,
		head + "expect:":                                           `:2: the test has no "expect"`,
		head + "expect: [{rule: slwo}]":                            `:4: unknown rule "slwo"`,
		head + "expect: [{row: {hots: a}}]":                        `:4: unknown column of slow "hots"`,
		head + "expect: [{state: fired}]":                          `:4: unknown state "fired"`,
		head + "expect: [{at: 2m}]":                                ":3: until is before the last event or expected row, at 2m",
		head + "events: [{event: ping}]":                           `:4: unknown event type "ping"; did you mean "Ping"?`,
		head + "events: [{event: Ping, host: a}]":                  `:4: unknown key "host"; use one of at, event, log, with, repeat, every`,
		head + "events: [{event: Ping, with: {Host: a}}]":          `:4: unknown property of Ping "Host"; did you mean "host"?`,
		head + "events: [{event: Ping, with: {ms: fast}}]":         `:4: Ping.ms is declared double, so it cannot be "fast"`,
		head + "events: [{event: Ping, at: 5}]":                    `:4: "5" is not a span`,
		head + "events: [{event: Ping, every: 1s}]":                `:4: "every" needs "repeat"`,
		head + "events: [{event: Ping, repeat: 99999999}]":         ":4: repeat must be",
		head + "events: [{at: 1s}]":                                `:4: an event needs "event"`,
		head + "events: [{event: Ping, with: {host: &a [*a]}}]":    "contains itself",
		head + "events: [{event: Ping, with: {host: a, host: b}}]": "already defined",
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}
