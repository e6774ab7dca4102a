package replay

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	frameHeader = 12 // an event's time and length
	runBuffer   = 32 << 10
)

// spill is a temporary file of sorted runs. A chunk that continues the last run joins it, so an
// ordered file makes one run however large it is.
type spill struct {
	file *os.File
	out  *bufio.Writer
	ends []int64 // where each run ends
	size int64
	last int64 // the time of the last event written
}

func (s *spill) write(entries []entry, data []byte) error {
	if s.file == nil {
		file, err := os.CreateTemp("", "reflex-replay-")
		if err != nil {
			return err
		}
		_ = os.Remove(file.Name()) // leaves nothing behind after a kill; Windows refuses, and close tries again
		s.file, s.out = file, bufio.NewWriterSize(file, 1<<20)
	}
	if len(s.ends) == 0 || entries[0].millis < s.last {
		s.ends = append(s.ends, 0)
	}
	for _, e := range entries {
		frame := binary.LittleEndian.AppendUint64(s.out.AvailableBuffer(), uint64(e.millis))
		frame = append(binary.LittleEndian.AppendUint32(frame, e.end-e.start), data[e.start:e.end]...)
		if _, err := s.out.Write(frame); err != nil {
			return err
		}
		s.size += int64(len(frame))
	}
	s.ends[len(s.ends)-1], s.last = s.size, entries[len(entries)-1].millis
	return s.out.Flush()
}

func (s *spill) merge(visit func(millis int64, event []byte) bool) error {
	var runs runHeap
	start := int64(0)
	for _, end := range s.ends {
		r := &run{in: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), runBuffer), start: start}
		if err := r.next(); err != nil {
			return err
		}
		runs, start = append(runs, r), end
	}
	heap.Init(&runs)
	for len(runs) > 0 && visit(runs[0].millis, runs[0].event) {
		switch err := runs[0].next(); {
		case err == nil && len(runs) > 1:
			heap.Fix(&runs, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&runs)
		case err != nil:
			return fmt.Errorf("reading events back from a temporary file: %w", err)
		}
	}
	return nil
}

func (s *spill) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// run is a sorted part of the spill, at its next event.
type run struct {
	in     *bufio.Reader
	start  int64 // breaks ties: an earlier run holds earlier arrivals
	header [frameHeader]byte
	millis int64
	event  []byte
}

func (r *run) next() error {
	if _, err := io.ReadFull(r.in, r.header[:]); err != nil {
		return err
	}
	r.millis = int64(binary.LittleEndian.Uint64(r.header[:]))
	size := int(binary.LittleEndian.Uint32(r.header[8:]))
	r.event = slices.Grow(r.event[:0], size)[:size]
	_, err := io.ReadFull(r.in, r.event)
	return err
}

type runHeap []*run

func (h *runHeap) Len() int      { return len(*h) }
func (h *runHeap) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *runHeap) Push(r any)    { *h = append(*h, r.(*run)) }

func (h *runHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return a.millis < b.millis || a.millis == b.millis && a.start < b.start
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
