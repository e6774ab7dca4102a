package job

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// takeCharge keeps Ctrl-C from ending this process before the job.
func takeCharge() <-chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, os.Interrupt)
	return signals
}

// forward has nothing to do: the console tells every process that is attached to it.
func forward(*os.Process, os.Signal) {}

func wait(command *exec.Cmd) End {
	_ = command.Wait() // the status says it all
	return End{Time: time.Now(), ExitCode: new(int32(command.ProcessState.ExitCode()))}
}

// Detach keeps a command from ending with this process's console.
func Detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
