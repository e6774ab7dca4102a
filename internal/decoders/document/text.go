package document

import (
	"bytes"
	"errors"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotUTF8 = errors.New("the text is not UTF-8")

// withoutMark drops a byte order mark, and makes UTF-8 of what it marks as UTF-16.
func withoutMark(frame []byte) ([]byte, error) {
	if len(frame) == 0 || frame[0] < 0xef {
		return frame, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), frame)
	return text, err
}

// countAll lets a document be judged by its marks, before parsing it has cost anything.
func countAll(text []byte, marks ...string) (count int) {
	for _, mark := range marks {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}
