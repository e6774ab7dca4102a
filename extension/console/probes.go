package console

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

var (
	errNoPlatform     = probe.Errorf(probe.NotFound, "this collector has no probe_platform in service::extensions")
	errOperatorsAudit = probe.Errorf(probe.Refused, "a node's own audit trail has the operations' arguments, which viewers are not shown")
)

func (c *console) probeRoutes() []route {
	const one = "/nodes/{node}/probes/{probe}"
	settings := map[string]any{}
	return []route{
		newRoute("listNodes", http.MethodGet, "/nodes", "List this node, then its connected agents by name", c.listNodes),
		newRoute("getNode", http.MethodGet, "/nodes/{node}", "Say what a node allows, and which probes it can load", c.getNode),
		newRoute("listProbes", http.MethodGet, "/nodes/{node}/probes", "Describe a node's probes", c.listProbes),
		newRoute("getProbe", http.MethodGet, one, "Describe a probe's attributes, operations and events", c.getProbe),
		newRoute("loadProbe", http.MethodPut, one, "Load a probe, with values for its writable attributes", steer[oneProbe](c, "load", "settings")).taking(settings),
		newRoute("reconfigureProbe", http.MethodPatch, one, "Write several attributes, or none if one is refused", steer[oneProbe](c, "reconfigure", "settings")).taking(settings),
		newRoute("unloadProbe", http.MethodDelete, one, "Unload a probe that was loaded", steer[oneProbe](c, "unload", "")),
		newRoute("getAttribute", http.MethodGet, one+"/attributes/{attribute}", "Read an attribute", steer[oneAttribute](c, "get", "")),
		newRoute("setAttribute", http.MethodPut, one+"/attributes/{attribute}", "Write an attribute, such as subscribe", steer[oneAttribute](c, "set", "value")).
			taking(json.RawMessage{}),
		newRoute("callOperation", http.MethodPost, one+"/operations/{operation}", "Run an operation with these parameters. A viewer may run those that change nothing", c.callOperation).
			taking(settings).openTo(roleViewer),
		newRoute("streamEvents", http.MethodGet, one+"/events", "Stream a probe's events, as they reach this collector's rules", c.streamEvents).writing(eventStream),
	}
}

type oneNode struct {
	// Its name, or local for this one.
	Node string `json:"node"`
}

type oneProbe struct {
	oneNode
	// Its id, with %2F for a slash.
	Probe string `json:"probe"`
}

type oneAttribute struct {
	oneProbe
	Attribute string `json:"attribute"`
}

type oneOperation struct {
	oneProbe
	Operation string `json:"operation"`
}

type node struct {
	probe.Node
	// The source of heartbeats that has its name, if there is one.
	Peer *peer `json:"peer,omitempty"`
}

func (c *console) listNodes(call *call, p listing) ([]node, error) {
	if c.platform == nil {
		return nil, errNoPlatform
	}
	nodes := each(page(call, p, c.platform.Nodes(), func(n probe.Node) string { return n.Name + "\n" + n.Address }), func(n probe.Node) node { return node{Node: n} })
	places := make(map[string]*node, len(nodes))
	for i := range nodes {
		places[nodes[i].Name] = &nodes[i]
	}
	peers := c.peers.get()
	for i := range peers {
		if n := places[peers[i].Source]; n != nil {
			n.Peer = &peers[i]
		}
	}
	return nodes, nil
}

// do has a node run an operation. It is the node that knows which ones change something, and refuses those to a viewer.
func (c *console) do(call *call, target, operation string, arguments map[string]any) (json.RawMessage, error) {
	if c.platform == nil {
		return nil, errNoPlatform
	}
	request := probe.Request{Node: call.r.PathValue("node"), Probe: target, Operation: operation, Arguments: arguments, Caller: call.caller.String()}
	ctx := call.context()
	if request.ReadOnly = call.r.Method == http.MethodGet || call.caller.Role != roleOperator; !request.ReadOnly {
		ctx = call.lasting()
	}
	if call.caller.Role != roleOperator && target == probe.PlatformID && arguments["probe"] == probe.PlatformID && arguments["attribute"] == "audit" {
		return nil, errOperatorsAudit
	}
	return valueOf(c.platform.Do(ctx, request))
}

func valueOf(result probe.Result) (json.RawMessage, error) {
	if result.Status != probe.OK {
		return nil, probe.Errorf(result.Status, "%s", result.Error)
	}
	return result.Value, nil
}

// steer serves one of the platform's own operations. The path gives its arguments, and the body one more.
func steer[P any](c *console, operation, bodyArgument string) func(*call, P) (json.RawMessage, error) {
	return func(call *call, _ P) (json.RawMessage, error) {
		arguments := map[string]any{}
		for _, name := range []string{"probe", "attribute"} {
			if value := call.r.PathValue(name); value != "" {
				arguments[name] = value
			}
		}
		var body any
		if err := call.readJSON(maxBody, &body); err != nil {
			return nil, err
		}
		if bodyArgument != "" && body != nil {
			arguments[bodyArgument] = probe.Text(body)
		}
		return c.do(call, probe.PlatformID, operation, arguments)
	}
}

func (c *console) ask(call *call, operation string, into any) error {
	value, err := c.do(call, probe.PlatformID, operation, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(value, into)
}

func (c *console) getNode(call *call, _ oneNode) (d registry.NodeDescription, err error) {
	err = c.ask(call, "describe", &d)
	d.Allow, d.Loadable = orEmpty(d.Allow), each(d.Loadable, withLists)
	return d, err
}

func (c *console) listProbes(call *call, _ oneNode) (all []probe.Description, err error) {
	err = c.ask(call, "list", &all)
	return each(all, withLists), err
}

// withLists has an empty list wherever there was none.
func withLists(d probe.Description) probe.Description {
	d.Attributes = orEmpty(d.Attributes)
	d.Operations = each(d.Operations, func(o probe.Operation) probe.Operation { o.Parameters = orEmpty(o.Parameters); return o })
	d.Events = each(d.Events, func(e probe.EventType) probe.EventType { e.Properties = orEmpty(e.Properties); return e })
	return d
}

func (c *console) getProbe(call *call, p oneProbe) (*probe.Description, error) {
	all, err := c.listProbes(call, p.oneNode)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(d probe.Description) bool { return d.ID == p.Probe }); i >= 0 {
		return &all[i], nil
	}
	return nil, probe.Errorf(probe.NotFound, "%s has no probe %q", p.Node, p.Probe)
}

func (c *console) callOperation(call *call, p oneOperation) (json.RawMessage, error) {
	var arguments map[string]any
	if err := call.readJSON(cmp.Or(max(0, c.config.Server.MaxRequestBodySize), maxOperationBody), &arguments); err != nil {
		return nil, err
	}
	return c.do(call, p.Probe, p.Operation, arguments)
}
