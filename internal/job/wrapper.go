package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// The exit statuses that shells give a command that cannot be run.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// Options say how to run a job.
type Options struct {
	Endpoint string
	Name     string
	Estimate time.Duration
	Command  []string
}

// Run runs a command on this process's streams, and returns its exit status. The error is for the user's eyes.
// It takes over the process's signals and children, so a program calls it once, and then exits.
func Run(options Options) (status int, err error) {
	report := Report{
		Secret: cmp.Or(os.Getenv(SecretVariable), rand.Text()), Estimate: options.Estimate, Started: time.Now(),
		Name: matchtext.Truncate(cmp.Or(options.Name, filepath.Base(options.Command[0])), MaxName),
	}
	cancels := make(chan Cancel, 1)
	l := openLink(options.Endpoint, report, func(order Cancel) {
		select {
		case cancels <- order:
		default:
		}
	})
	end, err := execute(options.Command, ID(report.Secret), cancels)
	report.End = &end
	if lost := l.finish(report, DefaultSpool(options.Endpoint)); lost != nil {
		err = errors.Join(err, fmt.Errorf("the collector is away, and the job's report cannot be kept for it: %w", lost))
	}
	return int(*end.ExitCode), err
}

func execute(arguments []string, id string, cancels <-chan Cancel) (End, error) {
	command := exec.Command(arguments[0], arguments[1:]...)
	isSecret := func(variable string) bool { return strings.HasPrefix(variable, SecretVariable+"=") }
	command.Env = append(slices.DeleteFunc(os.Environ(), isSecret), "REFLEX_JOB_ID="+id)
	command.Stdin = os.Stdin
	signals := takeCharge()
	output, err := captureOutput(command)
	if err == nil {
		err = command.Start()
		output.started()
	}
	if err != nil {
		status := int32(exitCannotRun)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			status = exitNotFound
		}
		return End{Time: time.Now(), ExitCode: &status, Reason: err.Error()}, err
	}

	exited := make(chan End, 1)
	go func() { exited <- wait(command) }()
	for {
		select {
		case received := <-signals:
			forward(command.Process, received)
		case end := <-exited:
			output.finish()
			return end, nil
		case order := <-cancels:
			if len(exited) > 0 { // it has finished by itself
				continue
			}
			endTree(order.Grace)
			_ = command.Process.Kill() // in case the processes could not be listed
			end := <-exited
			output.finish()
			if end.Time, end.Cancelled = time.Now(), true; order.Upload {
				end.Output = new(output.tail())
			}
			return end, nil
		}
	}
}

// endTree asks every process below this one to end, and kills those that are left after the grace.
func endTree(grace time.Duration) {
	const (
		pollInterval = 25 * time.Millisecond
		// killTime is given up on a process that cannot be killed, such as another user's.
		killTime = 5 * time.Second
	)
	ctx, known := context.Background(), map[hostaccess.Identity]bool{}
	for start, first := time.Now(), true; time.Since(start) < grace+killTime; first = false {
		below, _ := hostaccess.Descendants(ctx, int32(os.Getpid()))
		for _, id := range below {
			known[id] = true // outside Linux, an orphan can be found only while its parent lives
		}
		signal := syscall.Signal(0) // what a job starts in order to clean up is left in peace
		if first {
			signal = syscall.SIGTERM
		} else if time.Since(start) >= grace {
			signal = syscall.SIGKILL
		}
		for id := range known {
			if errors.Is(hostaccess.Signal(ctx, id, signal), hostaccess.ErrGone) {
				delete(known, id)
			}
		}
		if len(known) == 0 && len(below) == 0 {
			return
		}
		time.Sleep(pollInterval)
	}
}
