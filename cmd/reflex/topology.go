package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
)

// driftStatus is how `topology diff` exits when it finds drift. It is 1 when it cannot tell.
const driftStatus exitStatus = 2

// topologyClient runs the operations of a rabbitmq_topology receiver.
type topologyClient struct {
	*consoleCommands
	node, probe *string
}

// parameters are an operation's.
type parameters = map[string]any

func topologyCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "topology",
		Short: "Govern RabbitMQ's queues, exchanges and bindings: approve, record, check, repair",
		Example: `  reflex topology adopt prod
  reflex topology request create queue invoices --type quorum --reason "for the billing service"
  reflex topology approve 1
  reflex topology diff`,
	}
	c := &topologyClient{consoleCommands: newConsoleCommands(root)}
	c.node = root.PersistentFlags().StringP("node", "n", probe.LocalNode, "the node that runs the receiver")
	c.probe = root.PersistentFlags().String("probe", "rabbitmq_topology", "the receiver's id")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		return c.ask(cmd, http.MethodGet, nil, showAs(showClusters), "attributes", "clusters")
	}
	root.AddCommand(&cobra.Command{Use: "status", Short: "Show what each cluster's last check found", Args: cobra.NoArgs, RunE: root.RunE})
	c.addRecordCommands()
	c.addRequestCommands()
	c.addRepairCommands()
	return root
}

func (c *topologyClient) addRecordCommands() {
	flags := c.add("adopt [CLUSTER]", "Record what a broker has", cobra.MaximumNArgs(1), named("cluster"), showAs(showOutcomeOf), withCluster, withReason)
	flags.String("vhost", "", "just this vhost")
	flags.Bool("replace", false, "also overwrite the record of vhosts that have drifted")

	flags = c.add("import FILE", "Record a definitions file, or request that if its vhosts are in the record", cobra.ExactArgs(1), readDefinitions, showAs(showOutcomeOf), withCluster, withReason)
	flags.String("vhost", "", "the only vhost to read, and that of a file which names none")
	flags.Bool("prune", false, "also remove what the file's vhosts have in the record and not in the file")

	flags = c.add("export [CLUSTER]", "Print the record as a definitions file", cobra.MaximumNArgs(1), named("cluster"), nil, withCluster)
	flags.String("vhost", "", "just this vhost")

	c.add("audit", "List who did what and why", cobra.NoArgs, named(), showAs(showAudit), withCluster, withLimit)
}

func (c *topologyClient) addRequestCommands() {
	flags := c.add("request create|change|delete (queue NAME | exchange NAME | binding SOURCE DESTINATION)", "Ask for a change, which someone else must approve",
		cobra.RangeArgs(3, 4), requested, showAs(showOutcomeOf), withCluster, withReason)
	flags.String("vhost", "", "the vhost, if the record has more than one")
	flags.String("type", "", "a queue's: classic, quorum or stream; an exchange's: direct, topic, fanout or headers")
	flags.Bool("durable", true, "it outlives a restart of the broker")
	flags.Bool("auto-delete", false, "it goes with its last consumer or binding")
	flags.Bool("internal", false, "only other exchanges may publish to the exchange")
	flags.String("routing-key", "", "a binding's")
	flags.String("destination-type", "queue", "a binding's: queue or exchange")
	flags.String("arguments", "", `all of them, as JSON: '{"x-message-ttl": 60000}'`)
	flags.String("description", "", "what it is for")

	c.add("requests", "List requests", cobra.NoArgs, named(), showAs(showRequests), withCluster, withLimit).
		String("state", "", "pending, approved, applied, failed, rejected or withdrawn")
	c.add("review NUMBER", "Show a request, and what its approval would do", cobra.ExactArgs(1), named("id"), showAs(showOutcomeOf))
	c.add("approve NUMBER", "Record someone else's request, and apply it", cobra.ExactArgs(1), named("id"), showAs(showOutcomeOf), withReason, withConfirm)
	c.add("reject NUMBER", "Turn down someone else's request", cobra.ExactArgs(1), named("id"), showAs(showOutcomeOf), withReason)
	c.add("withdraw NUMBER", "Take back a request of your own", cobra.ExactArgs(1), named("id"), showAs(showOutcomeOf), withReason)
}

func (c *topologyClient) addRepairCommands() {
	only := func(_ *cobra.Command, p parameters, ids []string) error {
		if len(ids) > 0 {
			p["only"] = ids
		}
		return nil
	}
	c.add("diff [CLUSTER]", "Compare brokers with the record; exit 2 on drift, and 1 if that cannot be told", cobra.MaximumNArgs(1), named("cluster"), showAs(showReports), withCluster)
	c.add("plan [ID...]", "Show what restore or accept would do about some differences, or all", cobra.ArbitraryArgs, only, showAs(showRepair), withCluster)
	c.add("restore [ID...]", "Make the broker agree with the record", cobra.ArbitraryArgs, only, showAs(showOutcomeOf), withCluster, withReason, withConfirm)
	c.add("accept [ID...]", "Make the record agree with the broker", cobra.ArbitraryArgs, only, showAs(showOutcomeOf), withCluster, withReason)
}

func withCluster(flags *pflag.FlagSet) {
	flags.StringP("cluster", "c", "", "the cluster, if the receiver has more than one")
}
func withReason(flags *pflag.FlagSet) { flags.StringP("reason", "m", "", "why, for the audit trail") }
func withLimit(flags *pflag.FlagSet)  { flags.Int("limit", 100, "how many to list") }
func withConfirm(flags *pflag.FlagSet) {
	flags.StringArray("confirm", nil, "the name of a queue or an exchange that may be deleted; repeat it for each")
}

// words fills an operation's parameters from a command's words.
type words func(cmd *cobra.Command, p parameters, args []string) error

func named(names ...string) words {
	return func(_ *cobra.Command, p parameters, args []string) error {
		for i, word := range args {
			p[names[i]] = word
		}
		return nil
	}
}

func requested(cmd *cobra.Command, p parameters, args []string) error {
	names := []string{"action", "kind", "name"}
	if args[1] == string(topology.Binding) {
		names = []string{"action", "kind", "source", "destination"}
	}
	if len(args) != len(names) {
		return fmt.Errorf("usage: %s", cmd.UseLine())
	}
	return named(names...)(cmd, p, args)
}

// readDefinitions sends just a file's objects, so its password hashes never leave this machine.
func readDefinitions(cmd *cobra.Command, p parameters, args []string) error {
	in := cmd.InOrStdin()
	if args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	vhost, _ := p["vhost"].(string)
	objects, err := topology.ReadDefinitions(in, vhost)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	text, err := json.Marshal(objects.Definitions())
	p["definitions"] = string(text)
	return err
}

// add makes the command of the operation of the same name. Each flag that is given is the parameter of its name.
func (c *topologyClient) add(use, short string, count cobra.PositionalArgs, fill words, show view, shared ...func(*pflag.FlagSet)) *pflag.FlagSet {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) != nil {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		p := parameters{}
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
			name := strings.ReplaceAll(flag.Name, "-", "_")
			if list, isList := flag.Value.(pflag.SliceValue); isList && flag.Changed {
				p[name] = list.GetSlice()
			} else if flag.Changed {
				p[name] = flag.Value.String()
			}
		})
		if err := fill(cmd, p, args); err != nil {
			return err
		}
		return c.ask(cmd, http.MethodPost, p, show, "operations", cmd.Name())
	}}
	for _, define := range shared {
		define(cmd.Flags())
	}
	c.root.AddCommand(cmd)
	return cmd.Flags()
}

// ask calls the probe, and shows its answer. The view decides the exit status, also when JSON is shown.
// Without one, the answer is a file.
func (c *topologyClient) ask(cmd *cobra.Command, method string, body any, show view, path ...string) error {
	value, err := c.client.call(cmd, method, body, append([]string{"nodes", *c.node, "probes", *c.probe}, path...)...)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	var verdict error
	if show == nil {
		verdict = json.Indent(&text, append(value, '\n'), "", "  ")
	} else {
		t := newTable(&text)
		verdict = show(t, value)
		_ = t.Flush() // a buffer takes everything
		if c.output.value == "json" {
			text.Reset()
			_ = printJSON(&text, value)
		}
	}
	if _, err := text.WriteTo(cmd.OutOrStdout()); err != nil {
		return err
	}
	return verdict
}
