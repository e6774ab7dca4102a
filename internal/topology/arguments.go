package topology

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"
)

// Arguments are an object's optional arguments as canonical JSON, so that equal arguments are equal strings.
// None is "". Integers keep all their digits, and 1.0 is not 1: AMQP gives them different types.
type Arguments string

const queueTypeKey = "x-queue-type"

// parsed remembers recent texts, since thousands of objects share a few, and each check reads them all twice.
var parsed, _ = lru.New[string, Arguments](1024) // it fails only for a size below 1

const maxRemembered = 1024

// ParseArguments reads a JSON object.
func ParseArguments(text string) (Arguments, error) {
	switch strings.TrimSpace(text) {
	case "", "{}", "[]", "null": // old brokers write no arguments as a list
		return "", nil
	}
	if known, ok := parsed.Get(text); ok {
		return known, nil
	}
	table, err := decodeTable(text)
	if err != nil {
		return "", fmt.Errorf(`arguments must be one JSON object, as in {"x-message-ttl": 60000}: %w`, err)
	}
	canonicalize(table)
	arguments := encodeTable(table)
	if len(text) <= maxRemembered {
		parsed.Add(text, arguments)
	}
	return arguments, nil
}

func decodeTable(text string) (table map[string]any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err = decoder.Decode(&table); err == nil && decoder.InputOffset() < int64(len(strings.TrimRight(text, " \t\r\n"))) {
		err = errors.New("more follows it")
	}
	return table, err
}

func encodeTable(table map[string]any) Arguments {
	if len(table) == 0 {
		return ""
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(table) // it was decoded from JSON
	return Arguments(bytes.TrimSpace(text.Bytes()))
}

// canonicalize gives each fraction one spelling.
func canonicalize(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = canonicalize(item)
		}
	case []any:
		for i, item := range v {
			v[i] = canonicalize(item)
		}
	case json.Number:
		if number, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			text := strconv.FormatFloat(number, 'f', -1, 64)
			if !strings.Contains(text, ".") {
				text += ".0"
			}
			return json.Number(text)
		}
	}
	return value
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *Arguments) UnmarshalJSON(text []byte) (err error) {
	*a, err = ParseArguments(string(text))
	return err
}

// MarshalJSON implements json.Marshaler.
func (a Arguments) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

func (a Arguments) String() string {
	if a == "" {
		return "{}"
	}
	return string(a)
}

func (a Arguments) table() map[string]any {
	table, _ := decodeTable(a.String()) // it is canonical
	return table
}

// queueType returns the type that the arguments name, if any.
func (a Arguments) queueType() string {
	if name := gjson.Get(string(a), queueTypeKey).Str; name != "undefined" { // which some versions write for none
		return name
	}
	return ""
}

// WithQueueType returns the arguments with that type named, or with none for "".
func (a Arguments) WithQueueType(name string) Arguments {
	table := a.table()
	if table[queueTypeKey] = name; name == "" {
		delete(table, queueTypeKey)
	}
	return encodeTable(table)
}

// holdsNull reports whether a value is null, at any depth.
func (a Arguments) holdsNull() bool {
	if !strings.Contains(string(a), "null") {
		return false
	}
	tokens := json.NewDecoder(strings.NewReader(string(a)))
	tokens.UseNumber()
	for {
		if token, err := tokens.Token(); token == nil {
			return err == nil
		}
	}
}

// values returns each argument as JSON.
func (a Arguments) values() map[string]string {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal([]byte(a.String()), &raw) // it is canonical
	values := make(map[string]string, len(raw))
	for name, value := range raw {
		values[name] = string(value)
	}
	return values
}
