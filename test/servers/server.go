//go:build unix

// Package servers runs real programs for tests: each on loopback, with a port and a directory of its own.
package servers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Server is a process that can be stopped, and started again on the same port and data.
type Server struct {
	t       testing.TB
	command func() *exec.Cmd
	ready   func() error
	stop    syscall.Signal
	log     string

	process *os.Process
	exited  chan struct{}
}

// Run starts command, waits until ready returns nil, and has the stop signal end it with the test.
func Run(t testing.TB, command func() *exec.Cmd, ready func() error, stop syscall.Signal) *Server {
	t.Helper()
	s := &Server{t: t, command: command, ready: ready, stop: stop, log: filepath.Join(t.TempDir(), "log")}
	t.Cleanup(func() {
		s.Stop()
		if t.Failed() {
			log := s.Log()
			t.Logf("%s said:\n%s", command().Path, log[max(0, len(log)-4000):])
		}
	})
	s.Start()
	return s
}

// Start starts the server again.
func (s *Server) Start() {
	s.t.Helper()
	log, err := os.OpenFile(s.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(s.t, err)
	defer log.Close()
	command := s.command()
	command.Stdout, command.Stderr = log, log
	require.NoError(s.t, command.Start())
	s.process, s.exited = command.Process, make(chan struct{})
	go func(exited chan struct{}) {
		_ = command.Wait() // tests kill their servers
		close(exited)
	}(s.exited)

	for deadline := time.After(time.Minute); s.ready() != nil; {
		select {
		case <-s.exited:
			s.t.Fatalf("%s ended before it was ready", command.Path)
		case <-deadline:
			s.t.Fatalf("%s is not ready: %v", command.Path, s.ready())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop ends the server politely.
func (s *Server) Stop() { s.end(s.stop) }

// Kill ends the server with SIGKILL.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // it may have ended by itself
		<-s.exited
		s.process = nil
	}
}

// Log returns all that the server has printed.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.log)
	return string(log)
}

// FreeAddress returns a loopback host and port that nothing listens on.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Listening returns a readiness check of a TCP address.
func Listening(address string) func() error {
	return func() error {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			err = connection.Close()
		}
		return err
	}
}

// find returns the first of the programs that is installed. A name with a slash is a glob.
func find(t testing.TB, debianPackage string, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
		if paths, _ := filepath.Glob(name); filepath.IsAbs(name) && len(paths) > 0 {
			return paths[len(paths)-1]
		}
	}
	t.Fatalf("%s is not installed; on Debian: apt-get install %s", names[0], debianPackage)
	return ""
}
