package jobprobe

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/otelcol-reflex/reflex/internal/job"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// servePing takes Healthchecks' URLs: /ping/KEY/NAME for success, and /start, /fail or /EXIT_CODE after it.
func (j *jobs) servePing(response http.ResponseWriter, request *http.Request) {
	if key := j.config.PingKey; key == "" || subtle.ConstantTimeCompare([]byte(key), []byte(request.PathValue("key"))) != 1 {
		http.Error(response, "the key is not job_probe's ping_key", http.StatusNotFound)
		return
	}
	ping, err := readPing(request)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	if err := j.book.ping(ping); err != nil {
		http.Error(response, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = response.Write([]byte("OK"))
}

// readPing returns the job as it would be if this ping were all that is known of it.
func readPing(request *http.Request) (*record, error) {
	query := request.URL.Query()
	r := &record{
		ID: job.ID(rand.Text()), Source: byPing,
		Name: matchtext.Truncate(request.PathValue("name"), job.MaxName), Run: matchtext.Truncate(query.Get("rid"), job.MaxName),
	}
	signal := request.PathValue("signal")
	switch code, notCode := strconv.ParseUint(signal, 10, 8); {
	case signal == "start":
		r.Started = time.Now()
	case signal == "fail":
		r.End = &job.End{Time: time.Now(), Reason: "it pinged a failure"}
	case signal == "" || notCode == nil:
		r.End = &job.End{Time: time.Now(), ExitCode: new(int32(code))}
	default:
		return nil, fmt.Errorf("after the name comes start, fail or an exit code from 0 to 255, not %q", signal)
	}
	if estimate := query.Get("estimate"); estimate != "" {
		var err error
		if r.Estimate, err = time.ParseDuration(estimate); err != nil || r.Estimate < 0 {
			return nil, fmt.Errorf("estimate must be a duration such as 10m, not %q", estimate)
		}
	}
	return r, nil
}

// ping pairs a start and an end by name and rid.
func (b *book) ping(ping *record) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	running := b.where(func(r *record) bool {
		return r.Source == byPing && r.End == nil && r.Name == ping.Name && r.Run == ping.Run
	})
	switch {
	case len(running) == 0:
	case ping.End != nil:
		running[0].End = ping.End
		return b.save()
	case ping.Run != "":
		return nil // the same run's start, sent again
	default:
		running[0].lose("it was started again before it ended")
	}
	ping.StartTold = ping.End != nil // it had no start to tell of
	if err := b.add(ping); err != nil {
		return err
	}
	return b.save()
}
