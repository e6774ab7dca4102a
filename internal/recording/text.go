package recording

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

// maxLeadingLines is how many lines may come before the first stamp: more than any banner, or any
// stack trace that rotation cut in two.
const maxLeadingLines = 10_000

// textLog makes a record of each line, as the file_log receiver does. A line without a stamp takes
// the time of the one before it or, at the top of the file, of the first stamp.
type textLog struct {
	*file
	attributes binding.Pairs
	leading    [][]byte
	stamped    bool
	millis     int64
	unstamped  int
}

func (f *file) readText() error {
	t := &textLog{file: f, attributes: binding.Pairs{epl.String("log.file.name"), epl.String(filepath.Base(f.name))}}
	if err := f.eachLine(t.read); err != nil && !errors.Is(err, stamp.ErrNoStamp) {
		return err
	}
	switch layout := f.options.Stamps.Layout; {
	case len(t.leading) > 0 && layout != nil:
		return fmt.Errorf("%s: no line has a time stamp in the layout %q; the first is %.120q", f.name, layout, t.leading[0])
	case len(t.leading) > 0:
		return fmt.Errorf("%s: no line has a time stamp in a known layout; give it with --time-layout, such as '%%Y-%%m-%%d %%H:%%M:%%S'; the first line is %.120q", f.name, t.leading[0])
	case t.unstamped > 0:
		f.note("lines without a time stamp (%d) took the time of their neighbours", t.unstamped)
	}
	return nil
}

func (t *textLog) read(line []byte) error {
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte(string(utf8.RuneError)))
	}
	millis, err := t.stamps.Find(epl.Bytes(line).Str())
	switch {
	case err == nil:
		t.millis, t.stamped = millis, true
		for _, earlier := range t.leading {
			t.emit(millis, &t.attributes, t.options.EventType, earlier)
		}
		t.leading = nil
	case !errors.Is(err, stamp.ErrNoStamp) || len(t.leading) == maxLeadingLines:
		return err
	default:
		if t.unstamped++; !t.stamped {
			t.leading = append(t.leading, bytes.Clone(line))
			return nil
		}
	}
	t.emit(t.millis, &t.attributes, t.options.EventType, line)
	return nil
}
