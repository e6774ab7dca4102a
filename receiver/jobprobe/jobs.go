package jobprobe

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/job"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/probe"
)

const sweepInterval = time.Second

type jobs struct {
	probe.Env
	Active    probe.Getter[[]activeJob] `attribute:"active" doc:"The jobs that are running"`
	MaxActive probe.Var[int]            `attribute:"max_active,writable" doc:"How many submitted jobs may run at once"`

	Started   probe.Event[started]   `event:"job.start" doc:"A job has begun"`
	Completed probe.Event[ended]     `event:"job.complete" doc:"A job has succeeded"`
	Failed    probe.Event[failed]    `event:"job.error" doc:"A job has failed, or its wrapper has died"`
	Cancelled probe.Event[cancelled] `event:"job.cancel" doc:"A job has been cancelled"`

	config   *Config
	book     book
	spool    job.Spool
	listener net.Listener
}

type started struct {
	ID       string   `json:"job_id"`
	Name     string   `json:"name"`
	Estimate *float64 `json:"estimate_seconds" doc:"Null if it gave none"`
}

type ended struct {
	ID       string   `json:"job_id"`
	Name     string   `json:"name"`
	Duration *float64 `json:"duration_seconds" doc:"Null for a ping that had no start"`
	ExitCode *int32   `json:"exit_code" doc:"128 plus the signal, if one ended it; null if it is not known"`
}

type failed struct {
	ended
	Reason string `json:"reason" doc:"What went wrong, if the exit code does not say"`
}

type cancelled struct {
	ended
	Output *string `json:"output" doc:"With upload_result, the last 8 KiB that it wrote"`
}

func newJobs(config *Config) (*jobs, error) {
	j := &jobs{config: config, spool: job.DefaultSpool(config.Endpoint), book: book{news: make(chan struct{}, 1)}}
	j.Active = j.book.active
	j.MaxActive.Check = probe.AtLeast(0)
	j.MaxActive.Set(config.MaxActive)
	return j, nil
}

// Start implements probe.Starter.
func (j *jobs) Start(ctx context.Context, host component.Host) error {
	client, err := journal.OpenClient(ctx, host, j.config.Storage, component.KindReceiver, j.ID, j.Logger)
	if err != nil {
		return err
	}
	if err = j.book.open(ctx, client); err == nil {
		j.listener, err = net.Listen("tcp", j.config.Endpoint)
	}
	if err != nil {
		return errors.Join(err, client.Close(ctx))
	}
	return nil
}

// Run implements probe.Runner.
func (j *jobs) Run(ctx context.Context) {
	var handlers sync.RWMutex // held for reading by each: a server's Close waits for none
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+job.Path, j.serveWrapper)
	routes.HandleFunc("/ping/{key}/{name}", j.servePing)
	routes.HandleFunc("/ping/{key}/{name}/{signal}", j.servePing)
	server := &http.Server{
		ReadTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			routes.ServeHTTP(w, r)
		}),
	}
	var work sync.WaitGroup
	work.Go(func() { _ = server.Serve(j.listener) }) // it ends with Close
	work.Go(func() { j.announceAll(ctx) })
	for ctx.Err() == nil {
		j.sweep()
		select {
		case <-ctx.Done():
		case <-j.Clock.After(sweepInterval):
		}
	}
	_ = server.Close()
	work.Wait()
	handlers.Lock()
	defer handlers.Unlock()
	j.warn("The jobs' storage cannot be closed", j.book.client.Close(context.WithoutCancel(ctx)))
}

// sweep reads the spool first, since a wrapper that has gone may have left its report there.
func (j *jobs) sweep() {
	j.warn("The spooled reports cannot be taken", j.spool.Drain(func(report job.Report) error { return j.book.report(report, nil) }))
	j.warn("The jobs cannot be saved", j.book.giveUp())
}

// announceAll emits what the book holds and the pipeline has not taken, so that a crash loses no event.
// One that is sent twice has the same uid.
func (j *jobs) announceAll(ctx context.Context) {
	for {
		if untold := j.book.untold(); len(untold) > 0 {
			for _, r := range untold {
				j.announce(r)
			}
			if j.Flush(ctx) != nil {
				return
			}
			j.warn("The jobs cannot be saved", j.book.told(untold))
		}
		select {
		case <-ctx.Done():
			return
		case <-j.book.news:
		}
	}
}

func (j *jobs) announce(r record) {
	if !r.StartTold {
		j.Started.EmitStamped(probe.Stamp{Time: r.Started, UID: r.ID + "-start"}, r.started())
	}
	if r.End == nil {
		return
	}
	stamp, end := probe.Stamp{Time: r.End.Time, UID: r.ID + "-end"}, ended{ID: r.ID, Name: r.Name, ExitCode: r.End.ExitCode}
	if !r.Started.IsZero() {
		end.Duration = new(max(0, r.End.Time.Sub(r.Started)).Round(time.Millisecond).Seconds())
	}
	if r.Lost { // its wrapper may yet come back, with another end
		stamp.UID = r.ID + "-lost"
	}
	switch r.state() {
	case stateCancelled:
		j.Cancelled.EmitStamped(stamp, cancelled{end, r.End.Output})
	case stateComplete:
		j.Completed.EmitStamped(stamp, end)
	default:
		j.Failed.EmitStamped(stamp, failed{end, r.End.Reason})
	}
}

func (j *jobs) warn(message string, err error) {
	if err != nil {
		j.Logger.Warn(message, zap.Error(err))
	}
}
