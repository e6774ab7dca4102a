package state

import (
	"unsafe"

	"github.com/otelcol-reflex/reflex/epl/internal/types"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Field holds a value of one type, or null.
type Field struct {
	offset uint32
	form   form
	store  *Store
}

type form uint8

// A number is followed by a byte that says that it is there; a boolean is that byte alone.
const (
	formText form = iota
	formLong
	formDouble
	formInt
	formBool
	formEncoded // a cell with the value's encoding
)

// Field declares a field for values of a type.
func (s *Slab) Field(name string, t *types.Type) *Field {
	f, size := &Field{store: s.store}, uint32(unsafe.Sizeof(cell{}))
	switch t.Kind {
	case types.KindBool, types.KindNull:
		f.form, size = formBool, 1
	case types.KindInt:
		f.form, size = formInt, 5
	case types.KindLong:
		f.form, size = formLong, 9
	case types.KindDouble:
		f.form, size = formDouble, 9
	case types.KindString:
		f.form = formText
	default:
		f.form = formEncoded
	}
	f.offset = s.declare(name+" "+t.String(), size)
	if f.form == formText || f.form == formEncoded {
		s.cells = append(s.cells, f.offset)
	}
	return f
}

// Get reads the field. Text is borrowed from the record: short text changes when the field is next set.
func (f *Field) Get(r Rec) value.Value {
	p := unsafe.Add(r, f.offset)
	switch f.form {
	case formText:
		if c := (*cell)(p); c.b != 0 {
			return value.String(f.store.text(c))
		}
	case formLong:
		if *(*byte)(unsafe.Add(p, 8)) != 0 {
			return value.Int(*(*int64)(p))
		}
	case formDouble:
		if *(*byte)(unsafe.Add(p, 8)) != 0 {
			return value.Float(*(*float64)(p))
		}
	case formInt:
		if *(*byte)(unsafe.Add(p, 4)) != 0 {
			return value.Int(int64(*(*int32)(p)))
		}
	case formBool:
		if b := *(*byte)(p); b != 0 {
			return value.Bool(b == 2)
		}
	case formEncoded:
		if c := (*cell)(p); c.b != 0 {
			text := f.store.text(c)
			v, _, _ := value.Decode(unsafe.Slice(unsafe.StringData(text), len(text))) // we wrote it
			return v
		}
	}
	return value.Null
}

// Set writes the field, copying the value.
func (f *Field) Set(r Rec, v value.Value) {
	p := unsafe.Add(r, f.offset)
	var present byte
	if !v.IsNull() {
		present = 1
	}
	switch f.form {
	case formLong, formDouble:
		*(*int64)(p), *(*byte)(unsafe.Add(p, 8)) = v.Int(), present
	case formInt:
		*(*int32)(p), *(*byte)(unsafe.Add(p, 4)) = int32(v.Int()), present
	case formBool:
		*(*byte)(p) = present + byte(v.Int())
	default:
		var fresh cell
		if present != 0 {
			fresh = f.store.newCell(f.textOf(v))
		}
		f.store.release((*cell)(p))
		*(*cell)(p) = fresh
	}
}

// textOf returns what a cell holds for v. An encoding is valid until the next call.
func (f *Field) textOf(v value.Value) string {
	if f.form == formText {
		return v.UncheckedStr()
	}
	f.store.scratch = value.Append(f.store.scratch[:0], v)
	return unsafe.String(unsafe.SliceData(f.store.scratch), len(f.store.scratch))
}

// Append adds an item to a list field, in constant time on average. Null counts as an empty list.
func (f *Field) Append(r Rec, item value.Value) {
	c := (*cell)(unsafe.Add(r, f.offset))
	if c.b == 0 {
		f.Set(r, value.List(nil))
	}
	text := f.store.text(c)
	f.store.scratch = append(value.Append(f.store.scratch[:0], item), text[len(text)-1]) // the list's end mark
	f.store.replaceTail(c, f.store.scratch)
}
