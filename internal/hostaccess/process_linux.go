package hostaccess

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Linux's process table is read here and not through gopsutil, which rounds start times to whole seconds,
// too coarse to tell a reused PID, and opens several files for each process.

const (
	ticksPerSecond = 100 // USER_HZ, on every architecture that Go supports
	kernelThread   = 0x00200000
	commLength     = 15 // the kernel cuts names to this
)

// bootTime is in whole seconds, as /proc/stat has it, and read once, so that a step of the clock renames no process.
var bootTime = sync.OnceValue(func() int64 {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // every supported kernel has this clock
	return time.Now().Add(-time.Duration(uptime.Nano())).Unix()
})

// Processes lists the living processes.
func (h Host) Processes(context.Context) ([]Process, error) {
	directory, err := os.Open(h.path("proc"))
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	names, err := directory.Readdirnames(-1)
	found, buffer := make([]Process, 0, len(names)), make([]byte, 2048)
	for _, name := range names {
		if name[0] >= '0' && name[0] <= '9' {
			if p, ok := readProcess(directory.Name()+"/"+name, buffer); ok {
				found = append(found, p)
			}
		}
	}
	return found, err
}

// Process returns the process that has a PID now, or ErrGone.
func (h Host) Process(_ context.Context, pid int32) (Process, error) {
	if p, ok := readProcess(h.path("proc", strconv.Itoa(int(pid))), make([]byte, 2048)); ok {
		return p, nil
	}
	return Process{}, ErrGone
}

func readProcess(directory string, buffer []byte) (Process, bool) {
	p, ok := parseStat(readStart(directory+"/stat", buffer))
	if ok && len(p.Name) == commLength {
		program, _, _ := bytes.Cut(readStart(directory+"/cmdline", buffer), []byte{0})
		// A program may have put its arguments, secrets and all, in its title.
		program, _, _ = bytes.Cut(program, []byte{' '})
		if whole := filepath.Base(string(program)); strings.HasPrefix(whole, p.Name) {
			p.Name = whole
		}
	}
	return p, ok
}

// readStart takes three system calls, where os.ReadFile takes nine.
func readStart(path string, buffer []byte) []byte {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(file) }()
	n, _ := unix.Read(file, buffer)
	return buffer[:max(n, 0)]
}

// parseStat reads proc_pid_stat(5). The name, in brackets, may hold anything.
func parseStat(line []byte) (Process, bool) {
	open, end := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if open < 1 || end < open {
		return Process{}, false
	}
	var field [25]int64 // numbered as in the manual
	field[1], _ = strconv.ParseInt(string(line[:open-1]), 10, 32)
	n, dead := 3, false
	for word := range bytes.FieldsSeq(line[end+1:]) {
		if n == 3 {
			dead = word[0] == 'Z' || word[0] == 'X'
		} else {
			field[n], _ = strconv.ParseInt(string(word), 10, 64)
		}
		if n++; n == len(field) {
			break
		}
	}
	// A zombie that still has threads is a process whose first thread alone has ended.
	if n < len(field) || dead && field[20] <= 1 || field[9]&kernelThread != 0 {
		return Process{}, false
	}
	return Process{
		Identity: Identity{PID: int32(field[1]), Started: bootTime()*1000 + field[22]*1000/ticksPerSecond},
		Parent:   int32(field[4]), Name: string(line[open+1 : end]), Threads: int32(field[20]),
		CPUSeconds: float64(field[14]+field[15]) / ticksPerSecond, Resident: uint64(field[24]) * uint64(os.Getpagesize()),
	}, true
}

// physicalDisk leaves out partitions, and devices built on others, whose traffic would count twice.
func (h Host) physicalDisk(name string) bool {
	_, err := os.Stat(h.path("sys/block", name, "device"))
	return err == nil
}
