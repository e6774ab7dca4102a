package binding

import (
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
)

// MaxDepth is how deeply lists and maps may nest in a value; anything deeper is null.
// Real records stay under ten levels, and the engine's stored format allows 200.
const MaxDepth = 100

// Fields is a map in a record, read only as far as rules need.
type Fields interface {
	// Get returns the value under exactly this name, or null.
	Get(name string) epl.Value
	// Nested returns the map under this name, or nil. It is valid until the next call.
	Nested(name string) Fields
	// All returns the whole map.
	All() epl.Value
}

// Find looks a name up as it stands, then with its dots as steps into nested maps.
func Find(fields Fields, name string) epl.Value {
	v := fields.Get(name)
	for dot := 0; v.IsNull(); dot++ {
		next := strings.IndexByte(name[dot:], '.')
		if next < 0 {
			break
		}
		dot += next
		if nested := fields.Nested(name[:dot]); nested != nil {
			v = Find(nested, name[dot+1:])
		}
	}
	return v
}

func all(fields Fields) epl.Value {
	if fields == nil {
		return epl.Map()
	}
	return fields.All()
}

// Pairs is Fields over keys and values in turn.
type Pairs []epl.Value

// Get implements Fields.
func (p *Pairs) Get(name string) epl.Value {
	pairs := *p
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i].Str() == name {
			return pairs[i+1]
		}
	}
	return epl.Value{}
}

// Nested implements Fields.
func (p *Pairs) Nested(name string) Fields {
	if v := p.Get(name); v.Kind() == epl.KindMap {
		nested := Pairs(v.Items())
		return &nested
	}
	return nil
}

// All implements Fields.
func (p *Pairs) All() epl.Value { return epl.Map(*p...) }
