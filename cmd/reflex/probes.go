package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelcol-reflex/reflex/probe"
)

// probeRequest is what one of the probes commands asks of the API, and how people see the answer.
type probeRequest struct {
	method string
	path   []string // after /nodes/NODE/probes
	body   any
	show   func(*table, json.RawMessage) error
}

func probesCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "probes",
		Short: "List, read, tune and load the probes of any node, and run their operations",
		Example: `  reflex probes nodes
  reflex probes get host_probe process_table --node db-1
  reflex probes call job_probe.cancel job_id=5f0c upload_result=true --node db-1`,
		Args: cobra.NoArgs,
	}
	console := addConsole(root)
	node := root.PersistentFlags().StringP("node", "n", probe.LocalNode, "the node to ask")
	output := addChoice(root, "output", "o", "tables for people, or JSON", "table", "json")
	root.PersistentFlags().AddFlag(root.Flags().Lookup("output"))

	send := func(cmd *cobra.Command, r probeRequest) error {
		value, err := console.call(cmd, r.method, r.body, r.path...)
		if err != nil {
			return err
		}
		if output.value == "json" {
			say(cmd.OutOrStdout(), "%s", value)
			return nil
		}
		t := newTable(cmd.OutOrStdout())
		if err := r.show(t, value); err != nil {
			return err
		}
		return t.Flush()
	}
	// add makes a command that takes some words, and then NAME=VALUE pairs if its usage says so.
	add := func(use, short string, words int, plan func(words []string, pairs map[string]string) probeRequest) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < words || len(args) > words && !strings.Contains(use, "=") {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			pairs := map[string]string{}
			for _, pair := range args[words:] {
				name, value, found := strings.Cut(pair, "=")
				if !found {
					return fmt.Errorf("%q must be NAME=VALUE", pair)
				}
				pairs[name] = value
			}
			r := plan(args, pairs)
			r.path = append([]string{"nodes", *node, "probes"}, r.path...)
			return send(cmd, r)
		}}
		root.AddCommand(cmd)
		return cmd
	}

	root.AddCommand(&cobra.Command{Use: "nodes", Short: "List the nodes", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return send(cmd, probeRequest{http.MethodGet, []string{"nodes"}, nil, (*table).value})
	}})
	root.RunE = add("list", "List a node's probes", 0, func([]string, map[string]string) probeRequest {
		return probeRequest{http.MethodGet, nil, nil, showProbes}
	}).RunE
	add("describe PROBE", "Show a probe's attributes, operations and events", 1, func(w []string, _ map[string]string) probeRequest {
		return probeRequest{http.MethodGet, w, nil, showProbe}
	})
	add("get PROBE ATTRIBUTE", "Read an attribute", 2, func(w []string, _ map[string]string) probeRequest {
		return probeRequest{http.MethodGet, []string{w[0], "attributes", w[1]}, nil, (*table).value}
	})
	add("set PROBE ATTRIBUTE VALUE", "Write an attribute; give a list as JSON", 3, func(w []string, _ map[string]string) probeRequest {
		return probeRequest{http.MethodPut, []string{w[0], "attributes", w[1]}, w[2], showOutcome}
	})
	add("call PROBE.OPERATION [NAME=VALUE...]", "Run an operation", 1, func(w []string, pairs map[string]string) probeRequest {
		dot := max(0, strings.LastIndexByte(w[0], '.'))
		return probeRequest{http.MethodPost, []string{w[0][:dot], "operations", w[0][min(dot+1, len(w[0])):]}, pairs, showOutcome}
	}).PreRunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && !strings.Contains(strings.Trim(args[0], "."), ".") {
			return fmt.Errorf("%q must be PROBE.OPERATION, such as job_probe.cancel", args[0])
		}
		return nil
	}
	add("load PROBE [ATTRIBUTE=VALUE...]", "Start a probe", 1, func(w []string, pairs map[string]string) probeRequest {
		return probeRequest{http.MethodPut, w[:1], pairs, showOutcome}
	})
	add("reconfigure PROBE ATTRIBUTE=VALUE...", "Write several attributes, or none if one is refused", 1, func(w []string, pairs map[string]string) probeRequest {
		return probeRequest{http.MethodPatch, w[:1], pairs, showOutcome}
	})
	add("unload PROBE", "Stop and forget a probe that was loaded", 1, func(w []string, _ map[string]string) probeRequest {
		return probeRequest{http.MethodDelete, w, nil, showOutcome}
	})
	return root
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
