package topology

import (
	"maps"
	"slices"
	"strings"
)

// maxDrawn is about as many bindings, or lone objects, as a picture can show and still be read.
const maxDrawn = 150

// Routing is a vhost's exchanges and queues, and the bindings between them.
type Routing struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
	// Omitted counts the objects that fit the filter, and not the picture.
	Omitted int `json:"omitted"`
}

// Node is an exchange or a queue.
type Node struct {
	Line
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
}

// Edge is a binding between two nodes, which it names by their index.
type Edge struct {
	From       int       `json:"from"`
	To         int       `json:"to"`
	RoutingKey string    `json:"routing_key"`
	Arguments  string    `json:"arguments,omitempty"`
	Change     Deviation `json:"change,omitempty"`
}

// Route draws what a vhost should have and what it has besides, as far as names or routing keys contain the
// filter. What differs is drawn first, so it is the last to be omitted.
func Route(record Set, differences []Difference, loads map[Key]Load, vhost, filter string) Routing {
	objects, deviations := record.In(vhost), map[Key]Deviation{}
	for _, d := range differences {
		if d.Key.VHost == vhost {
			if deviations[d.Key] = d.Deviation(); d.Recorded == nil {
				objects[d.Key] = d.Live
			}
		}
	}
	filter = strings.ToLower(filter)
	var fitting []Key
	for key := range objects {
		if slices.ContainsFunc([]string{key.Name, key.Destination, key.RoutingKey}, func(text string) bool { return strings.Contains(strings.ToLower(text), filter) }) {
			fitting = append(fitting, key)
		}
	}
	rank := func(key Key) int {
		if deviations[key] != "" {
			return 0
		} else if key.Kind == Binding {
			return 1
		}
		return 2
	}
	slices.SortFunc(fitting, Key.Compare)
	slices.SortStableFunc(fitting, func(a, b Key) int { return rank(a) - rank(b) })

	routing, index := Routing{Nodes: []Node{}, Edges: []Edge{}}, map[Key]int{}
	var bindings []Key
	for i, key := range fitting {
		_, drawn := index[key]
		switch {
		case i >= maxDrawn && !drawn:
			routing.Omitted++
		case key.Kind == Binding:
			bindings = append(bindings, key)
			index[key.Ends()[0]], index[key.Ends()[1]] = 0, 0
		default:
			index[key] = 0
		}
	}
	for i, key := range slices.SortedFunc(maps.Keys(index), Key.Compare) {
		node := Node{Line: key.line(""), Type: "built in"}
		if o := objects[key]; o != nil {
			node.Detail, node.Type, node.Description = o.Summary(), o.Type, o.Description
		}
		if node.Change, index[key] = deviations[key], i; node.Change != Missing {
			node.Load = loads[key]
		}
		routing.Nodes = append(routing.Nodes, node)
	}
	for _, key := range bindings {
		ends := key.Ends()
		routing.Edges = append(routing.Edges, Edge{index[ends[0]], index[ends[1]], key.RoutingKey, string(key.Arguments), deviations[key]})
	}
	return routing
}
