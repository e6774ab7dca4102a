// Package recording reads recorded events: JSON lines, OTLP JSON, CSV and plain text logs.
package recording

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/signals"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

const (
	// MaxRecordBytes bounds a line, a row or a JSON document. The file exporter writes a batch as
	// one line, and OTLP receivers take at most 20 MiB at a time.
	MaxRecordBytes = 64 << 20
	// headBytes is how much of a file is looked at to tell its format and the layout of its stamps.
	headBytes = 256 << 10
)

// Format is a kind of file.
type Format string

// The formats. JSON covers JSON lines and OTLP JSON.
const (
	Auto Format = "auto"
	JSON Format = "json"
	CSV  Format = "csv"
	Text Format = "text"
	list Format = "list"
)

// Options say how to read files. The zero value recognises what it can.
type Options struct {
	Format     Format
	TimeFields []string // the field that holds the time, or several to join with spaces
	EventType  string   // the type of records that name none
	Decimal    Decimal  // in CSV
	Stamps     stamp.Options
	Lists      bool          // a file may be a list of times alone
	Unit       time.Duration // of times that are numbers; 0 for unix times, whose size tells
	SkipBad    bool          // count bad lines instead of stopping at the first
}

// Sink takes what a Reader reads, in the order of the file.
type Sink interface {
	// At gives the time, in unix milliseconds, of the events that follow, if any do.
	At(millis int64)
	// Event takes an event whose values are valid during the call.
	Event(schema *epl.Schema, values []epl.Value)
}

// Reader turns files into the events of one program.
type Reader struct {
	program *epl.Program
	options Options
	binder  *binding.Binder
	sink    Sink
	send    binding.Sink
	points  signals.Recorded
	records int64
	notes   []string
}

// NewReader returns a Reader that gives its events to sink.
func NewReader(program *epl.Program, options Options, sink Sink) *Reader {
	return &Reader{program: program, options: options, binder: binding.New(program), sink: sink, send: sink.Event}
}

// Records returns how many records have been read.
func (r *Reader) Records() int64 { return r.records }

// Notes returns what a user should know of the files read so far: lines left out, and likely
// reasons for a rule's silence.
func (r *Reader) Notes() []string {
	notes := r.notes
	for _, finding := range r.binder.Findings() {
		notes = append(notes, finding.Message)
	}
	return notes
}

// file is one input, being read.
type file struct {
	*Reader
	name   string
	in     *bufio.Reader
	head   []string // its first lines
	long   []byte   // holds a line that is longer than the buffer
	stamps *stamp.Parser

	skipped  int
	firstBad error
}

// Read reads one file, which may be gzipped. Errors start with its name and, where there is one, the line.
func (r *Reader) Read(name string, in io.Reader) error {
	f := &file{Reader: r, name: name}
	if err := f.open(in); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f.stamps = stamp.NewParser(r.options.Stamps, f.head)
	var err error
	switch f.format() {
	case JSON:
		err = f.readJSON()
	case CSV:
		err = f.readCSV()
	case list:
		err = f.readList()
	default:
		err = f.readText()
	}
	if f.skipped > 0 {
		r.notes = append(r.notes, fmt.Sprintf("skipped bad lines (%d); the first was %v", f.skipped, f.firstBad))
	}
	return err
}

func (f *file) open(in io.Reader) error {
	raw := bufio.NewReaderSize(in, headBytes)
	in = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" { // a failed read fails again below
		var err error
		if in, err = gzip.NewReader(raw); err != nil {
			return err
		}
	}
	f.in = bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), headBytes)
	head, err := f.in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.IndexByte(bytes.TrimLeft(head[:min(len(head), 16)], "\x00"), 0) >= 0 {
		return errors.New("this is not UTF-8 text; unpack it, or export it as CSV or JSON lines")
	}
	for line := range strings.FieldsFuncSeq(string(head), func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line = strings.TrimSpace(line); line != "" {
			f.head = append(f.head, line)
		}
	}
	if bytes.IndexByte(head, '\n') < 0 && len(f.head) > 1 {
		f.in = bufio.NewReader(transform.NewReader(f.in, runes.Map(returnToNewline)))
	}
	return nil
}

func returnToNewline(c rune) rune {
	if c == '\r' {
		return '\n'
	}
	return c
}

var (
	jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*("|$)`)
	clockTime = regexp.MustCompile(`\d:\d\d`) // marks a log line, whatever words it has between commas
)

func (f *file) format() Format {
	if f.options.Format != "" && f.options.Format != Auto {
		return f.options.Format
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(f.name), ".gz"))
	switch {
	case len(f.head) == 0:
		return Text
	case f.options.Lists && f.isList():
		return list
	case extension == ".csv" || extension == ".tsv":
		return CSV
	case extension == ".json" || extension == ".jsonl" || extension == ".ndjson",
		jsonStart.MatchString(strings.Join(f.head[:min(len(f.head), 3)], "")):
		return JSON
	}
	if _, header := f.findHeader(); header != "" && extension != ".log" && !clockTime.MatchString(header) {
		return CSV
	}
	return Text
}

// eachLine calls read with each line that is not blank, trimmed.
func (f *file) eachLine(read func(line []byte) error) error {
	for number := 1; ; number++ {
		line, err := f.nextLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return f.at(number, err)
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := f.bad(number, read(line)); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

// nextLine is no bufio.Scanner, which searches a long line from its start after every read.
func (f *file) nextLine() ([]byte, error) {
	line, err := f.in.ReadSlice('\n')
	if err == nil {
		return line, nil
	}
	f.long = append(f.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = f.in.ReadSlice('\n')
		if f.long = append(f.long, line...); len(f.long) > MaxRecordBytes {
			return nil, errTooLong
		}
	}
	return f.long, err
}

var (
	errTooLong = fmt.Errorf("the record is longer than the limit of %d MiB", MaxRecordBytes>>20)
	errNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8")
)

const notARecord = "if it is a title, a total or a note, delete it or give --skip-bad"

func (f *file) at(line int, err error) error { return fmt.Errorf("%s:%d: %w", f.name, line, err) }

// bad returns a line's error, if it has one, unless bad lines are skipped.
func (f *file) bad(line int, err error) error {
	if err == nil {
		return nil
	}
	if !f.options.SkipBad {
		return f.at(line, err)
	}
	if f.skipped++; f.skipped == 1 {
		f.firstBad = f.at(line, err)
	}
	return nil
}

func (f *file) note(format string, args ...any) {
	f.notes = append(f.notes, f.name+": "+fmt.Sprintf(format, args...))
}

func (f *file) emit(millis int64, fields binding.Fields, typeName string, text []byte) {
	f.records++
	f.sink.At(millis)
	f.binder.BindFields(fields, typeName, epl.Bytes(text), f.send)
}
