package management

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

// Scope is what a reading must cover.
type Scope struct {
	VHosts []string
	// All adds every vhost that the account can see.
	All bool

	builtIn []topology.Key // recorded objects that the definitions leave out
}

// With returns the scope, widened to what a comparison with the record needs.
func (s Scope) With(record topology.Set) Scope {
	s.VHosts = slices.Compact(slices.Sorted(slices.Values(append(record.VHosts(), s.VHosts...))))
	for key := range record {
		if key.BuiltIn() && key.Name != "" {
			s.builtIn = append(s.builtIn, key)
		}
	}
	return s
}

// tags are an account's. Old brokers join them with commas.
type tags []string

func (t *tags) UnmarshalJSON(text []byte) error {
	var joined string
	if json.Unmarshal(text, &joined) == nil {
		*t = strings.Split(joined, ",")
		return nil
	}
	return json.Unmarshal(text, (*[]string)(t))
}

type account struct {
	Name string `json:"name"`
	Tags tags   `json:"tags"`
}

func (a account) administers() bool { return slices.Contains(a.Tags, "administrator") }

type vhost struct {
	Name             string `json:"name"`
	DefaultQueueType string `json:"default_queue_type"`
}

// Read returns what the broker has, from its definitions if the account may read them, else from the lists.
// It asks for the scope as late as it can, so the caller can read the record meanwhile.
func (c *Client) Read(ctx context.Context, scope func() Scope) (*topology.Broker, error) {
	var self account
	if err := c.get(ctx, "whoami", &self); err != nil {
		return nil, err
	} else if self.Name == "" {
		return nil, notRabbitMQ("whoami")
	}
	if !self.administers() {
		return c.readLists(ctx, scope())
	}
	broker, err := c.readDefinitions(ctx)
	if err != nil {
		return nil, err
	}
	for _, key := range scope().builtIn {
		var o topology.Object
		if err := c.get(ctx, address(key)+"?disable_stats=true", &o); err == nil {
			o.Normalize(key.Kind)
			broker.Objects.Add(&o)
		} else if statusOf(err) != http.StatusNotFound {
			return nil, err
		}
	}
	return broker, nil
}

func (c *Client) readDefinitions(ctx context.Context) (*topology.Broker, error) {
	var all struct {
		Users       []account          `json:"users"`
		Permissions []topology.Grant   `json:"permissions"`
		VHosts      []vhost            `json:"vhosts"`
		Queues      []*topology.Object `json:"queues"`
		Exchanges   []*topology.Object `json:"exchanges"`
		Bindings    []*topology.Object `json:"bindings"`
	}
	if err := c.get(ctx, "definitions", &all); err != nil {
		return nil, err
	} else if all.VHosts == nil || all.Queues == nil || all.Exchanges == nil || all.Bindings == nil {
		return nil, notRabbitMQ("definitions") // or else everything would look deleted
	}
	broker := &topology.Broker{
		Objects: make(topology.Set, len(all.Queues)+len(all.Exchanges)+len(all.Bindings)),
		VHosts:  map[string]bool{}, Grants: []topology.Grant{},
	}
	add(broker.Objects, topology.Queue, all.Queues)
	add(broker.Objects, topology.Exchange, all.Exchanges)
	add(broker.Objects, topology.Binding, all.Bindings)
	for _, v := range all.VHosts {
		broker.VHosts[v.Name] = true
	}
	administrators := map[string]bool{}
	for _, user := range all.Users {
		administrators[user.Name] = user.administers()
	}
	for _, grant := range all.Permissions {
		if !administrators[grant.User] {
			broker.Grants = append(broker.Grants, grant)
		}
	}
	return broker, nil
}

// readLists asks vhost by vhost: a list of all vhosts silently leaves out those that the account may not see.
func (c *Client) readLists(ctx context.Context, scope Scope) (*topology.Broker, error) {
	names := slices.Clone(scope.VHosts)
	if scope.All {
		var visible []vhost
		if err := c.get(ctx, "vhosts?disable_stats=true", &visible); err != nil {
			return nil, err
		}
		for _, v := range visible {
			if !slices.Contains(names, v.Name) {
				names = append(names, v.Name)
			}
		}
	}
	broker := &topology.Broker{Objects: topology.Set{}, VHosts: map[string]bool{}}
	for _, name := range names {
		for _, kind := range []topology.Kind{topology.Exchange, topology.Queue, topology.Binding} {
			var list []*topology.Object
			err := c.get(ctx, path(string(kind)+"s", name)+"?disable_stats=true", &list)
			// The monitoring tag shows the names of vhosts that it gives no access to.
			closed := statusOf(err) == http.StatusUnauthorized && !slices.Contains(scope.VHosts, name)
			if kind == topology.Exchange && (closed || statusOf(err) == http.StatusNotFound) {
				break
			} else if err != nil {
				return nil, err
			}
			broker.VHosts[name] = true
			add(broker.Objects, kind, list)
		}
	}
	return broker, nil
}

func add(set topology.Set, kind topology.Kind, list []*topology.Object) {
	for _, o := range list {
		if o != nil && (kind != topology.Binding || o.Source != "") { // the default exchange binds every queue
			o.Normalize(kind)
			set.Add(o)
		}
	}
}

// Loads returns the depth and the consumers of the queues of those vhosts that exist.
func (c *Client) Loads(ctx context.Context, vhosts []string) (map[topology.Key]topology.Load, error) {
	loads := map[topology.Key]topology.Load{}
	for _, name := range vhosts {
		var list []struct {
			Name string `json:"name"`
			topology.Load
		}
		err := c.get(ctx, path("queues", name)+"?columns=name,messages,consumers&enable_queue_totals=true", &list)
		if err != nil && statusOf(err) != http.StatusNotFound {
			return loads, err
		}
		for _, queue := range list {
			loads[topology.Key{Kind: topology.Queue, VHost: name, Name: queue.Name}] = queue.Load
		}
	}
	return loads, nil
}
