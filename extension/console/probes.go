package console

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/otelcol-reflex/reflex/probe"
)

var noPlatform = probe.Failure(probe.NotFound, "this collector has no probe_platform in service::extensions")

func (c *console) probeRoutes() []route {
	const one = "/nodes/{node}/probes/{probe}"
	return []route{
		{http.MethodGet, "/nodes", c.listNodes},
		{http.MethodGet, "/nodes/{node}/probes", c.steer("list", "")},
		{http.MethodGet, one, c.describeProbe},
		{http.MethodPut, one, c.steer("load", "settings")},
		{http.MethodPatch, one, c.steer("reconfigure", "settings")},
		{http.MethodDelete, one, c.steer("unload", "")},
		{http.MethodGet, one + "/attributes/{attribute}", c.steer("get", "")},
		{http.MethodPut, one + "/attributes/{attribute}", c.steer("set", "value")},
		{http.MethodPost, one + "/operations/{operation}", c.callOperation},
	}
}

func (c *console) listNodes(*http.Request, string) probe.Result {
	if c.platform == nil {
		return noPlatform
	}
	return probe.ResultOf(c.platform.Nodes(), nil)
}

func (c *console) do(r *http.Request, caller, target, operation string, arguments map[string]any) probe.Result {
	if c.platform == nil {
		return noPlatform
	}
	request := probe.Request{Node: r.PathValue("node"), Probe: target, Operation: operation, Arguments: arguments, Caller: caller}
	ctx := r.Context()
	if r.Method != http.MethodGet {
		ctx = context.WithoutCancel(ctx) // a client that hangs up leaves no change half made
	}
	return c.platform.Do(ctx, request)
}

// steer serves one of the platform's own operations. The path gives its arguments, and the body one more.
func (c *console) steer(operation, bodyArgument string) func(*http.Request, string) probe.Result {
	return func(r *http.Request, caller string) probe.Result {
		arguments := map[string]any{}
		for _, name := range []string{"probe", "attribute"} {
			if value := r.PathValue(name); value != "" {
				arguments[name] = value
			}
		}
		var body any
		if err := readBody(r, &body); err != nil {
			return probe.ResultOf(nil, err)
		}
		if bodyArgument != "" && body != nil {
			arguments[bodyArgument] = probe.Text(body)
		}
		return c.do(r, caller, probe.PlatformID, operation, arguments)
	}
}

func (c *console) describeProbe(r *http.Request, caller string) probe.Result {
	listed := c.do(r, caller, probe.PlatformID, "list", nil)
	if listed.Status != probe.OK {
		return listed
	}
	var all []probe.Description
	err := json.Unmarshal(listed.Value, &all)
	if i := slices.IndexFunc(all, func(d probe.Description) bool { return d.ID == r.PathValue("probe") }); i >= 0 {
		return probe.ResultOf(all[i], err)
	}
	return probe.Failure(probe.NotFound, "%s has no probe %q", r.PathValue("node"), r.PathValue("probe"))
}

func (c *console) callOperation(r *http.Request, caller string) probe.Result {
	var arguments map[string]any
	if err := readBody(r, &arguments); err != nil {
		return probe.ResultOf(nil, err)
	}
	return c.do(r, caller, r.PathValue("probe"), r.PathValue("operation"), arguments)
}
