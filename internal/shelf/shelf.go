// Package shelf is a small durable map that remembers the order in which its keys were set.
//
// All of it is in memory. Each change is an entry of a journal log, which is rewritten
// whenever most of it has become history, so the log stays in proportion to the map.
package shelf

import (
	"container/list"
	"context"
	"fmt"
	"iter"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// The kinds of log entry. A change of format takes new ones.
const (
	setEntry    = 1
	deleteEntry = 2
)

// minHistory keeps a small shelf from being rewritten at every change.
const minHistory = 1024

// Shelf is not safe for concurrent use.
type Shelf struct {
	log   *journal.Log
	order list.List // of *item, oldest first
	byKey map[string]*list.Element
	bytes int64
}

type item struct {
	key   string
	value []byte
}

// Open reads the shelf of that name, which is empty if it is new.
func Open(ctx context.Context, client storage.Client, name string, onDamage func(journal.Damage)) (*Shelf, error) {
	log, err := journal.Open(ctx, client, name, onDamage)
	if err != nil {
		return nil, err
	}
	s := &Shelf{log: log, byKey: map[string]*list.Element{}}
	var malformed error
	err = log.Read(ctx, 0, func(_ uint64, entry []byte) bool {
		r := wire.NewReader(entry)
		switch kind, key := r.Uint(), r.Text(); kind {
		case setEntry:
			s.set(key, append([]byte(nil), r.Rest()...))
		case deleteEntry:
			s.remove(key)
		default:
			r.Fail()
		}
		malformed = r.Err()
		return malformed == nil
	})
	if malformed != nil {
		return nil, fmt.Errorf("reading %q: %w", name, malformed)
	}
	return s, err
}

// Len returns the number of keys.
func (s *Shelf) Len() int { return len(s.byKey) }

// Bytes returns the size of all the values.
func (s *Shelf) Bytes() int64 { return s.bytes }

// Get returns a key's value, or nil.
func (s *Shelf) Get(key string) []byte {
	if element := s.byKey[key]; element != nil {
		return element.Value.(*item).value
	}
	return nil
}

// All yields the keys and values, oldest first. The loop may delete the key that it is at.
func (s *Shelf) All() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for element := s.order.Front(); element != nil; {
			current := element.Value.(*item)
			element = element.Next()
			if !yield(current.key, current.value) {
				return
			}
		}
	}
}

// Set makes key the newest, and keeps value, which must not change afterwards.
func (s *Shelf) Set(key string, value []byte) {
	s.set(key, value)
	s.record(setEntry, key, value)
}

// Delete removes key, and reports whether it was there.
func (s *Shelf) Delete(key string) bool {
	found := s.remove(key)
	if found {
		s.record(deleteEntry, key, nil)
	}
	return found
}

// Commit returns once every earlier change is durable.
func (s *Shelf) Commit(ctx context.Context) error {
	if first, next := s.log.Bounds(); next-first > uint64(2*s.Len()+minHistory) {
		for key, value := range s.All() {
			s.record(setEntry, key, value)
		}
		s.log.Truncate(next)
	}
	return s.log.Commit(ctx)
}

func (s *Shelf) record(kind uint64, key string, value []byte) {
	var header wire.Writer
	header.Uint(kind)
	header.Text(key)
	s.log.Append(header, value)
}

func (s *Shelf) set(key string, value []byte) {
	s.remove(key)
	s.byKey[key] = s.order.PushBack(&item{key: key, value: value})
	s.bytes += int64(len(value))
}

func (s *Shelf) remove(key string) bool {
	element := s.byKey[key]
	if element == nil {
		return false
	}
	delete(s.byKey, key)
	s.bytes -= int64(len(s.order.Remove(element).(*item).value))
	return true
}
