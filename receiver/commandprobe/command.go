package commandprobe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	maxOutput = 1 << 20
	// maxComplaint is how much of a failed command's standard error is reported.
	maxComplaint = 1024
)

// Command is a program and its arguments. No shell reads it.
type Command []string

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

func (c Command) check(parameters map[string]Parameter) error {
	if len(c) == 0 || c[0] == "" {
		return errors.New("command must be a list: the program, then its arguments")
	}
	for name, parameter := range parameters {
		uses := func(word string) bool { return strings.Contains(word, "{"+name+"}") }
		if uses(c[0]) || !slices.ContainsFunc(c, uses) {
			return fmt.Errorf("{%s} must stand in the command's arguments, and not in its program", name)
		}
		if _, err := parameter.pattern(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if _, err := orString(parameter.Type).Convert(parameter.Default); parameter.Default != nil && err != nil {
			return fmt.Errorf("%s: default: %w", name, err)
		}
	}
	if extension := strings.ToLower(filepath.Ext(c[0])); len(parameters) > 0 && (extension == ".bat" || extension == ".cmd") {
		return errors.New("a batch file cannot take parameters, since cmd.exe would read them as commands")
	}
	return nil
}

func (p Parameter) pattern() (*regexp.Regexp, error) {
	if p.Pattern == "" {
		return regexp.Compile("")
	}
	return regexp.Compile("^(?:" + p.Pattern + ")$")
}

// fill puts the arguments in. Each stays inside one word, and cannot pose as an option.
func (c Command) fill(parameters map[string]Parameter, arguments map[string]any) (Command, error) {
	texts := map[string]string{}
	for name, parameter := range parameters {
		value, given := arguments[name]
		if !given {
			value = parameter.Default
		}
		if duration, ok := value.(time.Duration); ok {
			value = duration.String()
		}
		texts[name] = probe.Text(value)
		if pattern, _ := parameter.pattern(); !pattern.MatchString(texts[name]) { // check has compiled it
			return nil, probe.Errorf(probe.Invalid, "%s must match %s", name, parameter.Pattern)
		}
	}
	filled := make(Command, len(c))
	for i, word := range c {
		filled[i] = placeholder.ReplaceAllStringFunc(word, func(marked string) string {
			if text, known := texts[strings.Trim(marked, "{}")]; known {
				return text
			}
			return marked
		})
		if strings.HasPrefix(filled[i], "-") && !strings.HasPrefix(word, "-") && !slices.Contains(c[:i], "--") {
			return nil, probe.Errorf(probe.Invalid, "%s would be read as an option; to allow that, put -- before it in the command", word)
		}
	}
	return filled, nil
}

// outcome is what a command that ran to its end gave.
type outcome struct {
	output, complaint string
	exitCode          int
}

func (o outcome) failure() error {
	if o.exitCode == 0 {
		return nil
	}
	return fmt.Errorf("the command's exit status is %d: %s", o.exitCode, matchtext.Truncate(strings.TrimSpace(o.complaint), maxComplaint))
}

// capped keeps the start of a stream.
type capped struct {
	kept     bytes.Buffer
	overflow func()
}

func (c *capped) Write(data []byte) (int, error) {
	if c.kept.Write(data[:min(len(data), maxOutput+1-c.kept.Len())]); c.kept.Len() > maxOutput {
		c.overflow()
	}
	return len(data), nil
}

func (c *Config) run(ctx context.Context, words Command) (outcome, error) {
	ctx, release := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("the command did not end within %s", c.Timeout))
	defer release()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stdout := &capped{overflow: func() { abort(fmt.Errorf("the command printed over %d MiB", maxOutput>>20)) }}
	stderr := &capped{overflow: func() {}}

	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = c.Directory, stdout, stderr, time.Second
	command.Cancel = func() error {
		ctx := context.WithoutCancel(ctx)
		below, _ := hostaccess.Descendants(ctx, int32(command.Process.Pid))
		err := command.Process.Kill()
		for _, id := range below {
			_ = hostaccess.Signal(ctx, id, syscall.SIGKILL) // it may have ended
		}
		return err
	}
	if err := command.Run(); ctx.Err() != nil {
		return outcome{}, context.Cause(ctx)
	} else if command.ProcessState == nil {
		return outcome{}, err
	}
	return outcome{strings.TrimPrefix(stdout.kept.String(), "\uFEFF"), stderr.kept.String(), command.ProcessState.ExitCode()}, nil
}

// output runs a command that must succeed, and returns what it printed, without the space around it.
func (c *Config) output(ctx context.Context, words Command) (string, error) {
	o, err := c.run(ctx, words)
	return strings.TrimSpace(o.output), errors.Join(err, o.failure())
}
