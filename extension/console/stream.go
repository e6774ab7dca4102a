package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/probe"
)

const (
	eventStream = "text/event-stream"
	// A stream sends at most streamBatch items each streamInterval, which is more than anyone reads.
	streamInterval, streamBatch = 250 * time.Millisecond, 100
	// keepAlive is how long a stream may be silent, and how long it outlasts its caller's right to it.
	keepAlive = 10 * time.Second
	// writePatience is how long a client may leave what it is sent unread.
	writePatience = 30 * time.Second
	// maxStreams is for each caller: a wall of screens.
	maxStreams = 64
)

// news is one event of a stream.
type news[T any] struct {
	// Oldest first.
	Items []T `json:"items"`
	// How many were left out since the event before, because they came too fast.
	Dropped uint64 `json:"dropped"`
}

// streams counts the open ones, by caller.
type streams struct {
	mu   sync.Mutex
	open map[string]int
}

func (s *streams) add(caller string, n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[caller] += n; s.open[caller] == 0 {
		delete(s.open, caller)
	}
	return s.open[caller]
}

// stream sends server-sent events until the client goes. It comes for the news at its own pace,
// so whatever makes them never waits for a client.
func stream[T any](c *console, call *call, read func() news[T]) (*news[T], error) {
	defer c.streams.add(call.caller.Name, -1)
	if c.streams.add(call.caller.Name, 1) > maxStreams {
		return nil, probe.Errorf(probe.Limited, "%s has %d streams open already", call.caller.Name, maxStreams)
	}
	call.w.Header().Set("Content-Type", eventStream)
	call.w.Header().Set("X-Accel-Buffering", "no") // to nginx
	call.begun = true
	ticker := c.clock.NewTicker(streamInterval)
	defer ticker.Stop()
	var checked time.Time
	for {
		latest, due := read(), c.clock.Since(checked) >= keepAlive
		if due {
			if _, known := c.identify(call.r); !known {
				return nil, nil
			}
			checked = c.clock.Now()
		}
		if due || len(latest.Items) > 0 || latest.Dropped > 0 {
			encoded, err := json.Marshal(news[T]{orEmpty(latest.Items), latest.Dropped})
			if err == nil {
				err = call.send(fmt.Appendf(nil, "data: %s\n\n", encoded))
			}
			if err != nil {
				return nil, err
			}
		}
		select {
		case <-call.context().Done():
			return nil, nil
		case <-ticker.Chan():
		}
	}
}

// send writes a part of a long response.
func (c *call) send(part []byte) error {
	controller := http.NewResponseController(c.w)
	if err := controller.SetWriteDeadline(time.Now().Add(writePatience)); err != nil {
		return err
	}
	if _, err := c.w.Write(part); err != nil {
		return err
	}
	if err := controller.Flush(); err != nil {
		return err
	}
	return controller.SetWriteDeadline(time.Time{})
}
