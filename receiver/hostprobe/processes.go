package hostprobe

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
)

// busiest is how many processes give process.stats when nothing says which should.
const busiest = 5

type process struct {
	PID         int32   `json:"pid"`
	Started     int64   `json:"started" doc:"In Unix milliseconds. With the PID, it names the process for good"`
	Name        string  `json:"name"`
	Parent      int32   `json:"parent_pid"`
	CommandLine *string `json:"command_line,omitempty" doc:"Only with command_lines: true"`
}

type exit struct {
	process
	Duration float64 `json:"duration_seconds" doc:"From its start to the scan that missed it"`
}

type usage struct {
	process
	CPU         float64 `json:"cpu" doc:"Percent of one core, since the scan before"`
	MemoryBytes uint64  `json:"memory_bytes" doc:"Resident"`
	Threads     int32   `json:"threads"`
}

type seen struct {
	usage
	cpuSeconds float64
}

// scan reports what has changed since the scan before, and returns the number of processes.
func (h *host) scan(ctx context.Context) int {
	all, err := h.machine.Processes(ctx)
	if err != nil { // a part of the table would look like exits
		h.Logger.Warn("The processes cannot be listed", zap.Error(err))
		return len(h.processes)
	}
	before, now, selected := h.processes, h.Clock.Now(), h.selector()
	current := make(map[hostaccess.Identity]seen, len(all))
	var chosen []usage
	var started []process
	for _, p := range all {
		earlier, known := before[p.Identity]
		u := usageSince(earlier, p, now.Sub(h.scannedAt))
		if selected(p.Name) {
			if h.config.CommandLines && (u.CommandLine == nil || earlier.Name != p.Name) {
				u.CommandLine = new(h.machine.CommandLine(ctx, p.PID))
			}
			if chosen = append(chosen, u); !known || !selected(earlier.Name) && earlier.Name != p.Name {
				started = append(started, u.process)
			}
		}
		current[p.Identity] = seen{u, p.CPUSeconds}
	}
	h.mu.Lock()
	h.processes, h.scannedAt = current, now
	h.mu.Unlock()
	if before == nil {
		return len(all)
	}

	for id, earlier := range before { // exits first, so that a reused PID ends up alive
		if _, alive := current[id]; !alive && selected(earlier.Name) {
			h.ProcessExit.Emit(exit{earlier.process, hundredths(max(0, now.Sub(time.UnixMilli(id.Started)).Seconds()))})
		}
	}
	for _, p := range started {
		h.ProcessStart.Emit(p)
	}
	if len(h.Names.Get()) == 0 && !h.ProcessStats.Subscribed() {
		slices.SortFunc(chosen, busierFirst)
		chosen = chosen[:min(len(chosen), busiest)]
	}
	for _, u := range chosen {
		h.ProcessStats.Emit(u)
	}
	return len(all)
}

func usageSince(earlier seen, p hostaccess.Process, span time.Duration) usage {
	return usage{
		process:     process{PID: p.PID, Started: p.Started, Name: p.Name, Parent: p.Parent, CommandLine: earlier.CommandLine},
		CPU:         hundredths(100 * max(0, p.CPUSeconds-earlier.cpuSeconds) / max(span, leastSpan).Seconds()),
		MemoryBytes: p.Resident, Threads: p.Threads,
	}
}

func busierFirst(a, b usage) int {
	return cmp.Or(cmp.Compare(b.CPU, a.CPU), cmp.Compare(b.MemoryBytes, a.MemoryBytes), cmp.Compare(a.PID, b.PID))
}

func (h *host) selector() func(name string) bool {
	var patterns []*regexp.Regexp
	for _, pattern := range h.Names.Get() {
		patterns = append(patterns, regexp.MustCompile(whole(pattern))) // checkNames has passed it
	}
	return func(name string) bool {
		return patterns == nil || slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(name) })
	}
}

// table lists the processes as they are now.
func (h *host) table(ctx context.Context) ([]usage, error) {
	h.mu.Lock()
	before, scannedAt := h.processes, h.scannedAt
	h.mu.Unlock()
	all, err := h.machine.Processes(ctx)
	rows := make([]usage, len(all))
	for i, p := range all {
		rows[i] = usageSince(before[p.Identity], p, h.Clock.Since(scannedAt))
	}
	slices.SortFunc(rows, busierFirst)
	return rows, err
}
