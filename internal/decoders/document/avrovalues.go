package document

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"time"

	"github.com/twmb/avro"

	"github.com/otelcol-reflex/reflex/internal/decoders/layout"
)

// maxUnpacked bounds the memory that a frame's values take. The costs are about those of Go's maps and slices.
const (
	maxUnpacked = 128 << 20
	mapCost     = 256
	memberCost  = 32
)

// unpacking is how many more bytes a frame's values may take.
type unpacking int

func (u *unpacking) spend(cost int) error {
	if *u -= unpacking(cost); *u < 0 {
		return fmt.Errorf("it unpacks to over %d MiB", maxUnpacked>>20)
	}
	return nil
}

// meters charge for each container as soon as it is decoded. To count afterwards would be too late: a record can
// take no bytes at all, so a schema of 2 KB can describe gigabytes.
func (u *unpacking) meters() (options []avro.SchemaOpt) {
	charge := func(value any, _ *avro.SchemaNode) (any, error) {
		if r, ok := value.(record); ok {
			return r, u.spend(mapCost + memberCost*len(r))
		}
		list, _ := value.([]any)
		return value, u.spend(memberCost * (1 + len(list)))
	}
	for _, container := range []string{"record", "map", "array"} {
		options = append(options, avro.CustomType{AvroType: container, Decode: charge})
	}
	return options
}

// plain gives times as milliseconds, as rules have them, and bytes in hexadecimal.
func (u *unpacking) plain(value any, depth int) (plain any, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch v := value.(type) {
	case nil, bool, int64, float64:
	case string:
		err = u.spend(len(v))
	case int32:
		return int64(v), nil
	case float32:
		return layout.Widen(v), nil
	case time.Time:
		return v.UnixMilli(), nil
	case time.Duration:
		return v.Milliseconds(), nil
	case *big.Rat:
		number, _ := v.Float64() // the nearest will do
		return number, nil
	case []byte:
		return u.plain(hex.EncodeToString(v), depth)
	case [16]byte:
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]), nil
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = u.plain(v[i], depth+1)
		}
	case record:
		for key, member := range v {
			if v[key], err = u.plain(member, depth+1); err == nil {
				err = u.spend(len(key))
			}
			if err != nil {
				break
			}
		}
	default:
		return fmt.Sprint(v), nil
	}
	return value, err
}
