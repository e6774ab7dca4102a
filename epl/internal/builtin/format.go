package builtin

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/text"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// A directive is literal text, or one of String.format's conversions.
type directive struct {
	literal          string
	flags            string
	width, precision int // the precision is -1 if absent
	verb             byte
	arg              int
}

var directiveSyntax = regexp.MustCompile(`^%(?:([1-9]\d?)\$)?([-+ 0,]*)(\d{0,3})(?:\.(\d{1,3}))?([sdfxXb%n])`)

func parseFormat(format string, args int) (all []directive, err error) {
	for next := 0; ; {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return append(all, directive{literal: format}), nil
		}
		m := directiveSyntax.FindStringSubmatch(format[at:])
		if m == nil {
			return nil, fmt.Errorf("the format has %.8q where one of %%s, %%d, %%f, %%x, %%b, %%n and %%%% must stand", format[at:])
		}
		d := directive{flags: m[2], width: numberOr(m[3], 0), precision: numberOr(m[4], -1), verb: m[5][0], arg: numberOr(m[1], next+1) - 1}
		switch {
		case d.verb == '%':
			d = directive{literal: "%"}
		case d.verb == 'n':
			d = directive{literal: "\n"}
		case d.arg >= args:
			return nil, fmt.Errorf("the format's %s has no argument", m[0])
		case m[1] == "":
			next++
		}
		all, format = append(all, directive{literal: format[:at]}, d), format[at+len(m[0]):]
	}
}

func numberOr(digits string, absent int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return absent
}

func bindFormat(c Call) (Eval, error) {
	args := c.Args[1:]
	compile := func(format string) ([]directive, error) { return parseFormat(format, len(args)) }
	return withPattern(c.Args[0].Eval, c.Args[0], compile, func(_ val, directives []directive) val {
		var out []byte
		for _, d := range directives {
			piece, ok := d.literal, true
			if d.verb != 0 {
				piece, ok = d.format(args[d.arg].Eval(), args[d.arg].Type)
			}
			if out = append(out, piece...); !ok || len(out) > text.MaxResult {
				return value.Null
			}
		}
		return value.Bytes(out)
	})
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) format(v val, t *typ) (string, bool) {
	switch {
	case d.verb == 'b':
		return d.pad(strconv.FormatBool(!v.IsNull() && (v.Kind() != value.KindBool || v.Bool()))), true
	case d.verb == 's' && d.precision >= 0:
		s := t.Export(v).String()
		end, _ := byteOffset(s, int64(d.precision))
		return d.pad(s[:end]), true
	case d.verb == 's' || v.IsNull() || d.verb == 'f' && isNumber(v) && !(math.Abs(v.Number()) <= math.MaxFloat64):
		return d.pad(t.Export(v).String()), true
	case d.verb == 'f' && isNumber(v):
		if d.precision < 0 {
			d.precision = 6
		}
		// Java rounds the shortest decimal form half up, so 1.005 becomes 1.01.
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(math.Abs(v.Number()), 'e', -1, 64))
		return d.number(math.Signbit(v.Number()), exact.FloatString(d.precision)), true
	case v.Kind() != value.KindInt:
		return "", false
	case d.verb == 'd':
		return d.number(v.Int() < 0, strings.TrimPrefix(v.String(), "-")), true
	case t == tInt:
		return d.number(false, fmt.Sprintf("%"+string(d.verb), uint32(v.Int()))), true
	}
	return d.number(false, fmt.Sprintf("%"+string(d.verb), uint64(v.Int()))), true
}

func (d directive) number(negative bool, digits string) string {
	if whole, _, _ := strings.Cut(digits, "."); d.has(",") {
		for at := len(whole) - 3; at > 0; at -= 3 {
			digits = digits[:at] + "," + digits[at:]
		}
	}
	var sign string
	switch {
	case negative:
		sign = "-"
	case d.has("+"):
		sign = "+"
	case d.has(" "):
		sign = " "
	}
	if d.has("0") {
		sign += strings.Repeat("0", max(d.width-len(sign)-len(digits), 0))
	}
	return d.pad(sign + digits)
}

func (d directive) pad(s string) string {
	spaces := strings.Repeat(" ", max(d.width-length(s), 0))
	if d.has("-") {
		return s + spaces
	}
	return spaces + s
}
