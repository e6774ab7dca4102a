package main

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tidwall/gjson"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/probe"
)

// table lays out the console's answers for people.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer) *table { return &table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t *table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = matchtext.Printable(cell)
	}
	_, _ = io.WriteString(t, strings.Join(cells, "\t")+"\n") // Flush reports the errors
}

// value shows an object as names and values, a list of objects as columns, and anything else as lines.
func (t *table) value(value json.RawMessage) error {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil {
		names, cells := cellsOf(value)
		for _, name := range names {
			t.row(name, cells[name])
		}
		if names != nil {
			return nil
		}
		items = []json.RawMessage{value}
	}
	var columns []string
	rows := make([]map[string]string, len(items))
	for i, item := range items {
		var names []string
		names, rows[i] = cellsOf(item)
		columns = append(columns, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(columns, name) })...)
	}
	if columns == nil {
		for _, item := range items {
			say(t, "%s", probe.Text(item))
		}
		return nil
	}
	line := make([]string, len(columns))
	for i, column := range columns {
		line[i] = strings.ToUpper(column)
	}
	t.row(line...)
	for _, row := range rows {
		for i, column := range columns {
			line[i] = row[column]
		}
		t.row(line...)
	}
	return nil
}

// columns shows chosen members of a list of objects. A name may be a path, as in match.rule.
func columns(names ...string) func(*table, json.RawMessage) error {
	return func(t *table, list json.RawMessage) error {
		cells := make([]string, len(names))
		for i, name := range names {
			cells[i] = strings.ToUpper(strings.NewReplacer("_per_second", "/s", ".", "_").Replace(name))
		}
		t.row(cells...)
		for _, item := range gjson.ParseBytes(list).Array() {
			for i, name := range names {
				member := item.Get(name)
				if cells[i] = member.String(); member.Type == gjson.Number && strings.ContainsAny(member.Raw, ".e") {
					cells[i] = strconv.FormatFloat(member.Num, 'f', 2, 64)
				} else if at, err := time.Parse(time.RFC3339, member.Str); err == nil {
					cells[i] = at.Format(time.RFC3339)
				}
			}
			t.row(cells...)
		}
		return nil
	}
}

// within shows the list that is one member of an object, then whether that is only a part, and the object's notes.
func within(name string, show func(*table, json.RawMessage) error) func(*table, json.RawMessage) error {
	return func(t *table, value json.RawMessage) error {
		list := gjson.GetBytes(value, name)
		err := show(t, json.RawMessage(list.Raw))
		if shown, total := list.Get("#").Int(), gjson.GetBytes(value, "total").Int(); shown < total {
			say(t, "These are the last %d of %d.", shown, total)
		} else if gjson.GetBytes(value, "more").Bool() {
			say(t, "There may be more; see --search and --limit.")
		}
		for _, note := range gjson.GetBytes(value, "notes").Array() {
			t.row(note.Str)
		}
		return err
	}
}

// cellsOf returns an object's names, in its own order, and their values as text. Any other value has none.
func cellsOf(value json.RawMessage) (names []string, cells map[string]string) {
	decoder, cells := json.NewDecoder(bytes.NewReader(value)), map[string]string{}
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, cells
	}
	for decoder.More() {
		token, _ := decoder.Token()
		var member json.RawMessage
		if name, ok := token.(string); ok && decoder.Decode(&member) == nil {
			names, cells[name] = append(names, name), probe.Text(member)
		} else {
			break
		}
	}
	return names, cells
}
