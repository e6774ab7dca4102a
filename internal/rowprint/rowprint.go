// Package rowprint writes the rows of a replay: as a table for people, or as JSON lines.
package rowprint

import (
	"bufio"
	"io"
	"time"
	"unicode/utf8"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// Printer writes rows as they come.
type Printer struct {
	out       *bufio.Writer
	zone      *time.Location
	appendRow func(buf []byte, m *epl.Match) []byte
	rows      int64
	columns   [16]match.Column // spares most rows an allocation

	ruleWidth int
	hasStates bool
}

func newPrinter(out io.Writer, zone *time.Location) *Printer {
	return &Printer{out: bufio.NewWriterSize(out, 64<<10), zone: zone}
}

// JSON returns a Printer of JSON lines.
func JSON(out io.Writer, zone *time.Location) *Printer {
	p := newPrinter(out, zone)
	p.appendRow = p.appendJSON
	return p
}

// Table returns a Printer of a table, as wide as program's rules need. Its text is safe for a terminal.
func Table(out io.Writer, zone *time.Location, program *epl.Program) *Printer {
	p := newPrinter(out, zone)
	p.appendRow, p.ruleWidth = p.appendTableRow, len("RULE")
	for _, rule := range program.Rules() {
		if rule.Emits {
			p.ruleWidth = max(p.ruleWidth, utf8.RuneCountInString(matchtext.Printable(rule.Name)))
			p.hasStates = p.hasStates || rule.Alert
		}
	}
	return p
}

// Print writes one row. A failure is kept for Flush.
func (p *Printer) Print(m *epl.Match) {
	_, _ = p.out.Write(append(p.appendRow(p.out.AvailableBuffer(), m), '\n'))
	p.rows++
}

// Rows returns how many rows have been printed.
func (p *Printer) Rows() int64 { return p.rows }

// Flush writes what is buffered.
func (p *Printer) Flush() error { return p.out.Flush() }

func (p *Printer) appendJSON(buf []byte, m *epl.Match) []byte {
	buf = matchtext.AppendQuoted(append(buf, `{"rule":`...), m.Rule.Name)
	buf = m.Time.In(p.zone).AppendFormat(append(buf, `,"time":"`...), matchtext.TimeLayout)
	buf = append(buf, `","row":`...)
	buf = matchtext.AppendRowJSON(buf, columnsOf(p.columns[:0], m))
	if m.Removed {
		buf = append(buf, `,"removed":true`...)
	}
	if m.State != "" {
		buf = matchtext.AppendQuoted(append(buf, `,"state":`...), m.State)
	}
	return append(buf, '}')
}

func columnsOf(columns []match.Column, m *epl.Match) []match.Column {
	for i, column := range m.Rule.Columns {
		columns = append(columns, match.Column{Name: column.Name, Value: m.Values[i]})
	}
	return columns
}

const tableTime = "2006-01-02 15:04:05.000"

func (p *Printer) appendTableRow(buf []byte, m *epl.Match) []byte {
	if p.rows == 0 {
		buf = append(p.appendCells(buf, "TIME ("+p.zone.String()+")", "RULE", "STATE"), "ROW\n"...)
	}
	return AppendColumns(p.appendCells(buf, m.Time.In(p.zone).Format(tableTime), m.Rule.Name, m.State), m)
}

func (p *Printer) appendCells(buf []byte, when, rule, state string) []byte {
	buf = appendPadded(buf, when, max(len(tableTime), len("TIME ()")+len(p.zone.String())))
	buf = appendPadded(buf, matchtext.Printable(rule), p.ruleWidth)
	if p.hasStates {
		buf = appendPadded(buf, state, len(epl.Resolved))
	}
	return buf
}

func appendPadded(buf []byte, text string, width int) []byte {
	buf = append(buf, text...)
	for range width + 2 - utf8.RuneCountInString(text) {
		buf = append(buf, ' ')
	}
	return buf
}

// AppendColumns adds a row's columns as name=value, then its message. The text is safe for a terminal.
func AppendColumns(buf []byte, m *epl.Match) []byte {
	if m.Removed {
		buf = append(buf, "(removed) "...)
	}
	buf = matchtext.AppendColumns(buf, columnsOf(nil, m))
	if message := m.Message(); message != "" {
		buf = append(append(buf, "  # "...), matchtext.Printable(message)...)
	}
	return buf
}
