// Package recent passes a fast stream to slow readers. It keeps the newest few items of each topic, and
// readers come for what they have not seen. The writer never waits for a reader, which is told how many it missed.
// Since each topic has its own room, a busy one does not crowd out a quiet one.
package recent

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// A topic keeps a screenful or two, and at least its newest item however large.
const (
	itemsPerTopic = 100
	bytesPerTopic = 64 << 10
)

// Item is what a Feed holds. It must not change once it has been added.
type Item interface{ Size() int64 }

// Feed is safe for concurrent use, and its zero value is ready.
type Feed[T Item] struct {
	mu     sync.Mutex
	added  uint64
	topics map[string]*topic[T]
}

type topic[T Item] struct {
	added uint64
	bytes int64
	kept  []numbered[T]
}

type numbered[T Item] struct {
	number uint64
	item   T
}

// Add appends items, each to the topic that topicOf names.
func (f *Feed[T]) Add(items []T, topicOf func(T) string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.topics == nil {
		f.topics = map[string]*topic[T]{}
	}
	for _, item := range items {
		name := topicOf(item)
		t := f.topics[name]
		if t == nil {
			t = &topic[T]{}
			f.topics[name] = t
		}
		f.added++
		t.added++
		t.kept, t.bytes = append(t.kept, numbered[T]{f.added, item}), t.bytes+item.Size()
		for len(t.kept) > itemsPerTopic || len(t.kept) > 1 && t.bytes > bytesPerTopic {
			t.bytes -= t.kept[0].item.Size()
			t.kept[0] = numbered[T]{}
			t.kept = t.kept[1:]
		}
	}
}

// Keep forgets the topics that are not wanted.
func (f *Feed[T]) Keep(wanted func(topic string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.topics, func(name string, _ *topic[T]) bool { return !wanted(name) })
}

// Added returns how many items there have ever been.
func (f *Feed[T]) Added() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.added
}

// Cursor is a reader's place in one topic, or in all of them.
type Cursor struct {
	Topic string // "" for all

	begun        bool
	number, seen uint64
}

// Read returns the newest items that the cursor has not passed, oldest first and at most limit, and moves it
// to the end. Missed counts those that it passed over, which at the first Read is none.
func (f *Feed[T]) Read(c *Cursor, limit int) (items []T, missed uint64) {
	fresh, added, number := f.after(c, limit)
	slices.SortFunc(fresh, func(a, b numbered[T]) int { return cmp.Compare(a.number, b.number) })
	for _, n := range fresh[max(0, len(fresh)-limit):] {
		items = append(items, n.item)
	}
	if accounted := c.seen + uint64(len(items)); c.begun && added > accounted {
		missed = added - accounted
	}
	c.begun, c.number, c.seen = true, number, added
	return items, missed
}

// after copies each topic's share of the limit, so that the writer is held up for no more than a screenful.
func (f *Feed[T]) after(c *Cursor, limit int) (fresh []numbered[T], added, number uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var news [][]numbered[T]
	for name, t := range f.topics {
		if name == c.Topic {
			added = t.added
		} else if c.Topic != "" {
			continue
		}
		if first, _ := slices.BinarySearchFunc(t.kept, c.number+1, func(n numbered[T], number uint64) int { return cmp.Compare(n.number, number) }); first < len(t.kept) {
			news = append(news, t.kept[first:])
		}
	}
	if c.Topic == "" {
		added = f.added
	}
	slices.SortFunc(news, func(a, b []numbered[T]) int { return cmp.Compare(len(a), len(b)) })
	for i, kept := range news {
		share := max(1, (limit-len(fresh))/(len(news)-i))
		fresh = append(fresh, kept[max(0, len(kept)-share):]...)
	}
	return fresh, added, f.added
}
