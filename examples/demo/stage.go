package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// stage is where one part of the demo runs. Its processes and files end with it.
type stage struct {
	ctx         context.Context
	directory   string
	environment []string
	collectors  []*exec.Cmd
}

func perform(ctx context.Context, part func(*stage) error) error {
	directory, err := os.MkdirTemp("", "reflex-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	ctx, stop := context.WithTimeout(ctx, patience)
	s := &stage{ctx: ctx, directory: directory, environment: os.Environ()}
	err = part(s)
	stop()
	for _, collector := range s.collectors {
		_ = collector.Wait() // it was killed
	}
	return err
}

func (s *stage) command(program string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(s.ctx, program, arguments...)
	command.Env = slices.Clone(s.environment)
	return command
}

type collector struct {
	state   string
	matches *bufio.Scanner
}

func (s *stage) collector(config string, variables ...string) (*collector, error) {
	state, err := os.MkdirTemp(s.directory, "")
	if err != nil {
		return nil, err
	}
	command := s.command("bin/otelcol-reflex", "--config", "examples/demo/"+config)
	command.Env, command.Stderr = append(append(command.Env, variables...), "DEMO_STATE="+state), os.Stderr
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.collectors = append(s.collectors, command)
	return &collector{state, bufio.NewScanner(output)}, command.Start()
}

// printUntil prints the matches up to one of a rule. Of Reflex's own events it leaves out the details.
func (c *collector) printUntil(rule, indent string) error {
	for c.matches.Scan() {
		line := c.matches.Text()
		if strings.Contains(line, " operation.result") {
			line, _, _ = strings.Cut(line, " | ")
		}
		if !strings.Contains(line, " operation.audit") {
			fmt.Println(indent + line)
		}
		if strings.Contains(line, " "+rule) {
			return nil
		}
	}
	return fmt.Errorf("the collector ended before the rule %s matched", rule)
}
