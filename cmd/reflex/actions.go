package main

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
)

func actionsCommand() *cobra.Command {
	c := newConsoleCommands(&cobra.Command{
		Use:   "actions",
		Short: "Show the action queues and the audit trail, and resend dead letters",
		Example: `  reflex actions
  reflex actions dead webhook/oncall
  reflex actions resend webhook/oncall --all`,
	})
	c.add("list", "List the queues", func([]string) (request, error) {
		show := columns("exporter", "waiting", "oldest_seconds", "dead_letters", "sent", "retries", "last_error")
		return request{method: http.MethodGet, path: []string{"actions"}, show: show}, nil
	})
	query := url.Values{}
	for _, cmd := range []*cobra.Command{
		c.add("dead EXPORTER", "List the deliveries that were given up, newest first", func(words []string) (request, error) {
			show := columns("key", "died_at", "match.rule", "cause")
			return request{method: http.MethodGet, path: []string{"actions", words[0], "dead-letters"}, query: query, show: show}, nil
		}),
		c.add("audit", "List who changed what, newest first", func([]string) (request, error) {
			return request{method: http.MethodGet, path: []string{"audit"}, query: query, show: columns("time", "caller", "action", "target", "node", "status")}, nil
		}),
	} {
		addParameter(cmd, query, "search", "q", "list only those that contain this `text`")
		addParameter(cmd, query, "offset", "offset", "skip this `number` of them")
	}
	for verb, short := range map[string]string{"resend": "Put dead letters back in the queue", "discard": "Forget dead letters"} {
		var all bool
		c.add(verb+" EXPORTER [KEY...]", short, func(words []string) (request, error) {
			if all == (len(words) > 1) {
				return request{}, errors.New("give either keys, which `reflex actions dead` lists, or --all")
			}
			body := map[string]any{"keys": words[1:], "all": all}
			return request{method: http.MethodPost, path: []string{"actions", words[0], "dead-letters", verb}, body: body, show: showOutcome}, nil
		}).Flags().BoolVar(&all, "all", false, "all of the exporter's dead letters")
	}
	return c.root
}
