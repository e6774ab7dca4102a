package framing

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
)

// Sink takes a frame, which it must not keep. With an error, the bytes are no frame, and may be only their start.
type Sink func(frame []byte, err error)

// ErrUnfinished is given with the bytes that a stream ended on.
var ErrUnfinished = errors.New("the stream ended inside a frame")

// Cutter cuts one stream. Between frames it holds no memory.
type Cutter struct {
	rule     *Rule
	held     []byte
	searched int   // so many held bytes begin no delimiter
	dropping bool  // the rest of an oversized frame, up to its delimiter
	owed     int64 // bytes of an oversized frame that are yet to be skipped
}

// NewCutter returns the cutter of one more stream.
func (r *Rule) NewCutter() Cutter { return Cutter{rule: r} }

// Feed gives out the frames that data completes. If ended, no more follows. After an error, which out
// was given too, the next frame cannot be found and the stream must be closed.
func (c *Cutter) Feed(data []byte, ended bool, out Sink) error {
	wasHeld := len(c.held) > 0
	if wasHeld {
		data = append(c.held, data...)
	}
	size := len(data)
	for len(data) > 0 {
		used, err := c.rule.cut(c, data, ended, out)
		if err != nil {
			c.held = nil
			return err
		} else if used == 0 {
			break
		}
		data = data[used:]
	}
	if !wasHeld || len(data) < size { // else a long frame would be copied for each of its parts
		data = append([]byte(nil), data...)
	}
	if c.held = data; ended {
		c.Abort(out)
	}
	return nil
}

// Abort ends a stream that broke. What only the end would make a frame may be cut short, so it is none. Whole frames
// that waited behind a damaged length are still given.
func (c *Cutter) Abort(out Sink) {
	unfinished := func(part []byte, _ error) { out(part, ErrUnfinished) }
	for data := c.held; len(data) > 0; {
		used, err := c.rule.cut(c, data, false, out)
		if used == 0 && err == nil {
			used, err = c.rule.cut(c, data, true, unfinished)
		}
		if err != nil {
			break
		} else if used == 0 {
			unfinished(data, nil)
			break
		}
		data = data[used:]
	}
	*c = Cutter{rule: c.rule}
}

func (r *Rule) tooLong() error {
	return fmt.Errorf("the frame is longer than max_frame_size, which is %d bytes", r.max)
}

// LineEnd returns the place of the first CR or LF, or -1. It looks a window at a time, so that text with only one
// of the two is not searched to its end for the other at each line.
func LineEnd(data []byte) int {
	const window = 128
	for start := 0; start < len(data); start += window {
		part := data[start:min(len(data), start+window)]
		at := bytes.IndexByte(part, '\n')
		if at >= 0 {
			part = part[:at]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		} else if at >= 0 {
			return start + at
		}
	}
	return -1
}

func delimited(delimiter []byte, keep bool) func(*Cutter, []byte, bool, Sink) (int, error) {
	kept := 0
	if keep {
		kept = len(delimiter)
	}
	return separated(len(delimiter), kept, func(data []byte) int { return bytes.Index(data, delimiter) })
}

// separated cuts at the separators that find finds, which are width bytes long, and leaves kept of those in the
// frame. Empty frames are left out.
func separated(width, kept int, find func([]byte) int) func(*Cutter, []byte, bool, Sink) (int, error) {
	return func(c *Cutter, data []byte, ended bool, out Sink) (int, error) {
		end, used, whole := max(0, len(data)-width+1), 0, true
		if at := find(data[c.searched:]); at >= 0 {
			end, used = c.searched+at, c.searched+at+width
		} else if ended {
			end, used = len(data), len(data)
		} else if whole = false; c.dropping || end > c.rule.max {
			used = end
		} else {
			c.searched = end
			return 0, nil
		}
		switch {
		case c.dropping || end == 0:
		case end > c.rule.max:
			out(data[:c.rule.max], c.rule.tooLong())
		default:
			out(data[:min(end+kept, used)], nil)
		}
		c.searched, c.dropping = 0, !whole
		return used, nil
	}
}

func (p *Prefix) cut(c *Cutter, data []byte, _ bool, out Sink) (int, error) {
	if c.owed > 0 {
		skipped := min(c.owed, int64(len(data)))
		c.owed -= skipped
		return int(skipped), nil
	} else if len(data) < p.End() {
		return 0, nil
	}
	total, start := p.Total(data), p.End()
	if p.KeepHeader {
		start = 0
	}
	var err error
	switch size := total - int64(start); {
	case total < int64(p.End()):
		err = errors.New("the frame's length is less than its header's")
	case size > maxSkipped*int64(c.rule.max):
		err = fmt.Errorf("the frame's length of %d is taken for lost framing: %w", size, c.rule.tooLong())
	case size > int64(c.rule.max):
		out(data[:p.End()], c.rule.tooLong())
		c.owed = total - int64(p.End())
		return p.End(), nil
	case total > int64(len(data)):
		return 0, nil
	default:
		if size > 0 {
			out(data[start:total], nil)
		}
		return int(total), nil
	}
	out(data[:p.End()], err)
	return 0, err
}

// maxSkipped is how many times too long a frame may be and still be skipped. A length that is read from the wrong
// place is nearly always more, and to skip that much would swallow days of good frames.
const maxSkipped = 16

func fixed(size int) func(*Cutter, []byte, bool, Sink) (int, error) {
	return func(_ *Cutter, data []byte, _ bool, out Sink) (int, error) {
		if len(data) < size {
			return 0, nil
		}
		out(data[:size], nil)
		return size, nil
	}
}

// bySplit runs a decoder's own function, which may be anybody's code.
func bySplit(split bufio.SplitFunc) func(*Cutter, []byte, bool, Sink) (int, error) {
	guarded := func(data []byte, ended bool) (used int, frame []byte, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the decoder's framing panicked: %v", cause)
			}
		}()
		return split(data, ended)
	}
	return func(c *Cutter, data []byte, ended bool, out Sink) (int, error) {
		used, frame, err := guarded(data, ended)
		switch {
		case err != nil:
		case used < 0 || used > len(data):
			err = bufio.ErrAdvanceTooFar
		case used == 0 && len(data) > c.rule.max+maxHeader:
			err = c.rule.tooLong()
		case len(frame) > c.rule.max:
			out(frame[:c.rule.max], c.rule.tooLong())
		case used > 0 && len(frame) > 0:
			out(frame, nil)
		}
		if err != nil {
			out(data[:min(len(data), c.rule.max)], err)
		}
		return used, err
	}
}
