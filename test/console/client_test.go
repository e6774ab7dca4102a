//go:build unix

// Package console tests the console in a whole collector.
package console

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// client calls a console with a token.
type client struct {
	t              testing.TB
	address, token string
	// check, if set, sees each answer.
	check func(request *http.Request, code int, body []byte)
}

// open makes a request whose line is a method, a path and perhaps a body.
func (c client) open(line string) (*http.Response, error) {
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(c.t.Context(), parts[0], "http://"+c.address+"/api/v1"+parts[1], strings.NewReader(parts[2]))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	return http.DefaultClient.Do(request)
}

func (c client) read(line string) (code int, body []byte, err error) {
	response, err := c.open(line)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err == nil && c.check != nil {
		c.check(response.Request, response.StatusCode, body)
	}
	return response.StatusCode, body, err
}

func (c client) expect(code int, line string) string {
	c.t.Helper()
	got, body, err := c.read(line)
	require.NoError(c.t, err)
	require.Equal(c.t, code, got, "%s: %s", line, body)
	return string(body)
}

// value returns that of a request that must succeed.
func (c client) value(line string) gjson.Result {
	c.t.Helper()
	return gjson.Get(c.expect(http.StatusOK, line), "value")
}
