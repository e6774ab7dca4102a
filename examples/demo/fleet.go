package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // reads the table that the server fills
)

// fleet is a server and two agents, as separate processes.
type fleet struct {
	*stage
	server *collector
	jobs   map[string]string // each agent's endpoint for them
}

func showProbes(s *stage) error {
	fmt.Print("\nNow a server, with examples/demo/probes.epl, and two agents. A job runs on each, and one of them hangs:\n\n")
	f := &fleet{stage: s, jobs: map[string]string{}}
	for _, step := range []func() error{f.start, f.runJobs, f.steerProbe, f.tryForbidden, f.showTable} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) start() error {
	addresses, err := freeAddresses(5)
	if err != nil {
		return err
	}
	f.environment = append(f.environment, "DEMO_TOKEN="+rand.Text(), "REFLEX_TOKEN="+rand.Text(), "REFLEX_SPOOL="+f.directory,
		"DEMO_OPAMP="+addresses[0], "DEMO_OTLP="+addresses[1], "REFLEX_CONSOLE="+addresses[2])
	if f.server, err = f.collector("server.yaml"); err != nil {
		return err
	}
	for i, node := range []string{"db-1", "db-2"} {
		f.jobs[node] = addresses[3+i]
		if _, err := f.collector("agent.yaml", "DEMO_NODE="+node, "DEMO_JOBS="+f.jobs[node]); err != nil {
			return err
		}
	}
	return until(f.ctx, "the agents connect", func() bool {
		nodes, _ := f.command("bin/reflex", "probes", "nodes").Output()
		return strings.Contains(string(nodes), "db-1") && strings.Contains(string(nodes), "db-2")
	})
}

func (f *fleet) runJobs() error {
	job := func(node, name, script string) *exec.Cmd {
		fmt.Printf("  %s$ reflex run --name %s --estimate 3s -- sh -c '%s'\n", node, name, script)
		return f.command("bin/reflex", "run", "--endpoint", f.jobs[node], "--name", name, "--estimate", "3s", "--", "sh", "-c", script)
	}
	stuck := job("db-2", "billing", "echo waiting for a lock; sleep 50")
	if err := stuck.Start(); err != nil {
		return err
	}
	if err := job("db-1", "orders", "echo done").Run(); err != nil {
		return err
	}
	if err := f.server.printUntil("job_cancelled", "  "); err != nil {
		return err
	}
	_ = stuck.Wait() // it was cancelled
	fmt.Printf("  db-2: billing exited with status %d\n", stuck.ProcessState.ExitCode())
	return nil
}

func (f *fleet) reflex(line string) error {
	output, err := f.command("bin/reflex", strings.Fields(line)...).CombinedOutput()
	fmt.Printf("  server$ reflex %s\n  %s", line, output)
	return err
}

func (f *fleet) steerProbe() error {
	fmt.Print("\nA Nagios plugin is loaded on an agent as a probe, retuned and unloaded, with no restart:\n\n")
	return errors.Join(
		f.reflex("probes load command_probe/users --node db-1"),
		f.server.printUntil("first_check", "  "),
		f.reflex("probes set command_probe/users interval 5s --node db-1"),
		f.reflex("probes unload command_probe/users --node db-1"),
	)
}

func (f *fleet) tryForbidden() error {
	fmt.Print("\nAn agent refuses what its own config does not allow:\n\n")
	if f.reflex("probes set host_probe interval 1h --node db-2") == nil {
		return errors.New("the agent did not refuse")
	}
	return nil
}

func (f *fleet) showTable() error {
	fmt.Print("\nMeanwhile the rule node_stats has filled a SQLite table:\n\n")
	db, err := sql.Open("sqlite", filepath.Join(f.server.state, "reflex.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	const query = `select group_concat(line, char(10)), count(*) from (
		select printf('  %s: %d rows, cpu %.0f%%, memory %.0f%%', node, count(*), avg(cpu), max(memory)) as line from node_stats group by node)`
	var lines string
	err = until(f.ctx, "both agents have rows", func() bool {
		var nodes int
		return db.QueryRow(query).Scan(&lines, &nodes) == nil && nodes == len(f.jobs)
	})
	fmt.Println(lines)
	return err
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

func until(ctx context.Context, what string, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting until %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}
