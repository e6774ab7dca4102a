package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/probe"
)

func probesCommand() *cobra.Command {
	c := newConsoleCommands(&cobra.Command{
		Use:   "probes",
		Short: "List, read, tune and load the probes of any node, and run their operations",
		Example: `  reflex probes nodes
  reflex probes get host_probe process_table --node db-1
  reflex probes call job_probe.cancel job_id=5f0c upload_result=true --node db-1`,
	})
	node := c.root.PersistentFlags().StringP("node", "n", probe.LocalNode, "the node to ask")
	at := func(method string, body any, show func(*table, json.RawMessage) error, path ...string) request {
		return request{method: method, path: append([]string{"nodes", *node, "probes"}, path...), body: body, show: show}
	}
	withSettings := func(method string) func([]string) (request, error) {
		return func(w []string) (request, error) {
			settings, err := pairsOf(w[1:])
			return at(method, settings, showOutcome, w[0]), err
		}
	}
	c.add("list", "List a node's probes", func([]string) (request, error) { return at(http.MethodGet, nil, showProbes), nil })
	c.add("nodes", "List the nodes", func([]string) (request, error) {
		return request{method: http.MethodGet, path: []string{"nodes"}, show: columns("name", "local", "address", "since", "peer.state")}, nil
	})
	c.add("describe PROBE", "Show a probe's attributes, operations and events", func(w []string) (request, error) {
		return at(http.MethodGet, nil, showProbe, w[0]), nil
	})
	c.add("get PROBE ATTRIBUTE", "Read an attribute", func(w []string) (request, error) {
		return at(http.MethodGet, nil, (*table).value, w[0], "attributes", w[1]), nil
	})
	c.add("set PROBE ATTRIBUTE VALUE", "Write an attribute; give a list as JSON", func(w []string) (request, error) {
		return at(http.MethodPut, w[2], showOutcome, w[0], "attributes", w[1]), nil
	})
	c.add("call PROBE.OPERATION [NAME=VALUE...]", "Run an operation", func(w []string) (request, error) {
		dot := strings.LastIndexByte(w[0], '.')
		if dot < 1 || dot == len(w[0])-1 {
			return request{}, fmt.Errorf("%q must be PROBE.OPERATION, such as job_probe.cancel", w[0])
		}
		arguments, err := pairsOf(w[1:])
		return at(http.MethodPost, arguments, showOutcome, w[0][:dot], "operations", w[0][dot+1:]), err
	})
	c.add("load PROBE [ATTRIBUTE=VALUE...]", "Start a probe", withSettings(http.MethodPut))
	c.add("reconfigure PROBE ATTRIBUTE=VALUE...", "Write several attributes, or none if one is refused", withSettings(http.MethodPatch))
	c.add("unload PROBE", "Stop and forget a probe that was loaded", func(w []string) (request, error) {
		return at(http.MethodDelete, nil, showOutcome, w[0]), nil
	})
	return c.root
}

func pairsOf(words []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range words {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%q must be NAME=VALUE", pair)
		}
		pairs[name] = value
	}
	return pairs, nil
}

func showOutcome(t *table, value json.RawMessage) error {
	if len(value) == 0 || string(value) == "null" {
		value = json.RawMessage(`"ok"`)
	}
	return t.value(value)
}

func showProbes(t *table, value json.RawMessage) error {
	var probes []probe.Description
	err := json.Unmarshal(value, &probes)
	t.row("PROBE", "FROM", "OPERATIONS")
	for _, p := range probes {
		from, operations := "config", []string{}
		if p.Loaded {
			from = "loaded"
		}
		for _, operation := range p.Operations {
			operations = append(operations, operation.Name)
		}
		t.row(p.ID, from, strings.Join(operations, ", "))
	}
	return err
}

func showProbe(t *table, value json.RawMessage) error {
	var p probe.Description
	err := json.Unmarshal(value, &p)
	entry := func(kind, note string, noted bool, name, doc string, fields ...probe.Field) {
		if noted {
			kind += ", " + note
		}
		t.row(kind, name, doc)
		for _, f := range fields {
			if f.Required {
				f.Type += ", required"
			}
			t.row("", "  "+f.Name+" "+string(f.Type), f.Doc)
		}
	}
	for _, a := range p.Attributes {
		entry("attribute", "writable", a.Writable, a.Name+" "+string(a.Type), a.Doc)
	}
	for _, o := range p.Operations {
		entry("operation", "changes", o.Changes, o.Name, o.Doc, o.Parameters...)
	}
	for _, e := range p.Events {
		entry("event", "", false, e.Name, e.Doc, e.Properties...)
	}
	return err
}
