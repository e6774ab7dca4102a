package result

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/eval"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// outlet applies distinct, order by and limit to the rows that are given together. New rows go before removed ones.
type outlet struct {
	query         *ir.Query
	sink          func(*Row)
	limit, offset eval.Eval
	direct        bool // nothing needs the rows side by side
	rows          [2][][]value.Value
	arena         value.Arena
	row           Row
	encoded       []byte
}

func newOutlet(q *ir.Query, b *eval.Builder, sink func(*Row)) outlet {
	direct := !q.Removals && !q.Distinct && q.OrderBy == nil && q.Limit == nil && q.Offset == nil && q.Output == nil
	return outlet{query: q, sink: sink, limit: b.Value(q.Limit), offset: b.Value(q.Offset), direct: direct}
}

func side(removed bool) int {
	if removed {
		return 1
	}
	return 0
}

func (o *outlet) add(values []value.Value, removed bool) {
	if o.direct {
		o.row.Values = values
		o.sink(&o.row)
		return
	}
	o.rows[side(removed)] = append(o.rows[side(removed)], o.arena.KeepAll(values))
}

func (o *outlet) empty() bool { return len(o.rows[0])+len(o.rows[1]) == 0 }

func (o *outlet) discard() {
	const usual = 1 << 10
	for i, rows := range o.rows {
		if o.rows[i] = rows[:0]; cap(rows) > usual {
			o.rows[i] = nil // or it would keep the arena's old blocks alive
		}
	}
	o.arena.Reset()
}

func (o *outlet) flush() {
	if o.empty() {
		return
	}
	for i, rows := range o.rows {
		for _, values := range o.arrange(rows) {
			o.row.Values, o.row.Removed = values[:len(o.query.Columns)], i == 1
			o.sink(&o.row)
		}
	}
	o.discard()
}

func (o *outlet) arrange(rows [][]value.Value) [][]value.Value {
	width := len(o.query.Columns)
	if o.query.OrderBy != nil {
		slices.SortStableFunc(rows, func(a, b []value.Value) int {
			for i, order := range o.query.OrderBy {
				if c := value.Compare(a[width+i], b[width+i]); c != 0 && order.Descending {
					return -c
				} else if c != 0 {
					return c
				}
			}
			return 0
		})
	}
	if o.query.Distinct && len(rows) > 1 {
		rows = o.distinct(rows)
	}
	if o.offset != nil {
		rows = rows[min(max(0, o.offset().Int()), int64(len(rows))):]
	}
	if o.limit != nil {
		if n := o.limit(); !n.IsNull() && n.Int() >= 0 {
			rows = rows[:min(n.Int(), int64(len(rows)))]
		}
	}
	return rows
}

// distinct drops the rows whose columns an earlier one has. It finds them through a table of their places.
func (o *outlet) distinct(rows [][]value.Value) [][]value.Value {
	width, kept := len(o.query.Columns), rows[:0]
	places := make([]int32, 1<<bits.Len(uint(2*len(rows))))
	for _, values := range rows {
		o.encoded = value.Append(o.encoded[:0], value.List(values[:width]))
		for at := maphash.Bytes(distinctSeed, o.encoded); ; at++ {
			if place := &places[at&uint64(len(places)-1)]; *place == 0 {
				kept = append(kept, values)
				*place = int32(len(kept))
				break
			} else if slices.EqualFunc(kept[*place-1][:width], values[:width], value.Identical) {
				break
			}
		}
	}
	return kept
}

var distinctSeed = maphash.MakeSeed()
