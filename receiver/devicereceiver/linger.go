package devicereceiver

import (
	"context"
	"errors"
	"os"
	"time"
)

const (
	// lingerWait is how long, in all, a socket that is being given up is waited on.
	lingerWait = 250 * time.Millisecond
	// lingerTime leaves the pipeline half of the time to stop in, however fast a device sends.
	lingerTime = drainTime / 2
)

// lingerer reads a socket until its context has ended and the socket is empty. The system has acknowledged what
// waits there, so no device would send it again.
type lingerer struct {
	ctx         context.Context
	read        func([]byte) (int, error)
	setDeadline func(time.Time) error
	patience    time.Duration // the longest silence, or 0 for any
	release     func() bool

	until  time.Time // set by the first read after ctx ended
	waited time.Duration
}

// linger returns a reader that must be released.
func linger(ctx context.Context, read func([]byte) (int, error), setDeadline func(time.Time) error, patience time.Duration) *lingerer {
	release := context.AfterFunc(ctx, func() { _ = setDeadline(time.Now().Add(lingerWait)) })
	return &lingerer{ctx: ctx, read: read, setDeadline: setDeadline, patience: patience, release: release}
}

// Read fails with errIdle or errStopping. Time spent pushing back is no silence. Where a deadline cannot be set,
// the read fails too.
func (l *lingerer) Read(into []byte) (int, error) {
	if l.patience > 0 {
		_ = l.setDeadline(time.Now().Add(l.patience))
	}
	if l.ctx.Err() != nil { // asked only now, since that may have replaced the short deadline
		began := time.Now()
		if l.until.IsZero() {
			l.until = began.Add(lingerTime)
		} else if began.After(l.until) || l.waited >= lingerWait {
			return 0, errStopping
		}
		_ = l.setDeadline(began.Add(lingerWait - l.waited))
		defer func() { l.waited += time.Since(began) }()
	}
	n, err := l.read(into)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		if err = errIdle; l.ctx.Err() != nil {
			err = errStopping
		}
	}
	return n, err
}
