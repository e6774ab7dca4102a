package threads

import (
	"runtime"
	"time"
)

// spinTime is how long a thread waits awake. Waking one that slept can take as long as a round,
// and the system may then put it on the core of the one that woke it.
const spinTime = 2 * time.Millisecond

// crew is a goroutine for each partition but the first, for the rounds of one call.
type crew struct {
	partitions []*partition
	orders     []chan func(*partition)
	done       chan struct{}
}

// fork does the work of some steps for each partition, and waits for all.
func (c *crew) fork(steps int, work func(*partition)) {
	if steps < shortRound {
		for _, p := range c.partitions {
			work(p)
		}
		return
	}
	if c.done == nil {
		c.hire()
	}
	for _, orders := range c.orders {
		orders <- work
	}
	work(c.partitions[0])
	for range c.orders {
		receive(c.done)
	}
}

func (c *crew) hire() {
	done := make(chan struct{}, len(c.partitions))
	c.done = done
	for _, p := range c.partitions[1:] {
		orders := make(chan func(*partition), 1)
		c.orders = append(c.orders, orders)
		go func() {
			for work := receive(orders); work != nil; work = receive(orders) {
				work(p)
				done <- struct{}{}
			}
		}()
	}
}

func (c *crew) dismiss() {
	for _, orders := range c.orders {
		close(orders)
	}
}

func receive[T any](from <-chan T) T {
	for began := time.Now(); time.Since(began) < spinTime; runtime.Gosched() {
		select {
		case value := <-from:
			return value
		default:
		}
	}
	return <-from
}
