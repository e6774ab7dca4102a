package job

import (
	"context"
	"errors"
	"time"

	"github.com/gorilla/websocket"
)

const (
	redialInterval = 500 * time.Millisecond
	// replyTimeout is the longest that an absent or stuck collector can delay a job's exit.
	replyTimeout = 2 * time.Second
)

// session sends a report on a new connection, and passes on the probe's orders until that fails or ctx ends.
// It returns nil once the probe has recorded the job's end.
func session(ctx context.Context, endpoint string, report Report, last <-chan Report, obey func(Cancel)) error {
	dialer := websocket.Dialer{HandshakeTimeout: replyTimeout} // with no proxy: the probe is this machine's
	connection, response, err := dialer.DialContext(ctx, "ws://"+endpoint+Path, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := connection.WriteJSON(report); err != nil {
		return errors.Join(err, connection.Close())
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		defer connection.Close()
		select {
		case final := <-last:
			_ = connection.WriteJSON(final) // if this fails, so does the reading
			<-ctx.Done()
		case <-ctx.Done():
		}
	}()
	for {
		var order Order
		if err := connection.ReadJSON(&order); err != nil || order.Recorded {
			return err
		}
		if order.Cancel != nil && obey != nil {
			obey(*order.Cancel)
		}
	}
}

// link keeps a running job in touch with the probe.
type link struct {
	endpoint string
	last     chan Report
	ending   chan struct{}
	stop     context.CancelFunc
	result   chan error
}

func openLink(endpoint string, report Report, obey func(Cancel)) *link {
	ctx, stop := context.WithCancel(context.Background())
	l := &link{endpoint: endpoint, last: make(chan Report, 1), ending: make(chan struct{}), stop: stop, result: make(chan error, 1)}
	go func() {
		for {
			err := session(ctx, endpoint, report, l.last, obey)
			select {
			case <-l.ending:
				l.result <- err
				return
			case <-time.After(redialInterval):
			}
		}
	}()
	return l
}

// finish delivers the final report, and then those that earlier jobs left. It spools what it cannot deliver.
func (l *link) finish(report Report, spool Spool) error {
	ctx, cancel := context.WithTimeout(context.Background(), replyTimeout)
	defer cancel()
	context.AfterFunc(ctx, l.stop)
	deliver := func(r Report) error { return session(ctx, l.endpoint, r, nil, nil) }
	close(l.ending)
	l.last <- report
	if <-l.result != nil && deliver(report) != nil {
		return spool.put(report)
	}
	_ = spool.Drain(deliver) // the rest wait for the next job
	return nil
}
