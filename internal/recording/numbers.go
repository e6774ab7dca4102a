package recording

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Decimal is the mark before the fraction in a table's numbers.
type Decimal string

// The marks. Without one, the table's first rows tell.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// inStyle rewrites cell as strconv reads it, if it is a number with that decimal mark. The other mark, a
// space or an apostrophe may stand between thousands.
func inStyle(cell string, decimal Decimal) (plain string, ok bool) {
	mark, gaps := ".", ", '\u00a0\u202f"
	if decimal == Comma {
		mark, gaps = ",", ". '\u00a0\u202f"
	}
	out := make([]byte, 0, 32)
	digits := func() int {
		n := 0
		for n < len(cell) && '0' <= cell[n] && cell[n] <= '9' {
			n++
		}
		out, cell = append(out, cell[:n]...), cell[n:]
		return n
	}
	take := func(oneOf, as string) bool {
		c, size := utf8.DecodeRuneInString(cell)
		if size == 0 || !strings.ContainsRune(oneOf, c) {
			return false
		}
		out, cell = append(out, as...), cell[size:]
		return true
	}

	_ = take("-−", "-") || take("+", "")
	mayGroup := !strings.HasPrefix(cell, "0")
	first := digits()
	for mayGroup && 1 <= first && first <= 3 && take(gaps, "") {
		if digits() != 3 {
			return "", false
		}
	}
	if hasFraction := take(mark, "."); hasFraction && digits() == 0 || !hasFraction && first == 0 {
		return "", false
	}
	if take("eE", "e") {
		if _ = take("-", "-") || take("+", ""); digits() == 0 {
			return "", false
		}
	}
	if cell != "" {
		return "", false
	}
	return string(out), true
}

// findDecimal looks for a number that can be read in only one style. Without one, commas between
// cells imply points in numbers; after other separators the mark stays unknown.
func (t *table) findDecimal() Decimal {
	const enough = 1000
	if t.options.Decimal == Point || t.options.Decimal == Comma {
		return t.options.Decimal
	}
	for _, line := range t.head[:min(len(t.head), enough)] {
		for i, cell := range splitRow(line, t.separator) {
			if i >= len(t.columns) || !t.columns[i].numeric || !strings.ContainsAny(cell, ".,") {
				continue
			}
			_, point := inStyle(cell, Point)
			if _, comma := inStyle(cell, Comma); point && !comma {
				return Point
			} else if comma && !point {
				return Comma
			}
		}
	}
	if t.separator == ',' {
		return Point
	}
	return ""
}

// plainNumber rewrites a spreadsheet's number as the binder reads it. Other text stays as it is.
func (t *table) plainNumber(cell string) (string, error) {
	if isPlain(cell, t.decimal == Point) {
		return cell, nil
	}
	usual, other := Point, Comma
	if t.decimal == Comma {
		usual, other = other, usual
	}
	plain, fits := inStyle(cell, usual)
	if fits && t.decimal != "" {
		return plain, nil
	}
	switch otherwise, alsoFits := inStyle(cell, other); {
	case fits && alsoFits && plain != otherwise:
		return "", fmt.Errorf("in %q the mark may be a decimal one or stand between thousands; give --decimal point or --decimal comma", cell)
	case fits:
		return plain, nil
	case alsoFits:
		return otherwise, nil
	}
	return cell, nil
}

func isPlain(cell string, pointIsDecimal bool) bool {
	for i := range len(cell) {
		if c := cell[i]; (c < '0' || c > '9') && c != '-' && (c != '.' || !pointIsDecimal) {
			return strings.Contains(cell, ":") // a time stamp
		}
	}
	return true
}
