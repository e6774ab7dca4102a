package sqldialect

import (
	"math"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// Kind is the family of a column's type.
type Kind uint8

// The kinds of column.
const (
	Dynamic Kind = iota // takes any value, or is of a type that the database must judge
	Bool
	Integer
	Double
	Text
	JSON
	Time // its values are Unix milliseconds
)

// KindOf returns the kind of column that suits a rule's column.
func KindOf(t epl.TypeKind) Kind {
	switch t {
	case epl.TypeBool:
		return Bool
	case epl.TypeInt, epl.TypeLong:
		return Integer
	case epl.TypeDouble:
		return Double
	case epl.TypeString:
		return Text
	case epl.TypeList, epl.TypeMap, epl.TypeEvent:
		return JSON
	default:
		return Dynamic
	}
}

var scalarTypes = [...]*epl.Type{Bool: {Kind: epl.TypeBool}, Integer: {Kind: epl.TypeLong}, Double: {Kind: epl.TypeDouble}}

// An escaped backslash comes first, so that the text `\\u0000` is left alone.
var withoutEscapedNUL = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)

// Argument returns v as the driver should send it to a column. A value that the column would change,
// as MySQL rounds 1.5 to fit an integer, is Unfit.
func (d *Dialect) Argument(v epl.Value, column Column) (any, error) {
	switch kind := column.Kind; {
	case v.IsNull():
		return nil, nil
	case kind == Time && v.Kind() == epl.KindInt:
		return d.timeValue(time.UnixMilli(v.Int()).UTC()), nil
	case kind == JSON:
		text := string(matchtext.AppendValueJSON(nil, v))
		if d.noNUL && strings.Contains(text, `\u0000`) {
			text = withoutEscapedNUL.Replace(text)
		}
		return text, nil
	case kind == Integer && v.Kind() == epl.KindBool:
		if v.Bool() {
			return int64(1), nil
		}
		return int64(0), nil
	case kind == Bool || kind == Integer || kind == Double:
		converted, ok := scalarTypes[kind].Convert(v)
		if !ok {
			const longestQuote = 100
			return nil, Unfitf("%s does not fit the column %q, which holds values of type %s",
				matchtext.Truncate(string(matchtext.AppendValueJSON(nil, v)), longestQuote), column.Name, scalarTypes[kind])
		}
		return d.native(converted), nil
	case kind == Text || d.textOnly:
		return d.text(v), nil
	}
	return d.native(v), nil
}

func (d *Dialect) native(v epl.Value) any {
	switch v.Kind() {
	case epl.KindBool:
		return v.Bool()
	case epl.KindInt:
		return v.Int()
	case epl.KindFloat:
		if f := v.Float(); d.finite && (math.IsNaN(f) || math.IsInf(f, 0)) {
			return nil
		}
		return v.Float()
	default:
		return d.text(v)
	}
}

// text replaces what the database cannot store, lest one odd byte keep a line out of it.
func (d *Dialect) text(v epl.Value) string {
	text := strings.ToValidUTF8(matchtext.Text(v), "\uFFFD")
	if d.noNUL {
		return strings.ReplaceAll(text, "\x00", "\uFFFD")
	}
	return text
}
