package jobprobe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/internal/job"
	"github.com/otelcol-reflex/reflex/probe"
)

type cancelParameters struct {
	probe.Changes `doc:"Ends a job's whole process tree, politely first"`
	ID            string `json:"job_id" required:"true"`
	Upload        bool   `json:"upload_result" doc:"Puts the end of its output in the job.cancel event"`
}

type cancelResult struct {
	Cancelled bool   `json:"cancelled"`
	State     string `json:"state"`
	Message   string `json:"message,omitempty"`
}

// Cancel is an operation. It returns once the job has ended.
func (j *jobs) Cancel(ctx context.Context, p cancelParameters) (cancelResult, error) {
	var told *wrapper
	for {
		r, known := j.book.get(p.ID)
		switch {
		case !known:
			return cancelResult{}, probe.Errorf(probe.NotFound, "no job %q is running on %s, or has finished there lately", p.ID, j.Node)
		case r.End != nil && told != nil && r.End.Cancelled:
			return cancelResult{Cancelled: true, State: r.state()}, nil
		case r.End != nil && r.Lost && r.Source != byPing:
			return cancelResult{}, errors.New("the job's wrapper has died, so whatever is left of the job cannot be reached")
		case r.End != nil:
			return cancelResult{State: r.state(), Message: "the job had already finished, so nothing was done"}, nil
		case r.Source == byPing:
			return cancelResult{}, probe.Errorf(probe.Invalid, "the job is known only by its pings; run it with `reflex run` to be able to cancel it")
		case r.wrapper != nil && r.wrapper != told:
			told = r.wrapper
			_ = told.send(job.Order{Cancel: &job.Cancel{Grace: j.config.Grace, Upload: p.Upload}}) // else it reconnects, or is lost
		}
		select {
		case <-r.changed:
		case <-ctx.Done():
			if told == nil {
				return cancelResult{}, errors.New("the job's wrapper is not connected")
			}
			return cancelResult{}, probe.Errorf(probe.Unknown, "the job has been told to end, and has not yet")
		}
	}
}

type submitParameters struct {
	probe.Changes `doc:"Starts a job that the node's config declares"`
	Name          string `json:"name" required:"true"`
}

// Submit is an operation. The job runs under a wrapper of its own, and so outlives the collector.
func (j *jobs) Submit(_ context.Context, p submitParameters) (started, error) {
	declared, known := j.config.Jobs[p.Name]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(j.config.Jobs)), ", ")
		return started{}, probe.Errorf(probe.Invalid, "%s::jobs has no %q; it has [%s]", j.ID, p.Name, names)
	}
	tool, err := j.findWrapper()
	if err != nil {
		return started{}, fmt.Errorf("the reflex tool is needed to run jobs; set %s::wrapper: %w", j.ID, err)
	}
	report := job.Report{Secret: rand.Text()}
	r := &record{ID: job.ID(report.Secret), Name: p.Name, Source: bySubmit, Estimate: declared.Estimate, Started: j.Clock.Now()}
	if err := j.book.submit(r, j.MaxActive.Get()); err != nil {
		return started{}, err
	}
	arguments := []string{"run", "--endpoint", j.listener.Addr().String(), "--name=" + p.Name, "--estimate", declared.Estimate.String(), "--"}
	command := exec.Command(tool, append(arguments, declared.Command...)...)
	command.Dir, command.Env = declared.Directory, append(os.Environ(), job.SecretVariable+"="+report.Secret)
	job.Detach(command)
	if err := command.Start(); err != nil {
		report.End = &job.End{Time: time.Now(), Reason: err.Error()}
		return started{}, errors.Join(err, j.book.report(report, nil))
	}
	go func() { _ = command.Wait() }() // only to reap it
	return r.started(), nil
}

func (j *jobs) findWrapper() (string, error) {
	name := j.config.Wrapper
	if name == "" {
		collector, _ := os.Executable()
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(collector), "reflex")); err == nil {
			return beside, nil
		}
		name = "reflex"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path) // the job may have another directory
}
