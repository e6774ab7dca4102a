package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

func spreadOverLines(head []string) bool {
	whole := func(line string) bool { return line[0] == '{' && strings.HasSuffix(line, "}") }
	return len(head) > 0 && head[0][0] == '[' || len(head) > 1 && head[0][0] == '{' && !whole(head[0]) && !whole(head[1])
}

// documents cuts JSON that is spread over lines into its objects. It only counts brackets, and leaves
// the rest to the parser: encoding/json's Decoder takes twice as long as all other work on a record.
type documents struct {
	*file
	line int
	text []byte
}

// eachDocument reads objects one after another, or an array of them.
func (j *jsonFile) eachDocument() error {
	d := &documents{file: j.file, line: 1}
	next, err := d.peek()
	inArray := next == '['
	if inArray {
		next, err = d.skip()
	}
	for err == nil && next == '{' {
		start := d.line
		if err := d.cut(); err != nil {
			return j.at(start, err)
		}
		if err := j.bad(start, j.read(d.text)); err != nil {
			return err
		}
		if next, err = d.peek(); next == ',' {
			next, err = d.skip()
		}
	}
	switch {
	case inArray && errors.Is(err, io.EOF):
		err = errors.New("the array does not end")
	case inArray && next == ']':
		if _, err = d.skip(); err == nil {
			err = errors.New("there is more after the last record")
		}
	case err == nil:
		err = fmt.Errorf("each record must be a JSON object, but this starts with %q", next)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return j.at(d.line, err)
}

// peek returns the next byte that is not blank, and leaves it unread.
func (d *documents) peek() (byte, error) {
	for {
		switch c, err := d.in.ReadByte(); {
		case err != nil:
			return 0, err
		case c == '\n':
			d.line++
		case c != ' ' && c != '\t' && c != '\r':
			return c, d.in.UnreadByte()
		}
	}
}

// skip takes the byte that peek gave, and peeks again.
func (d *documents) skip() (byte, error) {
	_, _ = d.in.Discard(1) // it is in the buffer
	return d.peek()
}

// cut reads the object that comes next into d.text.
func (d *documents) cut() error {
	d.text = d.text[:0]
	depth, quoted := 0, false
	for i := 0; i == 0 || depth > 0; {
		more, err := d.in.ReadSlice('}')
		if d.text = append(d.text, more...); len(d.text) > MaxRecordBytes {
			return errTooLong
		} else if errors.Is(err, io.EOF) {
			return errors.New("the record that starts here is not valid JSON: it does not end")
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		for ; i < len(d.text); i++ {
			switch c := d.text[i]; {
			case c == '"':
				quoted = !quoted
			case c == '\\':
				i++
			case c == '{' && !quoted:
				depth++
			case c == '}' && !quoted:
				depth--
			}
		}
	}
	d.line += bytes.Count(d.text, []byte("\n"))
	return nil
}
