package hostaccess

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"

	"github.com/shirou/gopsutil/v3/process"
)

// ErrGone says that a process has ended, whether or not another has its PID now.
var ErrGone = errors.New("the process has ended")

// Identity names one process for good, which a PID alone does not.
type Identity struct {
	PID     int32
	Started int64 // in Unix milliseconds
}

// Process is a living process. Zombies and kernel threads are none.
type Process struct {
	Identity
	Parent     int32
	Name       string
	CPUSeconds float64
	Resident   uint64 // in bytes
	Threads    int32
}

// Details are what costs more to read. Each is empty if the system withholds it.
type Details struct {
	User, Executable, Directory, CommandLine string
	Status, OpenFiles, Environment           []string
}

// Details reads more of a process. The command line and the environment may hold secrets.
func (h Host) Details(ctx context.Context, pid int32) (d Details) {
	ctx = h.context(ctx)
	p := &process.Process{Pid: pid}
	d.User, _ = p.UsernameWithContext(ctx)
	d.Executable, _ = p.ExeWithContext(ctx)
	d.Directory, _ = p.CwdWithContext(ctx)
	d.CommandLine = h.CommandLine(ctx, pid)
	d.Status, _ = p.StatusWithContext(ctx)
	d.Environment, _ = p.EnvironWithContext(ctx)
	files, _ := p.OpenFilesWithContext(ctx)
	for _, file := range files {
		d.OpenFiles = append(d.OpenFiles, file.Path)
	}
	return d
}

// CommandLine returns how a process was started, or "" if the system withholds that.
func (h Host) CommandLine(ctx context.Context, pid int32) string {
	line, _ := (&process.Process{Pid: pid}).CmdlineWithContext(h.context(ctx))
	return line
}

// Signal signals a process, and spares any other that has taken its PID. The signal 0 only checks that
// it lives. On Windows every other kills.
func Signal(ctx context.Context, id Identity, signal syscall.Signal) error {
	// On Linux and Windows this is a handle, so the PID cannot pass to another between the check and the signal.
	handle, err := os.FindProcess(int(id.PID))
	if err != nil {
		return ErrGone
	}
	defer func() { _ = handle.Release() }()
	if now, err := (Host{}).Process(ctx, id.PID); err != nil || now.Identity != id {
		return ErrGone
	}
	if signal == 0 {
		return nil
	} else if runtime.GOOS == "windows" {
		signal = syscall.SIGKILL
	}
	if err = handle.Signal(signal); errors.Is(err, os.ErrProcessDone) {
		return ErrGone
	}
	return err
}

// Descendants returns the processes below a PID, parents first.
func Descendants(ctx context.Context, pid int32) ([]Identity, error) {
	all, err := Host{}.Processes(ctx)
	children, found := map[int32][]Identity{}, []Identity{{PID: pid}}
	for _, p := range all {
		if p.PID == pid {
			found[0] = p.Identity
		} else {
			children[p.Parent] = append(children[p.Parent], p.Identity)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, child := range children[found[i].PID] {
			if child.Started >= found[i].Started { // on Windows an orphan keeps its dead parent's PID
				found = append(found, child)
			}
		}
	}
	return found[1:], err
}
