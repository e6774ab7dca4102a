// Command demo runs the collector on the sample log, prints what the rules find, and stops it.
// `make demo` runs it from the repository's root.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"time"
)

// lastRule matches the log's last line, so every other match has come before it.
const lastRule = " end_of_log: "

func main() {
	log.SetFlags(0)
	fmt.Print("The collector reads examples/demo/fleet.log, and examples/demo/rules.epl finds:\n\n")
	if err := run(); err != nil {
		log.Fatal("demo: ", err)
	}
	fmt.Print("\nNow a log of your own: bin/reflex replay --rules examples/starter.epl FILE\n")
}

func run() error {
	state, err := os.MkdirTemp("", "reflex-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)

	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt)
	defer release()
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	collector := exec.CommandContext(ctx, "bin/otelcol-reflex", "--config", "examples/demo/config.yaml")
	collector.Env, collector.Stderr = append(os.Environ(), "DEMO_STATE="+state), os.Stderr
	matches, err := collector.StdoutPipe()
	if err != nil {
		return err
	}
	if err := collector.Start(); err != nil {
		return err
	}

	finished := false
	for lines := bufio.NewScanner(matches); !finished && lines.Scan(); {
		fmt.Println(lines.Text())
		finished = strings.Contains(lines.Text(), lastRule)
	}
	stop()
	if err := collector.Wait(); !finished {
		return errors.Join(errors.New("the collector did not reach the end of the log"), err)
	}
	return nil
}
