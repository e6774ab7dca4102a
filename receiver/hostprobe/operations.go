package hostprobe

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/probe"
)

var signals = map[string]syscall.Signal{
	"TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL, "INT": syscall.SIGINT, "HUP": syscall.SIGHUP, "QUIT": syscall.SIGQUIT,
}

type killParameters struct {
	probe.Changes `doc:"Signals a process, and spares any other that has taken its PID"`
	PID           int32  `json:"pid" required:"true"`
	Started       int64  `json:"started" required:"true" doc:"The process's start time, as its events and the process table have it"`
	Signal        string `json:"signal" doc:"TERM (the default), KILL, INT, HUP or QUIT"`
}

type killResult struct {
	Signalled bool   `json:"signalled"`
	Message   string `json:"message,omitempty"`
}

// Kill is an operation.
func (h *host) Kill(ctx context.Context, p killParameters) (killResult, error) {
	signal, known := signals[strings.TrimPrefix(strings.ToUpper(cmp.Or(p.Signal, "TERM")), "SIG")]
	switch {
	case !known:
		return killResult{}, probe.Errorf(probe.Invalid, "signal must be TERM, KILL, INT, HUP or QUIT, not %q", p.Signal)
	case p.PID <= 1 || int(p.PID) == os.Getpid():
		return killResult{}, probe.Errorf(probe.Invalid, "the PID %d is no process, the system's first, or the collector itself", p.PID)
	}
	id := hostaccess.Identity{PID: p.PID, Started: p.Started}
	err := hostaccess.Signal(ctx, id, signal)
	if !errors.Is(err, hostaccess.ErrGone) {
		return killResult{Signalled: err == nil}, err
	}
	if now, err := h.machine.Process(ctx, p.PID); err == nil && now.Identity == id {
		return killResult{}, errors.New("the process is outside the collector's PID namespace")
	}
	return killResult{Message: "the process has already ended"}, nil
}

type dumpParameters struct {
	probe.Reads `doc:"Describes a process: its user, program, state and open files"`
	PID         int32 `json:"pid" required:"true"`
	Started     int64 `json:"started" doc:"If given, a process with another start time is not described"`
}

type dumpResult struct {
	process
	User        string   `json:"user"`
	Executable  string   `json:"executable"`
	Directory   string   `json:"directory"`
	Status      string   `json:"status"`
	CPUSeconds  float64  `json:"cpu_seconds"`
	MemoryBytes uint64   `json:"memory_bytes"`
	Threads     int32    `json:"threads"`
	OpenFiles   []string `json:"open_files"`
	Environment []string `json:"environment,omitempty"`
}

// maxOpenFiles keeps a busy server's sockets from swamping a result.
const maxOpenFiles = 200

// Dump is an operation.
func (h *host) Dump(ctx context.Context, p dumpParameters) (dumpResult, error) {
	found, err := h.machine.Process(ctx, p.PID)
	if err != nil || p.Started != 0 && p.Started != found.Started {
		return dumpResult{}, probe.Errorf(probe.NotFound, "the process %d is not running", p.PID)
	}
	d := h.machine.Details(ctx, p.PID)
	result := dumpResult{
		process: usageSince(seen{}, found, 0).process, User: d.User, Executable: d.Executable, Directory: d.Directory,
		Status: strings.Join(d.Status, ","), CPUSeconds: found.CPUSeconds, MemoryBytes: found.Resident, Threads: found.Threads,
		OpenFiles: d.OpenFiles[:min(len(d.OpenFiles), maxOpenFiles)],
	}
	if h.config.CommandLines {
		result.CommandLine = &d.CommandLine
	}
	if h.config.Environments {
		result.Environment = d.Environment
	}
	return result, nil
}
