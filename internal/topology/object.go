// Package topology describes RabbitMQ's queues, exchanges and bindings, compares two sets of them, and plans
// the steps from one to the other. It talks to no broker and no database.
package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Kind is what an object is.
type Kind string

// The kinds. A vhost is never recorded or compared, but a plan may have to create one.
const (
	VHost    Kind = "vhost"
	Exchange Kind = "exchange"
	Queue    Kind = "queue"
	Binding  Kind = "binding"
)

// creationOrder puts each kind after those that it needs.
var creationOrder = []Kind{VHost, Exchange, Queue, Binding}

// Object is a queue, an exchange or a binding. Its JSON is that of RabbitMQ's API, with kind and description added.
type Object struct {
	Kind  Kind   `json:"kind,omitempty"`
	VHost string `json:"vhost"`

	Name string `json:"name,omitempty"`
	// Type is an exchange's type, or a queue's effective one.
	Type       string `json:"type,omitempty"`
	Durable    bool   `json:"durable,omitempty"`
	AutoDelete bool   `json:"auto_delete,omitempty"`
	Internal   bool   `json:"internal,omitempty"`
	Exclusive  bool   `json:"exclusive,omitempty"`

	Source          string `json:"source,omitempty"`
	Destination     string `json:"destination,omitempty"`
	DestinationType Kind   `json:"destination_type,omitempty"`
	RoutingKey      string `json:"routing_key,omitempty"`

	Arguments   Arguments `json:"arguments,omitempty"`
	Description string    `json:"description,omitempty"`
}

// Key is an object's identity. All that a binding has is part of it, so a binding is never changed.
type Key struct {
	Kind            Kind
	VHost           string
	Name            string // of a binding, its source
	DestinationType Kind
	Destination     string
	RoutingKey      string
	Arguments       Arguments
}

// Key returns the object's identity.
func (o *Object) Key() Key {
	if o.Kind == Binding {
		return Key{Binding, o.VHost, o.Source, o.DestinationType, o.Destination, o.RoutingKey, o.Arguments}
	}
	return Key{Kind: o.Kind, VHost: o.VHost, Name: o.Name}
}

// Ends returns a binding's source and destination.
func (k Key) Ends() [2]Key {
	return [2]Key{{Kind: Exchange, VHost: k.VHost, Name: k.Name}, {Kind: k.DestinationType, VHost: k.VHost, Name: k.Destination}}
}

// reserved begins the names that only the broker may give.
const reserved = "amq."

// BuiltIn reports whether the name is one that only the broker may give.
func (k Key) BuiltIn() bool {
	return (k.Kind == Queue || k.Kind == Exchange) && (k.Name == "" || strings.HasPrefix(k.Name, reserved))
}

// Implicit reports whether it is the default exchange, or one of the bindings that this has to every queue.
// They can be neither made nor removed, and brokers list them or not, depending on the endpoint.
func (k Key) Implicit() bool {
	return k.Name == "" && (k.Kind == Exchange || k.Kind == Binding && k.Destination != "" && k.RoutingKey == k.Destination)
}

// Label is the object's name, or for a binding all that tells it from others in its vhost.
func (k Key) Label() string {
	if k.Kind != Binding {
		return k.Name
	}
	label := fmt.Sprintf("%s -> %s %s [%s]", k.Name, k.DestinationType, k.Destination, k.RoutingKey)
	if k.Arguments != "" {
		label += " " + string(k.Arguments)
	}
	return label
}

func (k Key) String() string {
	if k.Kind == VHost {
		return "vhost " + k.VHost
	}
	return fmt.Sprintf("%s %s in vhost %s", k.Kind, k.Label(), k.VHost)
}

// Compare orders keys so that each object follows those that it needs.
func (k Key) Compare(other Key) int {
	if k.Kind != other.Kind {
		return slices.Index(creationOrder, k.Kind) - slices.Index(creationOrder, other.Kind)
	}
	return cmp.Or(cmp.Compare(k.VHost, other.VHost), cmp.Compare(k.Name, other.Name), cmp.Compare(k.Destination, other.Destination),
		cmp.Compare(k.DestinationType, other.DestinationType), cmp.Compare(k.RoutingKey, other.RoutingKey), cmp.Compare(k.Arguments, other.Arguments))
}

// Classic is the type of a queue whose arguments name none.
const Classic = "classic"

// Normalize gives the object its kind, and a queue its effective type. RabbitMQ states that in the
// arguments, in a field of its own or not at all, depending on the version and the endpoint.
func (o *Object) Normalize(kind Kind) {
	if o.Kind = kind; kind != Queue {
		return
	}
	stated := strings.TrimSuffix(strings.TrimPrefix(o.Type, "rabbit_"), "_queue") // as rabbitmqctl exports it
	if o.Type = o.Arguments.queueType(); o.Type == "" {
		if o.Type = cmp.Or(stated, Classic); o.Type != Classic {
			o.Arguments = o.Arguments.WithQueueType(o.Type)
		} else if strings.Contains(string(o.Arguments), queueTypeKey) { // as "undefined", which some versions write and others refuse
			o.Arguments = o.Arguments.WithQueueType("")
		}
	}
	o.Internal = false // RabbitMQ 4 has this field for queues too
}

// Summary gives the properties that a label leaves out.
func (o *Object) Summary() string {
	if o.Kind != Queue && o.Kind != Exchange {
		return ""
	}
	parts := []string{o.Type, "transient"}
	if o.Durable {
		parts[1] = "durable"
	}
	if o.AutoDelete {
		parts = append(parts, "auto-delete")
	}
	if o.Internal {
		parts = append(parts, "internal")
	}
	if arguments := o.compared(); arguments != "" {
		parts = append(parts, string(arguments))
	}
	return strings.Join(parts, ", ")
}

// compared returns the arguments without what Type says already.
func (o *Object) compared() Arguments {
	switch {
	case o.Kind != Queue || o.Arguments == "":
		return o.Arguments
	case o.Arguments == `{"x-queue-type":"classic"}`: // which RabbitMQ 4 gives every plain queue
		return ""
	default:
		return o.Arguments.WithQueueType("")
	}
}

// maxName is AMQP's limit on names and routing keys, in bytes.
const maxName = 255

// Validate refuses what the management API cannot create, or would create under another name.
func (o *Object) Validate() error {
	names := [][2]string{{"vhost", o.VHost}, {"name", o.Name}}
	switch o.Kind {
	case Queue:
	case Exchange:
		if o.Type == "" {
			return errors.New("an exchange needs a type, such as direct, topic, fanout or headers")
		}
	case Binding:
		names = [][2]string{names[0], {"source", o.Source}, {"destination", o.Destination}}
		switch {
		case o.DestinationType != Queue && o.DestinationType != Exchange:
			return fmt.Errorf("destination_type must be queue or exchange, not %q", o.DestinationType)
		case len(o.RoutingKey) > maxName:
			return fmt.Errorf("routing_key is over %d bytes", maxName)
		case o.Arguments != "" && strings.Contains(o.RoutingKey, "~"):
			return errors.New("a binding with both arguments and ~ in its routing key makes RabbitMQ's API fail to list any binding of the vhost")
		}
	default:
		return fmt.Errorf("kind must be queue, exchange or binding, not %q", o.Kind)
	}
	if o.Arguments.holdsNull() {
		return errors.New("RabbitMQ's API takes no null in arguments")
	}
	for _, field := range names {
		switch key, name := field[0], field[1]; {
		case name == "":
			return fmt.Errorf("%s is missing", key)
		case len(name) > maxName:
			return fmt.Errorf("%s is over %d bytes", key, maxName)
		case name == "." || name == ".." || strings.ContainsAny(name, "\x00\r\n"):
			return fmt.Errorf("%s: RabbitMQ's API cannot address %q", key, name)
		}
	}
	return nil
}

// Set holds objects by their identity. Its objects are shared, and never changed.
type Set map[Key]*Object

// Add puts an object in the set, in place of any with its key.
func (s Set) Add(o *Object) { s[o.Key()] = o }

// Keys returns the keys, each after those that it needs.
func (s Set) Keys() []Key { return slices.SortedFunc(maps.Keys(s), Key.Compare) }

// VHosts lists the vhosts in which the set has something.
func (s Set) VHosts() []string {
	seen := map[string]bool{}
	for _, o := range s {
		seen[o.VHost] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// In returns the part of the set that is in the vhosts.
func (s Set) In(vhosts ...string) Set {
	part, sorted := maps.Clone(s), slices.Sorted(slices.Values(vhosts))
	maps.DeleteFunc(part, func(key Key, _ *Object) bool {
		_, found := slices.BinarySearch(sorted, key.VHost)
		return !found
	})
	return part
}
