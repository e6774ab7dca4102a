//go:build unix

package job

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// takeCharge makes this process answer for the job's signals and orphans.
func takeCharge() <-chan os.Signal {
	adoptOrphans()
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM} {
		if !signal.Ignored(s) { // under nohup, the job must ignore it too
			signal.Notify(signals, s)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed stream is the job's affair
	return signals
}

func forward(job *os.Process, received os.Signal) {
	if (received == syscall.SIGINT || received == syscall.SIGQUIT) && inForeground() {
		return // the terminal has sent it to the job as well, and a second one often means "now"
	}
	_ = job.Signal(received) // it may just have ended
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// wait reaps adopted orphans too, until the job ends.
func wait(command *exec.Cmd) End {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR) || err == nil && pid != command.Process.Pid:
		case err != nil:
			return End{Time: time.Now(), ExitCode: new(int32(exitCannotRun)), Reason: err.Error()}
		case status.Signaled():
			return End{Time: time.Now(), ExitCode: new(128 + int32(status.Signal())), Reason: "signal: " + status.Signal().String()}
		default:
			return End{Time: time.Now(), ExitCode: new(int32(status.ExitStatus()))}
		}
	}
}

// Detach keeps a command from ending with this process's terminal or group.
func Detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
