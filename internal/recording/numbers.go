package recording

import (
	"fmt"
	"regexp"
	"strings"
)

// Decimal is the mark before the fraction in a table's numbers.
type Decimal string

// The marks. Without one, the table's first rows tell.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// numberStyle is one way to write numbers in a spreadsheet.
type numberStyle struct {
	pattern *regexp.Regexp
	toPlain *strings.Replacer
}

func newNumberStyle(decimal, thousands string) numberStyle {
	return numberStyle{
		regexp.MustCompile(`^[-+−]?(\d*|[1-9]\d{0,2}([` + thousands + ` '\x{a0}\x{202f}]\d{3})+)([` + decimal + `]\d+)?([eE][-+]?\d+)?$`),
		strings.NewReplacer(decimal, ".", thousands, "", " ", "", "'", "", "\u00a0", "", "\u202f", "", "−", "-"),
	}
}

var numberStyles = map[Decimal]numberStyle{Point: newNumberStyle(".", ","), Comma: newNumberStyle(",", ".")}

// stylesOf says in which styles cell is a number.
func stylesOf(cell string) (point, comma bool) {
	return numberStyles[Point].pattern.MatchString(cell), numberStyles[Comma].pattern.MatchString(cell)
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
			if point, comma := stylesOf(cell); point && !comma {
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
	point, comma := stylesOf(cell)
	switch {
	case point && comma && t.decimal == "" && strings.ContainsAny(cell, ".,"):
		return "", fmt.Errorf("in %q the mark may be a decimal one or stand between thousands; give --decimal point or --decimal comma", cell)
	case comma && (t.decimal == Comma || !point):
		return numberStyles[Comma].toPlain.Replace(cell), nil
	case point:
		return numberStyles[Point].toPlain.Replace(cell), nil
	}
	return cell, nil
}

func isPlain(cell string, pointIsDecimal bool) bool {
	for i := range len(cell) {
		if c := cell[i]; (c < '0' || c > '9') && c != '-' && (c != '.' || !pointIsDecimal) {
			return c == ':' // a time stamp
		}
	}
	return true
}
