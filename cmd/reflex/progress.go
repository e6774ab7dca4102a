package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const unknownTotal = -1

// bar shows progress on a terminal. The nil bar shows nothing. Failures to draw are ignored.
type bar struct{ drawn *progressbar.ProgressBar }

func newBar(w io.Writer, verb string, total int64, inBytes bool) *bar {
	if !isTerminal(w) || total == 0 {
		return nil
	}
	return &bar{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(verb), progressbar.OptionShowBytes(inBytes),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish(),
	)}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Write counts bytes.
func (b *bar) Write(p []byte) (int, error) {
	if b != nil {
		_ = b.drawn.Add(len(p))
	}
	return len(p), nil
}

func (b *bar) set(done int64) {
	if b != nil {
		_ = b.drawn.Set64(done)
	}
}

func (b *bar) clear() {
	if b != nil {
		_ = b.drawn.Clear()
	}
}
