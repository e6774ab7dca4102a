// Package framing cuts streams of bytes into frames. The frames never depend on how the bytes were cut on their way.
package framing

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
)

// Config is a `framing` setting: `line`, `none`, or a map with one key.
type Config struct {
	Line         bool    `mapstructure:"line"`
	None         bool    `mapstructure:"none"` // all up to the stream's end is one frame
	Delimiter    string  `mapstructure:"delimiter"`
	DelimiterHex string  `mapstructure:"delimiter_hex"`
	Length       *Prefix `mapstructure:"length"`
	Fixed        int     `mapstructure:"fixed"`
	// KeepDelimiter leaves the delimiter at its frame's end, as a closing tag must be.
	KeepDelimiter bool `mapstructure:"keep_delimiter"`
}

// Prefix is a header that tells its frame's length.
type Prefix struct {
	Length `mapstructure:",squash"`
	// KeepHeader leaves in the frame the bytes up to the length's end.
	KeepHeader bool `mapstructure:"keep_header"`
}

// Length is a field that counts the bytes that follow it, once Adjust is added.
type Length struct {
	Offset    int    `mapstructure:"offset"`
	Size      int    `mapstructure:"size"`
	ByteOrder string `mapstructure:"byte_order"`
	Adjust    int    `mapstructure:"adjust"`
}

// maxHeader is far above any protocol's header or trailer, and keeps sums from overflowing.
const maxHeader = 1 << 16

// Check names what is wrong with the settings.
func (l *Length) Check() error {
	switch {
	case l.Size < 1 || l.Size > 4:
		return errors.New("length: size must be from 1 to 4 bytes")
	case l.Offset < 0 || l.Offset > maxHeader || l.Adjust < -maxHeader || l.Adjust > maxHeader:
		return fmt.Errorf("length: offset must be from 0 to %d, and adjust no further from 0", maxHeader)
	case l.ByteOrder != "" && l.ByteOrder != "big" && l.ByteOrder != "little":
		return fmt.Errorf("length: byte_order must be big or little, not %q", l.ByteOrder)
	}
	return nil
}

// End is where the field ends.
func (l *Length) End() int { return l.Offset + l.Size }

// Total returns the whole length of the frame whose first End bytes, or more, are given.
func (l *Length) Total(frame []byte) int64 {
	var n int64
	for i, b := range frame[l.Offset:l.End()] {
		if l.ByteOrder == "little" {
			n |= int64(b) << (8 * i)
		} else {
			n = n<<8 | int64(b)
		}
	}
	return n + int64(l.End()+l.Adjust)
}

// UnmarshalText reads the forms that are one word.
func (c *Config) UnmarshalText(word []byte) error {
	if *c = (Config{Line: string(word) == "line", None: string(word) == "none"}); *c == (Config{}) {
		return fmt.Errorf("framing must be line, none, or a map with delimiter, delimiter_hex, length or fixed, not %q", word)
	}
	return nil
}

// Rule is a way to cut, which any number of Cutters share.
type Rule struct {
	max int
	// cut gives out the first frame in data, if it is all there, and returns how many bytes it is done with.
	cut func(c *Cutter, data []byte, ended bool, out Sink) (int, error)
}

// Rule returns the way that the setting names. If it names none that is split, and if that is nil it is lines.
func (c Config) Rule(split bufio.SplitFunc, maxFrame int) (*Rule, error) {
	if c.KeepDelimiter && c.Delimiter+c.DelimiterHex == "" {
		return nil, errors.New("framing: keep_delimiter needs delimiter or delimiter_hex")
	}
	var rules []*Rule
	add := func(cut func(*Cutter, []byte, bool, Sink) (int, error)) {
		rules = append(rules, &Rule{max: maxFrame, cut: cut})
	}
	if c.Line || c == (Config{}) && split == nil {
		add(separated(1, 0, LineEnd))
	} else if c == (Config{}) {
		add(bySplit(split))
	}
	if c.None {
		add(separated(1, 0, func([]byte) int { return -1 }))
	}
	if c.Delimiter != "" {
		add(delimited([]byte(c.Delimiter), c.KeepDelimiter))
	}
	if c.DelimiterHex != "" {
		delimiter, err := hex.DecodeString(c.DelimiterHex)
		if err != nil {
			return nil, fmt.Errorf("framing: delimiter_hex: %w", err)
		}
		add(delimited(delimiter, c.KeepDelimiter))
	}
	if c.Length != nil {
		if err := c.Length.Check(); err != nil {
			return nil, fmt.Errorf("framing: %w", err)
		}
		add(c.Length.cut)
	}
	if c.Fixed != 0 {
		if c.Fixed < 0 || c.Fixed > maxFrame {
			return nil, fmt.Errorf("framing: fixed must be from 1 to max_frame_size, which is %d", maxFrame)
		}
		add(fixed(c.Fixed))
	}
	if len(rules) != 1 {
		return nil, errors.New("framing must have only one of delimiter, delimiter_hex, length and fixed")
	}
	return rules[0], nil
}
