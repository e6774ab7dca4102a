package jmxprobe

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const maxReply = 16 << 20

// request is one of Jolokia's, by its protocol's own keys.
type request = map[string]any

type reply struct {
	Status int             `json:"status"`
	Error  string          `json:"error"`
	Value  json.RawMessage `json:"value"`
}

// into decodes the reply's value. Numbers keep all their digits.
func (r reply) into(value any) error {
	if r.Status != http.StatusOK {
		return fmt.Errorf("the JVM says: %s", r.Error)
	}
	if len(r.Value) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Value))
	decoder.UseNumber()
	return decoder.Decode(value)
}

type jolokia struct {
	config *Config
	client *http.Client
}

// ask sends requests together, and returns a reply for each.
func (j jolokia) ask(ctx context.Context, requests ...request) ([]reply, error) {
	body, err := json.Marshal(requests)
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(j.config.Client.Endpoint, "/") + "/?includeStackTrace=false"
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if post.Header.Set("Content-Type", "application/json"); j.config.Username != "" {
		post.SetBasicAuth(j.config.Username, string(j.config.Password))
	}
	response, err := j.client.Do(post)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the Jolokia agent answers %s", response.Status)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, err
	}
	var replies []reply
	if json.Unmarshal(text, &replies) != nil || len(replies) != len(requests) {
		return nil, fmt.Errorf("the answer is not Jolokia's, is its refusal, or is over %d MiB: %.300q", maxReply>>20, text)
	}
	return replies, nil
}

func (j jolokia) one(ctx context.Context, r request, value any) error {
	replies, err := j.ask(ctx, r)
	if err != nil {
		return err
	}
	return replies[0].into(value)
}

func (a Attribute) request(kind string) request {
	r := request{"type": kind, "mbean": a.MBean, "attribute": a.Attribute}
	if a.Path != "" {
		r["path"] = a.Path
	}
	return r
}

// value returns a reading as the attribute's type, or nil for Java's null.
func (a Attribute) value(r reply) (value any, err error) {
	if err = r.into(&value); err != nil || value == nil {
		return nil, err
	}
	if text, isText := value.(string); isText {
		return a.Type.Convert(text)
	}
	return a.Type.Convert(string(r.Value))
}
