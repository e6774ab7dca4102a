package recording

import (
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

// listedTime strips what a spreadsheet puts around a lone cell.
func listedTime(line string) string { return strings.Trim(line, "\",; \t") }

// isList reports whether the file seems to hold a time on each line, and nothing else.
func (f *file) isList() bool {
	var filled []string
	for _, line := range f.head {
		if line = listedTime(line); line != "" {
			filled = append(filled, line)
		}
	}
	if filled == nil {
		return false
	}
	middle := filled[len(filled)/2]
	_, err := stamp.NewParser(f.options.Stamps, f.head).Parse(middle)
	return err == nil || !numberIn(middle).IsNull()
}

// readList makes a record without fields of each time. Lines at the top that start with no digit are titles.
func (f *file) readList() error {
	titles, before := 0, f.records
	return f.eachLine(func(line []byte) error {
		text := listedTime(string(line))
		if text == "" {
			return nil
		}
		millis, err := f.timeIn("the time", epl.String(text))
		if err == nil {
			f.emit(millis, &binding.Pairs{}, f.options.EventType, line)
		} else if isTitle := text[0] < '0' || text[0] > '9'; isTitle && f.records == before && titles <= maxTitleRows {
			titles++
			return nil
		}
		return err
	})
}
