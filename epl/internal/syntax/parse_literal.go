package syntax

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// literal parses a constant, or returns nil if none comes next.
func (p *parser) literal() *Literal {
	switch t := p.peek(0); {
	case t.kind == tokenNumber, (t.key == "-" || t.key == "+") && p.peek(1).kind == tokenNumber:
		return p.number()
	case t.kind == tokenString:
		return stringLiteral(p.spanOf(p.advance()))
	case t.key == "true", t.key == "false":
		return &Literal{Span: p.spanOf(p.advance()), Value: value.Bool(t.key == "true")}
	case t.key == "null":
		return &Literal{Span: p.spanOf(p.advance())}
	}
	return nil
}

func (p *parser) number() *Literal {
	start := p.start()
	sign := p.acceptOne("-", "+")
	text := strings.ToLower(p.spanOf(p.advance()).Text())
	span := p.since(start)
	digits, long := strings.CutSuffix(text, "l")
	digits, hex := strings.CutPrefix(digits, "0x")
	if !hex && strings.ContainsAny(text, ".efd") {
		f, err := strconv.ParseFloat(sign+strings.TrimRight(text, "fd"), 64)
		if err != nil {
			p.fail(span, "", "this number does not fit a double")
		}
		return &Literal{Span: span, Value: value.Float(f)}
	}
	base := 10
	if hex {
		base = 16
	}
	i, err := strconv.ParseInt(sign+digits, base, 64)
	if err != nil {
		p.fail(span, "for a double, write it with a decimal point", "this number does not fit a long")
	}
	return &Literal{Span: span, Value: value.Int(i), Long: long || !fitsInt(i)}
}

func fitsInt(i int64) bool { return math.MinInt32 <= i && i <= math.MaxInt32 }

// impliedInt is a number that the syntax stands for, such as the 1 of `A+`.
func impliedInt(span Span, i int64) *Literal { return &Literal{Span: span, Value: value.Int(i)} }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func stringLiteral(span Span) *Literal {
	quoted, isRaw := strings.CutPrefix(span.Text(), "r")
	raw := quoted[1 : len(quoted)-1]
	if strings.Contains(raw, "\r") {
		raw = lineEnds.Replace(raw)
	}
	text := raw
	if !isRaw && strings.Contains(raw, `\`) {
		text = unescape(raw)
	}
	return &Literal{Span: span, Value: value.String(text), Raw: raw}
}

// unescape does as Esper does: \uXXXX is a UTF-16 code unit, and any other backslash is dropped and leaves the
// next character as it is. So \n is the letter n.
func unescape(raw string) string {
	var text strings.Builder
	for raw != "" {
		var codes []uint16
		for len(raw) >= len(`\uXXXX`) && strings.HasPrefix(raw, `\u`) {
			code, err := strconv.ParseUint(raw[2:6], 16, 16)
			if err != nil {
				break
			}
			codes, raw = append(codes, uint16(code)), raw[6:]
		}
		if codes != nil {
			text.WriteString(string(utf16.Decode(codes)))
			continue
		}
		raw = strings.TrimPrefix(raw, `\`) // the lexer has seen to it that a character follows
		text.WriteByte(raw[0])
		raw = raw[1:]
	}
	return text.String()
}
