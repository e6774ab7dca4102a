package operationexporter

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/pause"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	// maxPerNode is more than a node's rate limit lets through before operations expire.
	maxPerNode = 1000
	// maxTasks bounds memory. Past it, the outbox keeps the rest.
	maxTasks      = 100_000
	retryInterval = time.Second
	boundsKey     = "tasks"
)

// task is an operation that has left the outbox, and whose outcome the rules have not yet been told.
type task struct {
	Rule    string        `json:"rule"`
	Request probe.Request `json:"request"`
	Round   int           `json:"round"`
	// Verdict is set if the operation is not to be tried.
	Verdict *probe.Result `json:"verdict,omitempty"`

	callee callee
	number uint64
	// uncertain says that its node may have had the request already.
	uncertain bool
}

func (t *task) call() string { return t.Request.Probe + "." + t.Request.Operation }

func (t *task) refuse(status probe.Status, format string, args ...any) *task {
	t.Verdict = new(probe.Failure(status, format, args...))
	return t
}

func taskKey(number uint64) string { return "task/" + strconv.FormatUint(number, 10) }

// bounds are the numbers between which stored tasks lie.
type bounds struct{ First, Next uint64 }

// lanes runs each node's operations in order, and different nodes' side by side.
// A task is stored until its outcome has been reported. To repeat one is safe: nodes know it by its key.
type lanes struct {
	platform probe.Platform
	state    storage.Client
	logger   *zap.Logger
	rounds   rounds

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu     sync.Mutex
	bounds bounds
	open   map[uint64]bool
	queues map[lane][]*task
}

// lane is a node's, or the one for tasks that need only be reported.
type lane struct {
	node    string
	decided bool
}

func openLanes(ctx context.Context, platform probe.Platform, state storage.Client, logger *zap.Logger) (*lanes, error) {
	l := &lanes{platform: platform, state: state, logger: logger, open: map[uint64]bool{}, queues: map[lane][]*task{}}
	if err := journal.LoadDocument(ctx, state, boundsKey, &l.bounds); err != nil {
		return nil, err
	}
	var tasks []*task
	for number := l.bounds.First; number < l.bounds.Next; number++ {
		var stored *task
		if err := journal.LoadDocument(ctx, state, taskKey(number), &stored); err != nil {
			logger.Error("An operation is lost", zap.Error(err))
		} else if stored != nil {
			stored.number, stored.uncertain = number, true
			tasks = append(tasks, stored)
		}
	}
	l.life, l.end = context.WithCancel(context.Background())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enqueue(tasks)
	return l, nil
}

func (l *lanes) close() {
	l.end()
	l.workers.Wait()
}

func (l *lanes) add(ctx context.Context, tasks []*task) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open)+len(tasks) > maxTasks {
		return errors.New("too many operations are waiting for their nodes")
	}
	for l.bounds.First < l.bounds.Next && !l.open[l.bounds.First] {
		l.bounds.First++
	}
	after, writes := l.bounds, make([]*storage.Operation, 0, len(tasks)+1)
	var errs []error
	store := func(key string, value any) {
		write, err := journal.DocumentWrite(key, value)
		writes, errs = append(writes, write), append(errs, err)
	}
	for _, t := range tasks {
		if t.Verdict == nil && len(l.queues[lane{node: t.Request.Node}]) >= maxPerNode {
			t.refuse(probe.Limited, "%d operations are waiting for the node already", maxPerNode)
		}
		t.number = after.Next
		after.Next++
		store(taskKey(t.number), t)
	}
	store(boundsKey, after)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := l.state.Batch(ctx, writes...); err != nil {
		return fmt.Errorf("operations cannot be stored: %w", err)
	}
	l.bounds = after
	l.enqueue(tasks)
	return nil
}

func (l *lanes) enqueue(tasks []*task) {
	for _, t := range tasks {
		key := lane{node: t.Request.Node}
		if t.Verdict != nil {
			key = lane{decided: true}
		}
		l.open[t.number] = true
		if l.queues[key] = append(l.queues[key], t); len(l.queues[key]) == 1 {
			l.workers.Go(func() { l.work(key, t) })
		}
	}
}

func (l *lanes) work(key lane, t *task) {
	for t != nil {
		result := l.perform(t)
		if l.life.Err() != nil || !l.report(t, result) {
			return
		}
		if err := l.state.Delete(l.life, taskKey(t.number)); err != nil {
			l.logger.Warn("An operation's outcome will be reported again after a restart", zap.Error(err))
		}
		l.mu.Lock()
		delete(l.open, t.number)
		if t, l.queues[key] = nil, l.queues[key][1:]; len(l.queues[key]) > 0 {
			t = l.queues[key][0]
		} else {
			delete(l.queues, key)
		}
		l.mu.Unlock()
	}
}

// perform tries until the node gives an outcome or the operation expires.
func (l *lanes) perform(t *task) probe.Result {
	if t.Verdict != nil {
		return *t.Verdict
	}
	expired := func() bool { return time.Now().After(t.Request.Expires) }
	result := probe.Failure(probe.Offline, "its match is of %s", t.Request.Issued.UTC().Format(time.RFC3339))
	// An expired request never begins, so it is safe to send one just to learn what became of it.
	for ask := t.uncertain || !expired(); ask; ask = l.pause() && !expired() {
		if journal.AwaitLease(l.life, l.state) != nil {
			break
		}
		if result = l.platform.Do(l.life, t.Request); result.Unanswered {
			t.uncertain = true
		} else if result.Status != probe.Offline {
			return result
		}
	}
	if t.uncertain {
		return probe.Failure(probe.Unknown, "it may have run, and has now expired: %s", result.Error)
	}
	return probe.Failure(probe.Expired, "it waited too long, and was dropped: %s", result.Error)
}

func (l *lanes) pause() (alive bool) { return pause.For(l.life, retryInterval) }
