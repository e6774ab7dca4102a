package document

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

const (
	separators   = ",;\t|"
	maxTitleRows = 20
)

type csvSettings struct {
	Settings  `mapstructure:",squash"`
	Columns   []string `mapstructure:"columns"`
	Separator string   `mapstructure:"separator"`
	Decimal   string   `mapstructure:"decimal"`
}

func init() {
	decoder.Register("csv", func(s csvSettings) (decoder.Protocol, error) {
		h, err := newShape(s.Settings, "csv")
		switch {
		case err != nil:
			return decoder.Protocol{}, err
		case len(s.Separator) > 1 || strings.ContainsAny(s.Separator, "\"\r\n\x00"):
			return decoder.Protocol{}, fmt.Errorf("separator must be one ASCII character, and no quote or line end, not %q", s.Separator)
		case s.Decimal != "" && s.Decimal != "point" && s.Decimal != "comma":
			return decoder.Protocol{}, fmt.Errorf("decimal must be point or comma, not %q", s.Decimal)
		}
		return h.protocol(func() decoder.Decoder { return &table{settings: &s, shape: h, columns: s.Columns} }), checkColumns(s.Columns)
	})
}

// table is one stream of rows. Without `columns` in the settings, it begins with its header.
type table struct {
	settings  *csvSettings
	shape     *shape
	columns   []string
	folded    map[string][]string // the columns, by their names without case or separators
	separator rune                // 0 until a row has shown it
}

// Decode implements decoder.Decoder.
func (t *table) Decode(frame []byte, out *decoder.Output) error {
	frame, err := withoutMark(frame)
	if err != nil {
		return err
	}
	if !bytes.Contains(frame, []byte("\n")) {
		frame = bytes.ReplaceAll(frame, []byte("\r"), []byte("\n"))
	}
	if t.columns == nil {
		if frame, err = t.takeHeader(frame, out); err != nil {
			return err
		}
	}
	tried := 0
	for line := range bytes.Lines(frame) {
		if tried++; t.separator != 0 || tried > maxTitleRows {
			break
		} else if cells, separator := t.split(line); len(cells) == len(t.columns) {
			t.separator = separator
		}
	}
	return t.readRows(frame, out)
}

func (t *table) reader(text []byte, separator rune) *csv.Reader {
	rows := csv.NewReader(bytes.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord, rows.TrimLeadingSpace = separator, -1, true, separator != '\t' && separator != ' '
	return rows
}

// split cuts a line at whichever separator gives the most cells, or as many as there are columns.
func (t *table) split(line []byte) (cells []string, best rune) {
	for _, separator := range cmp.Or(t.settings.Separator, separators) {
		row, _ := t.reader(line, separator).Read() // a line that is not CSV has no cells
		if len(row) > len(cells) || len(row) == len(t.columns) && len(row) > 0 {
			if cells, best = row, separator; len(row) == len(t.columns) {
				break
			}
		}
	}
	return cells, best
}

// takeHeader returns what follows the header. Lines above it that are narrower are taken for a title.
func (t *table) takeHeader(frame []byte, out *decoder.Output) (rest []byte, err error) {
	var above [][]byte
	for len(frame) > 0 && len(above) <= maxTitleRows {
		var line []byte
		line, frame, _ = bytes.Cut(frame, []byte("\n"))
		if len(bytes.Trim(line, separators+" \r")) == 0 {
			continue
		}
		cells, separator := t.split(line)
		if cells = trimCells(cells); len(cells) > decoder.MaxProperties {
			return nil, checkColumns(cells)
		} else if !t.isHeader(cells) {
			above = append(above, line)
			continue
		} else if !utf8.Valid(line) {
			return nil, errNotUTF8
		}
		for i, cell := range cells {
			cells[i] = t.columnFor(cell)
		}
		if err := checkColumns(cells); err != nil {
			return nil, err
		}
		t.columns, t.separator = cells, separator
		for _, line := range above {
			if row, _ := t.reader(line, separator).Read(); len(trimCells(row)) >= max(2, len(cells)) {
				out.Record(line, func() error { return errors.New("the row came before the header") })
			}
		}
		return frame, nil
	}
	if above != nil {
		return nil, fmt.Errorf("no header names the columns, and the first row is %.80q; if the device sends none, set columns", above[0])
	}
	return nil, nil
}

// isHeader wants a row that names a declared field or, if none is declared, has several cells and no number.
func (t *table) isHeader(cells []string) bool {
	if known := t.shape.known; len(known) > 0 {
		return slices.ContainsFunc(cells, func(cell string) bool { return slices.Contains(known, t.columnFor(cell)) })
	}
	return len(cells) > 1 && !slices.ContainsFunc(cells, plainNumber.MatchString)
}

// columnFor returns the name of the declared field that a header's cell spells, so that "Meter ID" fills meter_id.
func (t *table) columnFor(cell string) string {
	known := t.shape.known
	if i := slices.IndexFunc(known, func(name string) bool { return binding.Fold(name) == binding.Fold(cell) }); i >= 0 && !slices.Contains(known, cell) {
		return known[i]
	}
	return cell
}

func checkColumns(columns []string) error {
	if len(columns) > decoder.MaxProperties {
		return fmt.Errorf("there are over %d columns", decoder.MaxProperties)
	}
	for i, name := range columns {
		if name != "" && slices.Contains(columns[:i], name) {
			return fmt.Errorf("two columns are named %.80q", name)
		}
	}
	return nil
}

func trimCells(cells []string) []string {
	filled := 0
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			filled = i + 1
		}
	}
	return cells[:filled]
}

func (t *table) readRows(frame []byte, out *decoder.Output) error {
	separator := cmp.Or(t.separator, rune(cmp.Or(t.settings.Separator, separators)[0]))
	for rows := t.reader(frame, separator); ; {
		start := rows.InputOffset()
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		raw := frame[start:rows.InputOffset()]
		if errors.Is(err, csv.ErrQuote) { // a quote that is never closed has taken in the rows below it
			rest := bytes.TrimLeft(frame[start:], "\r\n")
			raw, frame, _ = bytes.Cut(rest, []byte("\n"))
			rows, err = t.reader(frame, separator), csv.ErrQuote
		}
		out.Record(raw, func() error {
			if err != nil {
				return err
			} else if !utf8.Valid(raw) {
				return errNotUTF8
			}
			return t.emit(cells, out)
		})
	}
}

// followHeader reports whether a row is the header again, and takes on its order: files are joined, and devices restart.
func (t *table) followHeader(cells []string) bool {
	if len(cells) != len(t.columns) {
		return false
	} else if t.folded == nil {
		t.folded = map[string][]string{}
		for _, column := range t.columns {
			t.folded[binding.Fold(column)] = append(t.folded[binding.Fold(column)], column)
		}
	}
	var columns []string
	used := map[string]int{}
	for _, cell := range cells {
		name := binding.Fold(cell)
		if used[name] == len(t.folded[name]) {
			return false
		}
		columns = append(columns, t.folded[name][used[name]])
		used[name]++
	}
	t.columns = columns
	return true
}

func (t *table) emit(cells []string, out *decoder.Output) (err error) {
	given := len(cells)
	cells = trimCells(cells)
	if len(cells) == 0 || t.followHeader(cells) {
		return nil
	} else if len(cells) > len(t.columns) || given < len(t.columns) {
		return fmt.Errorf("the row has %d cells, but there are %d columns", given, len(t.columns))
	}
	r := make(record, len(cells))
	for i, cell := range cells {
		name := t.columns[i]
		if typ := t.settings.Properties[name]; typ == probe.Double || typ == probe.Int || typ == probe.Long {
			if cell, err = t.withPoint(cell); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if name != "" && cell != "" {
			r[name] = cell
		}
	}
	return t.shape.emit(r, out)
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?\d+([.,]\d+)?$`)
	grouped     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// withPoint rewrites a number that has a decimal comma. Marks between thousands are refused, never dropped.
func (t *table) withPoint(cell string) (string, error) {
	comma := strings.Contains(cell, ",")
	switch decimal := t.settings.Decimal; {
	case decimal == "point":
	case decimal == "comma" && strings.Contains(cell, "."):
		return "", fmt.Errorf("%.40q has a point, but decimal is comma", cell)
	case decimal == "" && (comma || t.separator == ';') && grouped.MatchString(cell):
		return "", fmt.Errorf("in %q the mark may be a decimal one or stand between thousands; set decimal to point or comma", cell)
	case comma && plainNumber.MatchString(cell):
		return strings.Replace(cell, ",", ".", 1), nil
	}
	return cell, nil
}
