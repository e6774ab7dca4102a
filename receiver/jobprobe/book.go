package jobprobe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/job"
	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	bookKey = "jobs"
	// maxOpen bounds the jobs that are running, or whose end the pipeline has not taken.
	maxOpen = 5000
	// keptFinished is how many finished jobs a cancel can still name the outcome of.
	keptFinished = 200

	// A wrapper that lives dials again within a second. It gets longer when many may be doing so, or it has yet to start.
	redialPatience = 3 * time.Second
	startPatience  = 15 * time.Second
	// pingPatience is how long a job that pinged its start may stay silent.
	pingPatience = 7 * 24 * time.Hour
)

// How a job came to be known.
const (
	byWrapper = "wrapper"
	bySubmit  = "submit"
	byPing    = "ping"
)

// The states of a job.
const (
	stateRunning   = "running"
	stateComplete  = "complete"
	stateError     = "error"
	stateCancelled = "cancelled"
)

type record struct {
	ID       string        `json:"id"`
	Name     string        `json:"name"`
	Source   string        `json:"source"`
	Run      string        `json:"run,omitempty"` // a ping's rid
	Estimate time.Duration `json:"estimate,omitempty"`
	Started  time.Time     `json:"started"`
	End      *job.End      `json:"end,omitempty"`
	// Lost says that the end is presumed.
	Lost      bool `json:"lost,omitempty"`
	StartTold bool `json:"start_told"`
	EndTold   bool `json:"end_told"`

	wrapper  *wrapper      // nil while none is connected
	deadline time.Time     // for one to connect
	changed  chan struct{} // closed, and replaced, at each change
}

func (r *record) state() string {
	switch {
	case r.End == nil:
		return stateRunning
	case r.End.Cancelled:
		return stateCancelled
	case r.End.ExitCode != nil && *r.End.ExitCode == 0:
		return stateComplete
	}
	return stateError
}

func (r *record) started() started {
	s := started{ID: r.ID, Name: r.Name}
	if r.Estimate > 0 {
		s.Estimate = new(r.Estimate.Seconds())
	}
	return s
}

func (r *record) touch() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// book holds the jobs. Each change is stored before it is acknowledged or announced.
type book struct {
	client storage.Client
	news   chan struct{}

	mu      sync.Mutex
	records map[string]*record
}

func (b *book) open(ctx context.Context, client storage.Client) error {
	b.client, b.records = client, map[string]*record{}
	err := journal.LoadDocument(ctx, client, bookKey, &b.records)
	for _, r := range b.records {
		r.changed, r.deadline = make(chan struct{}), time.Now().Add(startPatience)
	}
	return err
}

func (b *book) save() error {
	select {
	case b.news <- struct{}{}:
	default:
	}
	return journal.SaveDocument(context.Background(), b.client, bookKey, b.records)
}

func (b *book) where(test func(*record) bool) []*record {
	found := slices.DeleteFunc(slices.Collect(maps.Values(b.records)), func(r *record) bool { return !test(r) })
	slices.SortFunc(found, func(a, b *record) int { return a.Started.Compare(b.Started) })
	return found
}

func (b *book) add(r *record) error {
	if len(b.records) >= maxOpen+keptFinished {
		return probe.Errorf(probe.Limited, "the probe holds %d jobs already", maxOpen)
	}
	r.Name, r.changed, r.deadline = matchtext.Truncate(r.Name, job.MaxName), make(chan struct{}), time.Now().Add(startPatience)
	b.records[r.ID] = r
	return nil
}

// report takes in what a wrapper says, over its connection or through the spool.
func (b *book) report(report job.Report, from *wrapper) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	id := job.ID(report.Secret)
	if b.records[id] == nil {
		if err := b.add(&record{ID: id, Name: report.Name, Source: byWrapper, Estimate: report.Estimate, Started: report.Started}); err != nil {
			return err
		}
	}
	if r := b.records[id]; r.End == nil || r.Lost {
		r.End, r.Lost, r.EndTold, r.wrapper = report.End, false, false, from
		r.touch()
	}
	return b.save()
}

func (b *book) disconnected(id string, from *wrapper) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.records[id]; r != nil && r.wrapper == from {
		r.wrapper, r.deadline = nil, time.Now().Add(redialPatience)
		r.touch()
	}
}

// submit enters a job that is about to be started, unless too many such are running.
func (b *book) submit(r *record, limit int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n := len(b.where(func(r *record) bool { return r.Source == bySubmit && r.End == nil })); n >= limit {
		return probe.Errorf(probe.Limited, "%d submitted jobs are running, and max_active is %d", n, limit)
	}
	if err := b.add(r); err != nil {
		return err
	}
	return b.save()
}

func (r *record) lose(reason string) {
	r.End, r.Lost = &job.End{Time: time.Now(), Reason: reason}, true
	r.touch()
}

// giveUp ends the jobs that have been silent too long.
func (b *book) giveUp() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	lost := false
	for _, r := range b.records {
		switch {
		case r.End != nil:
		case r.Source == byPing && time.Since(r.Started) > pingPatience:
			r.lose(fmt.Sprintf("no ping ended it in %d days", pingPatience/(24*time.Hour)))
			lost = true
		case r.Source != byPing && r.wrapper == nil && time.Now().After(r.deadline):
			r.lose("its wrapper has died")
			lost = true
		}
	}
	if !lost {
		return nil
	}
	return b.save()
}

// get returns a copy of a job's record.
func (b *book) get(id string) (r record, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if found := b.records[id]; found != nil {
		return *found, true
	}
	return r, false
}

// untold returns copies of the records that have events to announce.
func (b *book) untold() (copies []record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.where(func(r *record) bool { return !r.StartTold || r.End != nil && !r.EndTold }) {
		copies = append(copies, *r)
	}
	return copies
}

// told notes that the pipeline has taken those events, and forgets the jobs that finished longest ago.
func (b *book) told(copies []record) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, told := range copies {
		r := b.records[told.ID]
		if r.StartTold = true; r.End != nil && r.End == told.End {
			r.EndTold, r.End.Output = true, nil
		}
	}
	finished := b.where(func(r *record) bool { return r.EndTold })
	slices.SortFunc(finished, func(a, b *record) int { return a.End.Time.Compare(b.End.Time) })
	for _, r := range finished[:max(0, len(finished)-keptFinished)] {
		delete(b.records, r.ID)
	}
	return b.save()
}

type activeJob struct {
	started
	Source  string  `json:"source"`
	Elapsed float64 `json:"elapsed_seconds"`
}

func (b *book) active(context.Context) ([]activeJob, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rows := []activeJob{}
	for _, r := range b.where(func(r *record) bool { return r.End == nil }) {
		rows = append(rows, activeJob{r.started(), r.Source, time.Since(r.Started).Round(time.Second).Seconds()})
	}
	return rows, nil
}
