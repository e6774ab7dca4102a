package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-viper/mapstructure/v2"
	"go.opentelemetry.io/collector/component"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelcol-reflex/reflex/probe"
)

// call is one request of the API.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	caller identity
	total  *int // of a list that is paged
	begun  bool // a success is being written

	credentialParameters []string // of the query, which are not the route's
}

func (c *call) context() context.Context { return c.r.Context() }

// lasting is the context of a change, which a client that hangs up must not leave half made.
func (c *call) lasting() context.Context { return context.WithoutCancel(c.context()) }

func (c *call) readParameters(path string, parameters any) error {
	query, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil { // to skip the parameter would widen a search
		return probe.Errorf(probe.Invalid, "the query cannot be read (write %% as %%25, and ; as %%3B): %w", err)
	}
	given := map[string]any{}
	for name, values := range query {
		if values = slices.DeleteFunc(values, func(v string) bool { return v == "" }); len(values) == 1 {
			given[name] = values[0]
		} else if len(values) > 1 {
			given[name] = values
		}
	}
	for _, name := range c.credentialParameters {
		delete(given, name)
	}
	for _, name := range pathParameters(path) {
		given[name] = c.r.PathValue(name)
	}
	var read mapstructure.Metadata
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{Result: parameters, TagName: "json", Squash: true, WeaklyTypedInput: true, Metadata: &read})
	if err != nil {
		return err
	}
	if err := decoder.Decode(given); err != nil {
		return probe.Errorf(probe.Invalid, "a parameter is wrong: %w", errors.Unwrap(err))
	} else if len(read.Unused) > 0 {
		return probe.Errorf(probe.Invalid, "there is no parameter %q here", slices.Min(read.Unused))
	}
	return nil
}

func pathParameters(path string) (names []string) {
	for part := range strings.SplitSeq(path, "/") {
		if strings.HasPrefix(part, "{") {
			names = append(names, strings.Trim(part, "{}"))
		}
	}
	return names
}

// maxBody is for all but an operation's parameters, which max_request_body_size alone bounds.
const maxBody = 1 << 20

func (c *call) readBody(limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, limit))
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, probe.Errorf(probe.Invalid, "the body is over %d KiB", tooLarge.Limit>>10)
	} else if err != nil {
		return nil, probe.Errorf(probe.Invalid, "the body cannot be read: %w", err)
	}
	body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	return body, err
}

// readJSON decodes one JSON value, and leaves the target alone if there is no body.
func (c *call) readJSON(limit int64, value any) error {
	body, err := c.readBody(limit)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(value); err == nil && len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		err = errors.New("more follows the first value")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return probe.Errorf(probe.Invalid, "the body is not the JSON that is expected: %w", err)
	}
	return nil
}

// eplText is a body of rules.
type eplText string

func (c *call) readEPL() (string, error) {
	body, err := c.readBody(maxBody)
	if err == nil && (!utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0) {
		err = probe.Errorf(probe.Invalid, "the body must be EPL text, in UTF-8")
	}
	return string(body), err
}

// download begins a success that a browser saves as a file.
func (c *call) download(media, name string) {
	c.w.Header().Set("Content-Type", media+"; charset=utf-8")
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	c.begun = true
}

// listing chooses a part of a list.
type listing struct {
	// Text that an item must contain, in any case.
	Search string `json:"q,omitempty"`
	Offset uint   `json:"offset,omitempty"`
	// The most items to give; without it, all.
	Limit uint `json:"limit,omitempty"`
}

// page returns what a listing chooses of the items, and has the answer say how many there are in all.
func page[T any](c *call, l listing, items []T, text func(T) string) []T {
	chosen := partOf(l, items, text)
	c.total = &chosen.Total
	return chosen.Items
}

// partOf searches the items by their texts.
func partOf[T any](l listing, items []T, text func(T) string) part[T] {
	if search := strings.ToLower(l.Search); search != "" {
		items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.Contains(strings.ToLower(text(item)), search) })
	}
	total := len(items)
	items = items[min(l.Offset, uint(len(items))):]
	if l.Limit > 0 {
		items = items[:min(l.Limit, uint(len(items)))]
	}
	return part[T]{orEmpty(items), total}
}

func sortedIDs[T any](published map[component.ID]T) []component.ID {
	return slices.SortedFunc(maps.Keys(published), func(a, b component.ID) int { return strings.Compare(a.String(), b.String()) })
}

// choose returns the component of a name, or the first if the name is "".
func choose[T any](published map[component.ID]T, name, what string) (id component.ID, chosen T, err error) {
	ids := sortedIDs(published)
	for _, id := range ids {
		if name == "" || name == id.String() {
			return id, published[id], nil
		}
	}
	if len(ids) == 0 {
		return id, chosen, probe.Errorf(probe.NotFound, "this collector runs no %s", what)
	}
	return id, chosen, probe.Errorf(probe.NotFound, "there is no %s %q; there is %s", what, name, strings.Join(each(ids, component.ID.String), ", "))
}
