package main

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
)

func peersCommand() *cobra.Command {
	c := newConsoleCommands(&cobra.Command{
		Use:     "peers",
		Short:   "Show the sources of heartbeats, and how much each is suspected",
		Example: "  reflex peers --state suspected\n  reflex peers show db-1",
	})
	query := url.Values{}
	addParameter(c.root, query, "state", "state", "list only the peers in this `state`: alive, suspected, left or awaited")
	c.add("list", "List the peers, the suspected first", func([]string) (request, error) {
		return request{method: http.MethodGet, path: []string{"peers"}, query: query, show: columns("source", "state", "level", "phi", "last_beat", "period_seconds")}, nil
	})
	c.add("show SOURCE", "Show a peer's phi over the last hour", func(words []string) (request, error) {
		return request{method: http.MethodGet, path: []string{"peers", words[0]}, show: within("trend", columns("time", "phi"))}, nil
	})
	c.add("levels", "List the levels of suspicion", func([]string) (request, error) {
		return request{method: http.MethodGet, path: []string{"levels"}, show: columns("name", "phi")}, nil
	})
	return c.root
}
