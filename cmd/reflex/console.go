package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/probe"
)

// consoleClient calls the console's API.
type consoleClient struct {
	address, token string
}

func addConsole(cmd *cobra.Command) *consoleClient {
	c := &consoleClient{}
	cmd.PersistentFlags().StringVar(&c.address, "endpoint", cmp.Or(os.Getenv("REFLEX_CONSOLE"), "localhost:8420"), "the console's address or URL")
	cmd.PersistentFlags().StringVar(&c.token, "token", "", "the console's token (default: $REFLEX_TOKEN, which other users cannot see)")
	return c
}

// request is what a command asks of the API, and how people see the answer.
type request struct {
	method string
	path   []string // each part is escaped
	query  url.Values
	body   any // eplText as it is, and anything else as JSON
	show   func(*table, json.RawMessage) error
}

type eplText string

// reply is a JSON answer.
type reply struct {
	probe.Result
	Total int `json:"total"`
}

// fetch returns the body of a success.
func (c *consoleClient) fetch(cmd *cobra.Command, r request) ([]byte, error) {
	address := strings.TrimSuffix(c.address, "/") + "/api/v1"
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	for _, part := range r.path {
		address += "/" + url.PathEscape(part)
	}
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	content, media := new(bytes.Buffer), "application/json"
	if text, isText := r.body.(eplText); isText {
		content, media = bytes.NewBufferString(string(text)), "text/plain; charset=utf-8"
	} else if r.body != nil {
		if err := json.NewEncoder(content).Encode(r.body); err != nil {
			return nil, err
		}
	}
	asked, err := http.NewRequestWithContext(cmd.Context(), r.method, address, content)
	if err != nil {
		return nil, err
	}
	asked.Header.Set("Content-Type", media)
	asked.Header.Set("Authorization", "Bearer "+cmp.Or(c.token, os.Getenv("REFLEX_TOKEN")))
	response, err := (&http.Client{Timeout: time.Minute}).Do(asked)
	if err != nil {
		return nil, fmt.Errorf("the console cannot be reached (see --endpoint): %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	var result probe.Result
	switch {
	case err != nil || response.StatusCode == http.StatusOK:
		return body, err
	case response.StatusCode == http.StatusUnauthorized:
		return nil, fmt.Errorf("the console at %s wants another token: set REFLEX_TOKEN", c.address)
	case json.Unmarshal(body, &result) != nil || result.Status == "":
		return nil, fmt.Errorf("%s answers %s, and not as a console does", c.address, response.Status)
	}
	return nil, fmt.Errorf("%s: %s", result.Status, result.Error)
}

func (c *consoleClient) ask(cmd *cobra.Command, r request) (answer reply, err error) {
	body, err := c.fetch(cmd, r)
	if err == nil && (json.Unmarshal(body, &answer) != nil || answer.Status != probe.OK) {
		err = fmt.Errorf("%s does not answer as a console does", c.address)
	}
	return answer, err
}

// call returns the value of a request that succeeds.
func (c *consoleClient) call(cmd *cobra.Command, method string, body any, path ...string) (json.RawMessage, error) {
	answer, err := c.ask(cmd, request{method: method, path: path, body: body})
	return answer.Value, err
}

// consoleCommands are a command and its subcommands, each of which makes one request.
type consoleCommands struct {
	root   *cobra.Command
	client *consoleClient
	output *choice
}

func newConsoleCommands(root *cobra.Command) *consoleCommands {
	root.Args = cobra.NoArgs
	c := &consoleCommands{root, addConsole(root), addChoice(root, "output", "o", "tables for people, or JSON", "table", "json")}
	root.PersistentFlags().AddFlag(root.Flags().Lookup("output"))
	return c
}

// add makes a subcommand that takes the words of its usage: any number of the last if that has "...", and none if it is in brackets.
// The first that is added is also what the command does by itself.
func (c *consoleCommands) add(use, short string, plan func(words []string) (request, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if words := strings.Count(use, " "); len(args) < words-strings.Count(use, "[") || len(args) > words && !strings.Contains(use, "...") {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		r, err := plan(args)
		if err != nil {
			return err
		}
		return c.send(cmd, r)
	}}
	if c.root.AddCommand(cmd); c.root.RunE == nil {
		c.root.RunE = cmd.RunE
	}
	return cmd
}

func (c *consoleCommands) send(cmd *cobra.Command, r request) error {
	answer, err := c.client.ask(cmd, r)
	if err != nil {
		return err
	}
	if items := []json.RawMessage{}; json.Unmarshal(answer.Value, &items) == nil && len(items) < answer.Total {
		defer say(cmd.ErrOrStderr(), "That is %d of %d; see --offset and --search.", len(items), answer.Total)
	}
	if c.output.value == "json" {
		return printJSON(cmd.OutOrStdout(), answer.Value)
	}
	t := newTable(cmd.OutOrStdout())
	if err := r.show(t, answer.Value); err != nil {
		return err
	}
	return t.Flush()
}

// printJSON escapes what could steer a terminal, in JSON's own way.
func printJSON(w io.Writer, value json.RawMessage) error {
	var text strings.Builder
	for _, r := range cmp.Or(string(value), "null") {
		if unicode.IsGraphic(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	_, err := fmt.Fprintln(w, text.String())
	return err
}

// addParameter gives a command a flag that is a parameter of its query.
func addParameter(cmd *cobra.Command, query url.Values, flag, parameter, usage string) {
	cmd.PersistentFlags().Func(flag, usage, func(value string) error {
		query.Set(parameter, value)
		return nil
	})
}
