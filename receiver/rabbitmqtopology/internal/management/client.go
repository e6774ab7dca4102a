// Package management reads and changes a broker through RabbitMQ's HTTP API.
package management

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// maxReply holds the definitions of over a million objects.
const maxReply = 256 << 20

// Client calls one cluster's API.
type Client struct {
	HTTP               *http.Client
	Endpoint           string
	Username, Password string
}

// statusError is an answer other than success. It quotes only the reason, since replies can hold password hashes.
type statusError struct {
	request string
	code    int
	reason  string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s: the broker answers %d: %.300s", e.request, e.code, cmp.Or(e.reason, http.StatusText(e.code)))
}

func statusOf(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.code
	}
	return 0
}

// path escapes each part.
func path(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = url.PathEscape(part)
	}
	return strings.Join(escaped, "/")
}

func (c *Client) send(ctx context.Context, method, path string, body any) ([]byte, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	root := strings.TrimSuffix(strings.TrimSuffix(c.Endpoint, "/"), "/api")
	request, err := http.NewRequestWithContext(ctx, method, root+"/api/"+path, &content)
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Content-Type", "application/json"); c.Username != "" {
		request.SetBasicAuth(c.Username, c.Password)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply bytes.Buffer
	reply.Grow(int(min(max(response.ContentLength, 0), maxReply)) + bytes.MinRead)
	name, _, _ := strings.Cut(method+" /api/"+path, "?")
	if _, err := reply.ReadFrom(io.LimitReader(response.Body, maxReply+1)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if reply.Len() > maxReply {
		return nil, fmt.Errorf("%s: the reply is over %d MiB", name, maxReply>>20)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal struct{ Reason string }
		_ = json.Unmarshal(reply.Bytes(), &refusal) // a proxy's page has no reason
		return nil, &statusError{name, response.StatusCode, refusal.Reason}
	}
	return reply.Bytes(), nil
}

func (c *Client) get(ctx context.Context, path string, value any) error {
	reply, err := c.send(ctx, http.MethodGet, path, nil)
	if err == nil && (json.Unmarshal(reply, value) != nil || bytes.HasPrefix(reply, []byte("null"))) {
		err = notRabbitMQ(path)
	}
	return err
}

func notRabbitMQ(path string) error {
	name, _, _ := strings.Cut(path, "?")
	return fmt.Errorf("GET /api/%s: the reply is not that of RabbitMQ's management API", name)
}
