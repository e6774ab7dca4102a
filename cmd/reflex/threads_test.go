package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReplayAndBenchOnSeveralThreads(t *testing.T) {
	var events strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&events, `{"@time":%d,"@event":"E","id":"key-%d"}`+"\n", i, i%17)
	}
	inDirectoryWith(t, map[string]string{
		"r.epl":   "create schema E(id string); select id, count(*) as n from E#time(1 hour) group by id;",
		"e.jsonl": events.String(),
	})
	one := runReflex("", "replay", "--rules", "r.epl", "--output", "json", "e.jsonl")
	assert.Equal(t, 1000, strings.Count(one.stdout, "\n"))
	assert.Equal(t, one, runReflex("", "replay", "--rules", "r.epl", "--output", "json", "--threads", "3", "e.jsonl"))
	assert.Contains(t, runReflex("", "bench", "--rules", "r.epl", "--output", "json", "--threads", "3", "e.jsonl").stdout, `"events":1000,"matches":1000,`)
	assert.Contains(t, runReflex("", "replay", "--rules", "r.epl", "--threads", "0", "e.jsonl").stderr, "--threads must be from 1 to 256, not 0")
}
