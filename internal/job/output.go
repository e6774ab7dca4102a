package job

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// lingerTime is how long the job's streams are read after its end, not counting the time spent passing them on.
const lingerTime = 200 * time.Millisecond

// output passes a job's streams on, and keeps their end. A terminal is handed over as it is, so none of that is kept.
type output struct {
	readers, writers []*os.File
	copying          sync.WaitGroup
	ended            atomic.Bool

	mu   sync.Mutex
	kept []byte
}

func captureOutput(command *exec.Cmd) (*output, error) {
	o := &output{}
	stdout, err := o.through(os.Stdout)
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = stdout, stdout
	first, _ := os.Stdout.Stat()
	if second, _ := os.Stderr.Stat(); !os.SameFile(first, second) { // else one pipe keeps the two in order
		command.Stderr, err = o.through(os.Stderr)
	}
	return o, err
}

func (o *output) through(to *os.File) (*os.File, error) {
	if term.IsTerminal(int(to.Fd())) {
		return to, nil
	}
	reader, writer, err := os.Pipe()
	if err == nil {
		o.readers, o.writers = append(o.readers, reader), append(o.writers, writer)
		o.copying.Go(func() { o.copy(to, reader) })
	}
	return writer, err
}

func (o *output) copy(to, from *os.File) {
	defer from.Close() // so that if the reader goes away, the job learns it as it would have
	buffer := make([]byte, 64<<10)
	for reads := 0; ; {
		if o.ended.Load() {
			_ = from.SetReadDeadline(time.Now().Add(lingerTime))
			reads++
		}
		n, err := from.Read(buffer)
		o.keep(buffer[:n])
		if _, failed := to.Write(buffer[:n]); failed != nil {
			return
		}
		const pipeful = 16 // reads that empty the largest pipe
		if timedOut := errors.Is(err, os.ErrDeadlineExceeded); timedOut && reads > 0 || reads > pipeful {
			handOver(to, from)
			return
		} else if err != nil && !timedOut {
			return
		}
	}
}

// handOver leaves a stream to cat, since something that the job left running still writes to it.
func handOver(to, from *os.File) {
	cat := exec.Command("cat")
	cat.Stdin, cat.Stdout = from, to
	_ = cat.Start()
}

func (o *output) keep(data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, data[max(0, len(data)-TailSize):]...)
	o.kept = o.kept[max(0, len(o.kept)-TailSize):]
}

func (o *output) started() {
	for _, writer := range o.writers {
		_ = writer.Close() // the job has its own
	}
}

func (o *output) finish() {
	for _, reader := range o.readers {
		_ = reader.SetReadDeadline(time.Now()) // wakes a read that began with none; Windows waits for the stream's end
	}
	o.ended.Store(true)
	o.copying.Wait()
}

func (o *output) tail() string { return strings.ToValidUTF8(string(o.kept), "\uFFFD") }
