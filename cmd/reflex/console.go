package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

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

// call returns the value of a request that succeeds. Each part of the path is escaped.
func (c *consoleClient) call(cmd *cobra.Command, method string, body any, path ...string) (json.RawMessage, error) {
	address := strings.TrimSuffix(c.address, "/") + "/api/v1"
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	for _, part := range path {
		address += "/" + url.PathEscape(part)
	}
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(cmd.Context(), method, address, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+cmp.Or(c.token, os.Getenv("REFLEX_TOKEN")))
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("the console cannot be reached (see --endpoint): %w", err)
	}
	defer response.Body.Close()
	var result probe.Result
	switch err := json.NewDecoder(response.Body).Decode(&result); {
	case response.StatusCode == http.StatusUnauthorized:
		return nil, fmt.Errorf("the console at %s wants another token: set REFLEX_TOKEN", c.address)
	case err != nil || result.Status == "":
		return nil, fmt.Errorf("%s answers %s, and not as a console does", c.address, response.Status)
	case result.Status != probe.OK:
		return nil, fmt.Errorf("%s: %s", result.Status, result.Error)
	}
	return result.Value, nil
}
