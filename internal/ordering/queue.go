package ordering

import (
	"bytes"
	"cmp"
	"container/heap"
	"slices"
	"unsafe"
)

// queue holds the waiting records in time order, ties by arrival. It merges batches, each sorted
// once if it needs it, so a record costs no allocation and gives the garbage collector no pointer.
type queue struct {
	chunks   chunkHeap
	arrivals uint64
	bytes    int64
	records  int
}

// chunk is what is left of one batch. Its items and data never change, so snapshots share them.
type chunk struct {
	head    int64 // items[0].time
	arrival uint64
	items   []item
	data    []byte
	bytes   int64
}

type item struct {
	time       int64
	start, end uint32
}

// push adds a batch, and keeps items.
func (q *queue) push(items []item, data []byte, sorted bool) {
	if len(items) == 0 {
		return
	}
	if !sorted {
		slices.SortFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.start, b.start)) })
	}
	size := int(unsafe.Sizeof(chunk{})) + len(items)*int(unsafe.Sizeof(item{})) + len(data)
	q.arrivals++
	q.insert(chunk{arrival: q.arrivals, items: items, data: bytes.Clone(data), bytes: int64(size)})
}

func (q *queue) insert(c chunk) {
	c.head = c.items[0].time
	q.bytes += c.bytes
	q.records += len(c.items)
	q.chunks = append(q.chunks, c)
	heap.Fix(&q.chunks, len(q.chunks)-1)
}

// oldest returns the time of the record that pop would give.
func (q *queue) oldest() (at int64, ok bool) {
	if len(q.chunks) == 0 {
		return 0, false
	}
	return q.chunks[0].head, true
}

// newest returns the time of the record that would be popped last.
func (q *queue) pop() []byte {
	c := &q.chunks[0]
	events := c.data[c.items[0].start:c.items[0].end]
	q.records--
	if c.items = c.items[1:]; len(c.items) == 0 {
		q.bytes -= c.bytes
		heap.Pop(&q.chunks)
		return events
	}
	c.head = c.items[0].time
	if h := q.chunks; len(h) > 1 && h.Less(1, 0) || len(h) > 2 && h.Less(2, 0) {
		heap.Fix(&q.chunks, 0)
	}
	return events
}

type chunkHeap []chunk

func (h chunkHeap) Len() int      { return len(h) }
func (h chunkHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h chunkHeap) Less(i, j int) bool {
	return h[i].head < h[j].head || h[i].head == h[j].head && h[i].arrival < h[j].arrival
}

// Push and Pop move no chunk through an interface, which would allocate: see insert and pop.
func (h *chunkHeap) Push(any) { panic("ordering: chunks are added by queue.insert") }
func (h *chunkHeap) Pop() any {
	last := len(*h) - 1
	(*h)[last] = chunk{}
	*h = (*h)[:last]
	return nil
}
