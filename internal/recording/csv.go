package recording

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
)

// table reads the rows below a CSV header.
type table struct {
	*file
	separator rune
	decimal   Decimal
	header    []string
	columns   []column
	times     []string
	typeName  string
	row       binding.Pairs
	text      []byte
}

func (f *file) readCSV() error {
	if len(f.head) == 0 {
		return nil
	}
	separator, headerLine := f.findHeader()
	if headerLine == "" {
		wanted := f.options.TimeFields
		if len(wanted) == 0 {
			return fmt.Errorf("%s: no header names a time column (%s); name it with --time-field; the first line is %.120q",
				f.name, strings.Join(timeFields, ", "), f.head[0])
		}
		return fmt.Errorf("%s: no header has the columns %q; the first line is %.120q", f.name, wanted, f.head[0])
	}
	above, err := f.skipTo(headerLine)
	if err != nil {
		return f.at(above, err)
	}
	t := &table{file: f, separator: separator, header: splitRow(headerLine, separator)}
	if err := t.nameColumns(); err != nil {
		return f.at(above, err)
	}
	t.decimal = t.findDecimal()
	return t.readRows(above)
}

// skipTo takes any title rows and the header, and returns how many lines that was.
func (f *file) skipTo(header string) (int, error) {
	for number := 1; ; number++ {
		line, err := f.nextLine()
		if string(bytes.TrimSpace(line)) == header {
			return number, nil
		} else if err != nil {
			return number, err
		}
	}
}

var errQuotes = errors.New(`a quoted cell does not end, or a " stands outside one; write a cell that holds quotes as "a 5"" disk"`)

func (t *table) readRows(above int) error {
	limited := &io.LimitedReader{R: t.in}
	rows := csv.NewReader(limited)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord, rows.TrimLeadingSpace = t.separator, -1, true, t.separator != '\t'
	for line := above; ; {
		limited.N = MaxRecordBytes
		cells, err := rows.Read()
		var malformed *csv.ParseError
		switch {
		case limited.N == 0:
			return t.at(line+1, errTooLong)
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, &malformed):
			line, err = above+malformed.StartLine, errQuotes
		case err != nil:
			return t.at(line+1, err)
		default:
			line, _ = rows.FieldPos(0)
			line, err = above+line, t.read(cells)
		}
		if err := t.bad(line, err); err != nil {
			return err
		}
	}
}

func (t *table) read(cells []string) error {
	t.text = t.text[:0]
	filled := 0
	for i, cell := range cells {
		if i > 0 {
			t.text = utf8.AppendRune(t.text, t.separator)
		}
		t.text = append(t.text, cell...)
		if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
			filled = i + 1
		}
	}
	switch {
	case filled == 0 || filled <= len(t.header) && slices.Equal(cells[:filled], t.header): // files joined with cat repeat the header
		return nil
	case filled > len(t.columns):
		return fmt.Errorf("the row has %d cells, but the header has %d; put a cell that holds %q in double quotes", filled, len(t.columns), t.separator)
	case !utf8.Valid(t.text):
		return errNotUTF8
	}
	if err := t.fillRow(cells[:filled]); err != nil {
		return err
	}
	millis, err := t.timeOf(&t.row, t.times)
	if err != nil {
		return t.explainRow(err)
	}
	if len(t.row) == 2*len(t.times) && len(t.columns) > len(t.times) {
		t.sink.At(millis)
	} else {
		t.emit(millis, &t.row, t.typeName, t.text)
	}
	return nil
}

// explainRow tells a row of totals, units or notes from one whose time is merely spelt in another way.
func (t *table) explainRow(timeErr error) error {
	if cell := t.row.Get(t.times[0]).Str(); !strings.ContainsAny(cell, "0123456789") {
		return fmt.Errorf("the row has no time in %q: %.60q; %s", t.times[0], t.text, notARecord)
	}
	return timeErr
}

func (t *table) fillRow(cells []string) (err error) {
	t.row = t.row[:0]
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		if t.columns[i].numeric {
			if cell, err = t.plainNumber(cell); err != nil {
				return err
			}
		}
		t.row = append(t.row, epl.String(t.columns[i].name), epl.String(cell))
	}
	return nil
}
