package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/otelcol-reflex/reflex/internal/rulefiles"
)

func rulesCommand() *cobra.Command {
	c := newConsoleCommands(&cobra.Command{
		Use:   "rules",
		Short: "List, write, pause and export the rules of a running collector",
		Example: `  reflex rules
  reflex rules put disk_full disk_full.epl
  reflex rules pause guessing
  reflex rules export > rules/console.epl`,
	})
	query := url.Values{}
	addParameter(c.root, query, "processor", "processor", "the `id` of the cep processor, if there are several")
	// about makes the plan of a request about the rule that the first word names.
	about := func(method string, show func(*table, json.RawMessage) error, more ...string) func([]string) (request, error) {
		return func(words []string) (r request, err error) {
			r = request{method: method, path: append([]string{"rules", words[0]}, more...), query: query, show: show}
			if len(words) > 1 {
				r.body, err = readEPL(c.root, words[1])
			}
			return r, err
		}
	}
	c.add("list", "List the rules, with their rates and state", func([]string) (request, error) {
		show := columns("name", "status", "origin", "events_per_second", "matches_per_second", "matches", "firing", "state_bytes")
		return request{method: http.MethodGet, path: []string{"rules"}, query: query, show: show}, nil
	})
	c.add("show NAME", "Show a rule's text and plan", about(http.MethodGet, showRule))
	c.add("put NAME FILE", "Store a rule and run it; the file - is standard input", about(http.MethodPut, showChanged))
	try := c.add("try NAME FILE", "Run a draft over recent events, with no actions", about(http.MethodPost, within("rows", showMatches), "try"))
	c.add("delete NAME", "Delete a rule that was stored", about(http.MethodDelete, showOutcome))
	c.add("pause NAME", "Stop a rule, which forgets its state", about(http.MethodPost, showChanged, "pause"))
	c.add("resume NAME", "Start a paused rule", about(http.MethodPost, showChanged, "resume"))
	c.add("versions NAME", "List a stored rule's versions", about(http.MethodGet, columns("version", "time", "by", "deleted", "text"), "versions"))
	waiting := c.add("waiting NAME", "Show what a rule is waiting for, by key", about(http.MethodGet, within("items", columns("kind", "key", "awaits", "until", "events")), "waiting"))
	addParameter(waiting, query, "search", "q", "list only the keys that contain this `text`")
	for _, cmd := range []*cobra.Command{try, waiting} {
		addParameter(cmd, query, "limit", "limit", "list up to this `number`, 1,000 at most")
	}
	c.add("alerts", "List the alerts that are firing", func([]string) (request, error) {
		return request{method: http.MethodGet, path: []string{"alerts"}, query: query, show: showMatches}, nil
	})
	c.add("why UID", "Show the events behind a recent match", func(words []string) (request, error) {
		return request{method: http.MethodGet, path: []string{"matches", words[0], "evidence"}, query: query, show: showEvidence}, nil
	})
	c.root.AddCommand(&cobra.Command{Use: "export [NAME...]", Short: "Print the stored rules and schemas as a rule file", RunE: func(cmd *cobra.Command, names []string) error {
		query["name"] = names
		file, err := c.client.fetch(cmd, request{method: http.MethodGet, path: []string{"rules.epl"}, query: query})
		if isTerminal(cmd.OutOrStdout()) {
			say(cmd.OutOrStdout(), "%s", file)
		} else if err == nil {
			_, err = cmd.OutOrStdout().Write(file)
		}
		return err
	}})
	return c.root
}

func readEPL(cmd *cobra.Command, path string) (eplText, error) {
	if path == "-" {
		text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), rulefiles.MaxFileBytes))
		return eplText(text), err
	}
	text, err := rulefiles.ReadText(path)
	return eplText(text), err
}

var showMatches = columns("time", "rule", "severity", "state", "message", "row", "uid")

// showEvidence ends the timeline with the wait that ran out, which for an absence is the cause.
func showEvidence(t *table, value json.RawMessage) error {
	err := within("events", columns("time", "type", "properties"))(t, value)
	if wait := gjson.GetBytes(value, "wait"); wait.Exists() {
		say(t, "Until %s: %s", wait.Get("until").Time().Format(time.RFC3339), wait.Get("text").Str)
	}
	return err
}

type shownRule struct {
	Name, Status, File, Text, Plan string
	Version, Line                  int
	Diagnostics                    []struct {
		Line, Column  int
		Message, Hint string
	}
}

func (r *shownRule) read(t *table, value json.RawMessage) error {
	err := json.Unmarshal(value, r)
	if r.File != "" {
		say(t, "%s (%s:%d) is %s", r.Name, r.File, r.Line, r.Status)
	} else {
		say(t, "%s (version %d) is %s", r.Name, r.Version, strings.ReplaceAll(r.Status, "_", " "))
	}
	for _, d := range r.Diagnostics {
		say(t, "%d:%d: %s", d.Line, d.Column, strings.TrimSuffix(d.Message+"; "+d.Hint, "; "))
	}
	return err
}

func showChanged(t *table, value json.RawMessage) error { return new(shownRule).read(t, value) }

func showRule(t *table, value json.RawMessage) error {
	var r shownRule
	err := r.read(t, value)
	say(t, "\n%s\n\n%s", strings.TrimSpace(r.Text), r.Plan)
	return err
}
