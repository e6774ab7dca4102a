package recording

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
)

// maxTitleRows is how many lines may stand above a CSV header.
const maxTitleRows = 20

type column struct {
	name    string
	numeric bool
}

// findHeader returns the first line that names a time column and is as wide as the line below it.
func (f *file) findHeader() (separator rune, line string) {
	for i, candidate := range f.head[:min(len(f.head), maxTitleRows+1)] {
		for _, c := range ",;\t|" {
			cells := splitRow(candidate, c)
			if len(cells) < 2 || f.timeColumns(cells) == nil {
				continue
			}
			if i+1 == len(f.head) || len(splitRow(f.head[i+1], c)) <= len(cells) {
				return c, candidate
			} else if line == "" {
				separator, line = c, candidate
			}
		}
	}
	return separator, line
}

// splitRow returns a line's cells, trimmed, without empty ones at the end.
func splitRow(line string, separator rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	cells, _ := reader.Read() // lazy quotes leave only the error of an empty line, which has no cells
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// timeColumns returns the places of the cells that name the time, or nil.
func (f *file) timeColumns(cells []string) []int {
	choices := [][]string{f.options.TimeFields}
	if len(f.options.TimeFields) == 0 {
		choices = [][]string{{binding.TimeField}, {"date", "day", "time"}, {"date", "time"}}
		for _, name := range timeFields {
			choices = append(choices, []string{name})
		}
	}
	for _, names := range choices {
		places := make([]int, len(names))
		for i, name := range names {
			places[i] = slices.IndexFunc(cells, func(cell string) bool { return binding.Fold(cell) == binding.Fold(name) })
		}
		if !slices.Contains(places, -1) {
			return places
		}
	}
	return nil
}

// nameColumns gives each column the name of the property that it spells, so that "Job ID" fills job_id.
func (t *table) nameColumns() error {
	known := []column{{name: binding.TimeField}, {name: binding.TypeField}, {name: binding.TypeAttribute}}
	for _, schema := range t.program.Schemas() {
		for _, p := range schema.Properties {
			if schema.Used && p.Used {
				known = append(known, column{name: p.Name, numeric: p.Type.Numeric()})
			}
		}
	}
	for _, cell := range t.header {
		if !utf8.ValidString(cell) {
			return errNotUTF8
		}
		c := columnFor(cell, known, t.header)
		if c.name != "" && slices.Contains(t.columns, c) {
			return fmt.Errorf("two columns are named %q", c.name)
		}
		t.columns = append(t.columns, c)
	}
	places := t.timeColumns(t.header)
	for _, place := range places {
		t.times = append(t.times, t.columns[place].name)
		t.columns[place].numeric = t.options.Stamps.Layout == nil && len(places) == 1
	}
	t.typeName = t.options.EventType
	if t.typeName == "" && !slices.Contains(t.columns, known[1]) && !slices.Contains(t.columns, known[2]) {
		t.typeName = t.impliedType()
	}
	return nil
}

func columnFor(cell string, known []column, header []string) column {
	c := column{name: cell, numeric: true}
	if !slices.ContainsFunc(known, func(k column) bool { return k.name == cell }) {
		i := slices.IndexFunc(known, func(k column) bool {
			return binding.Fold(k.name) == binding.Fold(cell) && !slices.Contains(header, k.name)
		})
		if i < 0 {
			return column{name: cell}
		}
		c.name = known[i].name
	}
	for _, k := range known {
		c.numeric = c.numeric && (k.name != c.name || k.numeric)
	}
	return c
}

// impliedType is the type of a table that names none: the one named like the file, or the only one that rules read.
func (t *table) impliedType() string {
	stem := strings.TrimSuffix(filepath.Base(t.name), ".gz")
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	var inputs []*epl.Schema
	for _, schema := range t.program.Schemas() {
		if schema.Used && binding.Fold(schema.Name) == binding.Fold(stem) {
			return schema.Name
		} else if schema.Used && !schema.Derived && !schema.FromLog && schema.Name != epl.LogType {
			inputs = append(inputs, schema)
		}
	}
	if len(inputs) > 1 {
		t.note("its rows have no type; add an %s column, name the file after the type, or give --event", binding.TypeField)
	} else if len(inputs) == 1 {
		return inputs[0].Name
	}
	return ""
}
