package document

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

var scanners = sync.Pool{New: func() any { return new(fastjson.Scanner) }}

func init() {
	decoder.Register("json", func(s Settings) (decoder.Protocol, error) {
		h, err := newShape(s, "json")
		if err != nil {
			return decoder.Protocol{}, err
		}
		return h.protocol(func() decoder.Decoder { return decoder.Func(h.decodeJSON) }), nil
	})
}

// decodeJSON takes objects, in a list or one after another.
func (h *shape) decodeJSON(frame []byte, out *decoder.Output) error {
	frame, err := withoutMark(frame)
	if err != nil || !utf8.Valid(frame) {
		return errNotUTF8
	} else if len(frame) > maxValues && countAll(frame, ",", "{", "[") > maxValues {
		return errTooMany
	}
	scanner := scanners.Get().(*fastjson.Scanner)
	defer scanners.Put(scanner)
	scanner.InitBytes(frame)
	for scanner.Next() {
		values := []*fastjson.Value{scanner.Value()}
		if list, err := values[0].Array(); err == nil {
			values = list
		}
		for _, value := range values {
			plain, err := fromJSON(value, 0)
			if err != nil {
				return err
			}
			r, ok := plain.(record)
			if !ok {
				return fmt.Errorf("a record must be a JSON object, but this is of type %s", value.Type())
			}
			if err := h.emit(r, out); err != nil {
				return err
			}
		}
	}
	if err := scanner.Error(); err != nil {
		return fmt.Errorf("this is not JSON: %w", err)
	}
	return nil
}

func fromJSON(value *fastjson.Value, depth int) (plain any, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch value.Type() {
	case fastjson.TypeObject:
		r := make(record, value.GetObject().Len())
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			if err == nil {
				r[string(key)], err = fromJSON(member, depth+1)
			}
		})
		return r, err
	case fastjson.TypeArray:
		list := make([]any, len(value.GetArray()))
		for i, item := range value.GetArray() {
			if list[i], err = fromJSON(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case fastjson.TypeString:
		return string(value.GetStringBytes()), nil
	case fastjson.TypeNumber:
		return jsonNumber(value.String())
	case fastjson.TypeTrue, fastjson.TypeFalse:
		return value.GetBool(), nil
	default:
		return nil, nil
	}
}

// jsonNumber keeps an integer past 64 bits as text, since it is an id that rounding would spoil.
func jsonNumber(text string) (any, error) {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		} else if errors.Is(err, strconv.ErrRange) {
			return text, nil
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a number", text)
	}
	return number, nil
}
