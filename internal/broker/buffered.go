package broker

import (
	"bufio"
	"net"
	"sync"
	"time"
)

// bufferSize is how much is read at once, and how much may wait to be written before a writer does.
const bufferSize = 64 << 10

// bufferedConn joins small reads and writes. The client libraries make a system call for each packet, or for
// each of its fields, and a batch has hundreds. Nothing is delayed: what is written while one call is under
// way goes with the next. A failed write closes the connection, so whoever awaits an answer hears of it.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader

	mu       sync.Mutex
	changed  sync.Cond
	pending  []byte
	spare    []byte
	flushing bool
	err      error
}

func newBufferedConn(conn net.Conn) *bufferedConn {
	c := &bufferedConn{Conn: conn, reader: bufio.NewReaderSize(conn, bufferSize)}
	c.changed.L = &c.mu
	return c
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c *bufferedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && len(c.pending) >= bufferSize {
		c.changed.Wait()
	}
	if c.err != nil {
		return 0, c.err
	}
	if c.pending = append(c.pending, p...); !c.flushing {
		c.flushing = true
		go c.flush()
	}
	return len(p), nil
}

func (c *bufferedConn) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && len(c.pending) > 0 {
		writing := c.pending
		c.pending = c.spare[:0]
		c.changed.Broadcast()
		c.mu.Unlock()
		_, err := c.Conn.Write(writing)
		if err != nil {
			_ = c.Conn.Close()
		}
		c.mu.Lock()
		c.spare, c.err = writing, err
	}
	c.flushing = false
	c.changed.Broadcast()
}

// Close first gives what was written a moment to leave.
func (c *bufferedConn) Close() error {
	defer time.AfterFunc(farewellTime, func() { _ = c.Conn.Close() }).Stop()
	c.mu.Lock()
	for c.flushing {
		c.changed.Wait()
	}
	c.mu.Unlock()
	return c.Conn.Close()
}
