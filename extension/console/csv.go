package console

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// csvPage is how many rows an export reads at once. No query stays open while a client is slow.
const csvPage = 5000

// exportHistory gives a cell to each column of the first page's rows, and puts any that turn up later in reflex_other.
func (c *console) exportHistory(call *call, p historyFilter) (*none, error) {
	archive, selection, err := c.selection(p)
	if err != nil {
		return nil, err
	}
	var sheet *sheet
	for after := ""; sheet == nil || after != ""; {
		var rows []registry.Row
		if rows, after, err = archive.Search(call.context(), selection, after, csvPage); err != nil {
			return nil, err
		}
		if sheet == nil {
			sheet = newSheet(rows, after != "")
			call.download("text/csv", "history.csv")
		}
		if err := call.send(sheet.write(rows)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// maxSheetColumns keeps rules with little in common from making a sheet of mostly empty cells.
const maxSheetColumns = 200

type sheet struct {
	buffer bytes.Buffer
	writer *csv.Writer
	places map[string]int
	width  int
}

func newSheet(first []registry.Row, more bool) *sheet {
	header := []string{"reflex_time", "reflex_rule", "reflex_severity", "reflex_state", "reflex_message", "reflex_removed", "reflex_uid"}
	s := &sheet{places: map[string]int{}}
	for _, row := range first {
		for name := range gjson.ParseBytes(row.Row).ForEach {
			if _, known := s.places[name.Str]; !known && len(s.places) == maxSheetColumns {
				more = true
			} else if !known {
				s.places[name.Str], header = len(header), append(header, asText(name.Str))
			}
		}
	}
	if more {
		header = append(header, "reflex_other")
	}
	s.width, s.writer = len(header), csv.NewWriter(&s.buffer)
	s.buffer.WriteString("\uFEFF") // without which Excel does not read UTF-8
	_ = s.writer.Write(header)     // a buffer cannot fail
	return s
}

// write returns the lines of the rows, after the header if they are the first.
func (s *sheet) write(rows []registry.Row) []byte {
	cells := make([]string, s.width)
	for _, row := range rows {
		clear(cells)
		copy(cells, []string{row.Time.UTC().Format(matchtext.TimeLayout), asText(row.Rule), asText(row.Severity), asText(row.State), asText(row.Message), "", asText(row.UID)})
		if row.Removed {
			cells[5] = "true"
		}
		var others []string
		for name, value := range gjson.ParseBytes(row.Row).ForEach {
			switch place, known := s.places[name.Str]; {
			case !known:
				others = append(others, name.Raw+":"+value.Raw)
			case value.Type == gjson.String:
				cells[place] = asText(value.Str)
			case value.Type == gjson.JSON:
				cells[place] = asText(value.Raw)
			case value.Type != gjson.Null:
				cells[place] = value.Raw
			}
		}
		if others != nil {
			cells[s.width-1] = asText("{" + strings.Join(others, ",") + "}")
		}
		_ = s.writer.Write(cells)
	}
	s.writer.Flush()
	defer s.buffer.Reset()
	return slices.Clone(s.buffer.Bytes())
}

// formulaStart finds where a cell would begin with a formula. A spreadsheet set to German or French splits lines
// at semicolons, whatever quotes are in their middle.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s\pZ"]*[-=+@＝＋－＠])`)

// asText keeps a spreadsheet from taking text for a formula, by the apostrophe that OWASP advises.
func asText(text string) string {
	if !strings.ContainsAny(text, "-=+@＝＋－＠") {
		return text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}
