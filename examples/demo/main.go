// Command demo shows rules on a sample log, and then probes on a server with two agents.
// `make demo` runs it from the repository's root.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"
)

// patience is for a very busy machine.
const patience = 3 * time.Minute

func main() {
	log.SetFlags(0)
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt)
	defer release()
	for _, part := range []func(*stage) error{showLogRules, showProbes} {
		if err := perform(ctx, part); err != nil {
			log.Fatal("demo: ", err)
		}
	}
	fmt.Print("\nNow a log of your own: bin/reflex replay --rules examples/starter.epl FILE\nOr this machine: make run\n")
}

func showLogRules(s *stage) error {
	fmt.Print("The collector reads examples/demo/fleet.log, and examples/demo/rules.epl finds:\n\n")
	c, err := s.collector("config.yaml")
	if err != nil {
		return err
	}
	return c.printUntil("end_of_log", "") // it matches the log's last line, so every other match has come before it
}
