package topology

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is twice the size of an indented file of 10,000 queues and 50,000 bindings.
const maxFileBytes = 32 << 20

// declaration reads an object of a definitions file, where what is left out has RabbitMQ's default.
type declaration struct{ Object }

func (d *declaration) UnmarshalJSON(text []byte) error {
	d.Durable = true
	return json.Unmarshal(text, &d.Object)
}

// ReadDefinitions reads the queues, exchanges and bindings of a definitions file, and nothing else of it.
// A vhost, if given, is the only one to read, and is that of the objects of a file that names none.
func ReadDefinitions(file io.Reader, vhost string) (Set, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxFileBytes {
		return nil, fmt.Errorf("the definitions are over %d MiB", maxFileBytes>>20)
	} else if !utf8.Valid(text) { // the decoder would change the names
		return nil, errors.New("the definitions are not UTF-8; save them as that")
	}
	var lists struct {
		Queues, Exchanges, Bindings []json.RawMessage
		VHost                       string `json:"original_vhost_name"`
	}
	if err := json.Unmarshal(text, &lists); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return nil, errors.New("definitions are a JSON object with the lists queues, exchanges and bindings")
	}
	set, queueTypes := Set{}, defaultQueueTypes(text)
	for _, list := range []struct {
		kind  Kind
		items []json.RawMessage
	}{{Exchange, lists.Exchanges}, {Queue, lists.Queues}, {Binding, lists.Bindings}} {
		for i, item := range list.items {
			o, err := declared(list.kind, item, cmp.Or(vhost, lists.VHost), queueTypes)
			if err == nil && o != nil && (vhost == "" || o.VHost == vhost) {
				if earlier := set[o.Key()]; earlier != nil && Fields(earlier, o) != nil {
					err = fmt.Errorf("%s is there twice, with different properties", o.Key())
				}
				set.Add(o)
			}
			if err != nil {
				return nil, fmt.Errorf("%ss[%d]: %w", list.kind, i, err)
			}
		}
	}
	if len(set) == 0 && vhost != "" {
		return nil, fmt.Errorf("the definitions have no queue, exchange or binding in vhost %s", vhost)
	} else if len(set) == 0 {
		return nil, errors.New("the definitions have no queue, exchange or binding")
	}
	return set, nil
}

// defaultQueueTypes returns, by vhost, the type that RabbitMQ would give the file's queues that name none.
// A broker's own export has no such defaults: there a queue without a type is classic, and older than the default.
func defaultQueueTypes(text []byte) map[string]string {
	types := map[string]string{}
	if gjson.GetBytes(text, "rabbit_version").Exists() || gjson.GetBytes(text, "rabbitmq_version").Exists() {
		return types
	}
	for _, vhost := range gjson.GetBytes(text, "vhosts").Array() {
		if name := cmp.Or(vhost.Get("metadata.default_queue_type").Str, vhost.Get("default_queue_type").Str); name != "undefined" {
			types[vhost.Get("name").Str] = name
		}
	}
	return types
}

// declared returns nil for what only the broker can make: built-in exchanges, the queues that it names for
// its clients, and the bindings of those queues and of the default exchange.
func declared(kind Kind, item json.RawMessage, vhost string, queueTypes map[string]string) (*Object, error) {
	var d declaration
	if err := json.Unmarshal(item, &d); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "it"), wrong.Value)
		}
		return nil, err
	}
	if strings.HasPrefix(d.Name, reserved) || d.DestinationType == Queue && strings.HasPrefix(d.Destination, reserved) ||
		d.Only(kind).Key().Implicit() && (kind != Exchange || d.Type == "direct") {
		return nil, nil
	}
	if d.VHost = cmp.Or(d.VHost, vhost); d.VHost == "" {
		return nil, errors.New("it names no vhost; say which vhost the file is of")
	}
	if kind == Queue && d.Type == "" && d.Durable && !d.AutoDelete { // any other can only be classic
		d.Type = queueTypes[d.VHost]
	}
	o := d.Only(kind)
	return o, o.Validate()
}

// Only returns a normalized copy that has just the fields which the record keeps for that kind.
func (o *Object) Only(kind Kind) *Object {
	kept := &Object{VHost: o.VHost, Arguments: o.Arguments, Description: o.Description}
	if kind == Binding {
		kept.Source, kept.Destination, kept.DestinationType, kept.RoutingKey = o.Source, o.Destination, o.DestinationType, o.RoutingKey
	} else {
		kept.Name, kept.Type, kept.Durable, kept.AutoDelete, kept.Internal = o.Name, o.Type, o.Durable, o.AutoDelete, o.Internal
	}
	kept.Normalize(kind)
	return kept
}

// Properties returns every field that RabbitMQ wants in a declaration of the object.
func (o *Object) Properties() map[string]any {
	switch o.Kind {
	case Queue:
		return map[string]any{"durable": o.Durable, "auto_delete": o.AutoDelete, "arguments": o.Arguments}
	case Exchange:
		return map[string]any{"type": o.Type, "durable": o.Durable, "auto_delete": o.AutoDelete, "internal": o.Internal, "arguments": o.Arguments}
	case Binding:
		return map[string]any{"routing_key": o.RoutingKey, "arguments": o.Arguments}
	default:
		return map[string]any{}
	}
}

// Definitions returns the set as a file that RabbitMQ can import, once it is written as JSON.
func (s Set) Definitions() map[string][]map[string]any {
	file := map[string][]map[string]any{"vhosts": {}, "queues": {}, "exchanges": {}, "bindings": {}}
	for _, name := range s.VHosts() {
		file["vhosts"] = append(file["vhosts"], map[string]any{"name": name})
	}
	for _, key := range s.Keys() {
		o := s[key]
		item := o.Properties()
		if item["vhost"] = o.VHost; o.Kind == Binding {
			item["source"], item["destination"], item["destination_type"] = o.Source, o.Destination, o.DestinationType
		} else {
			item["name"] = o.Name
		}
		if o.Description != "" {
			item["description"] = o.Description
		}
		file[string(o.Kind)+"s"] = append(file[string(o.Kind)+"s"], item)
	}
	return file
}
