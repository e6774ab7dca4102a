//go:build !linux

package hostaccess

import (
	"context"

	"github.com/shirou/gopsutil/v3/process"
)

// Processes lists the living processes.
func (h Host) Processes(ctx context.Context) ([]Process, error) {
	pids, err := process.PidsWithContext(ctx)
	found := make([]Process, 0, len(pids))
	for _, pid := range pids {
		if p, err := h.Process(ctx, pid); err == nil {
			found = append(found, p)
		}
	}
	return found, err
}

// Process returns the process that has a PID now, or ErrGone. Figures that the system withholds are 0.
func (Host) Process(ctx context.Context, pid int32) (Process, error) {
	source := &process.Process{Pid: pid}
	started, err := source.CreateTimeWithContext(ctx)
	if err != nil {
		return Process{}, ErrGone
	}
	p := Process{Identity: Identity{PID: pid, Started: started}}
	p.Name, _ = source.NameWithContext(ctx)
	p.Parent, _ = source.PpidWithContext(ctx)
	p.Threads, _ = source.NumThreadsWithContext(ctx)
	if times, err := source.TimesWithContext(ctx); err == nil {
		p.CPUSeconds = times.User + times.System
	}
	if memory, err := source.MemoryInfoWithContext(ctx); err == nil {
		p.Resident = memory.RSS
	}
	return p, nil
}

func (Host) physicalDisk(string) bool { return true }
