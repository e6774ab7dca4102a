package text

import (
	"math"
	"math/bits"
	"slices"
	"strings"
)

// Scanner finds which of many literals occur in a text.
//
// It samples the text: a sieve reads a gram of some bytes at every stride-th place, and holds stride
// neighbouring grams of each of its literals, so that one of them is read wherever the literal lies.
// For "disk is full" with grams of 8 and a stride of 5, these are "disk is ", "isk is f", … " is full".
// A bit set turns most grams away; the rest are compared. An Aho-Corasick automaton is slower,
// as it must read every byte.
type Scanner struct {
	literals []string
	sieves   []sieve
	few      []int32 // literals that are quicker to look for one by one
}

// shapes are the sieves, quickest first. A literal joins the first in which it has uncrowded grams.
var shapes = [...]shape{{8, 5}, {4, 3}, {4, 2}, {8, 1}, {4, 1}, {2, 2}, {2, 1}, {1, 1}}

const (
	// crowd is how many literals may share a gram before others look for a finer sieve.
	crowd = 6
	// fewest is the number of literals at which a sieve beats strings.Contains for each.
	fewest = 3
	// golden spreads grams over the top bits of a word.
	golden = 0x9e3779b97f4a7c15
)

type shape struct{ gram, stride int }

type sieve struct {
	shape
	filter      []uint64 // a bit for each hash
	filterShift uint
	buckets     []int32 // where the entries of each hash start
	bucketShift uint
	entries     []entry
}

type entry struct {
	hash            uint64 // of the gram; no two grams share one
	literal, offset int32
}

// NewScanner returns a Scanner for the literals. It never finds an empty one.
func NewScanner(literals []string) *Scanner {
	var drafts [len(shapes)]draft
	for i, shape := range shapes {
		drafts[i] = draft{shape: shape, shared: map[uint64]int{}}
	}
	for id, literal := range literals {
		var best *draft
		bestOffset, least := 0, math.MaxInt
		for i := 0; i < len(drafts) && least >= crowd; i++ {
			if offset, sharers := drafts[i].rarest(literal); sharers < least {
				best, bestOffset, least = &drafts[i], offset, sharers
			}
		}
		if best != nil {
			best.add(int32(id), literal, bestOffset)
		}
	}
	s := &Scanner{literals: slices.Clone(literals)}
	for _, d := range drafts {
		if len(d.members) < fewest {
			s.few = append(s.few, d.members...)
		} else {
			s.sieves = append(s.sieves, d.finish())
		}
	}
	return s
}

// Scan appends the index of each literal that occurs in text, once.
func (s *Scanner) Scan(text string, found []int32) []int32 {
	start := len(found)
	for i := range s.sieves {
		v := &s.sieves[i]
		for at := v.candidate(text, 0); at >= 0; at = v.candidate(text, at+v.stride) {
			found = s.confirm(v, text, at, found, start)
		}
	}
	for _, id := range s.few {
		if strings.Contains(text, s.literals[id]) {
			found = append(found, id)
		}
	}
	return found
}

// candidate returns the first sampled place, from at on, whose gram passes the filter, or -1.
func (v *sieve) candidate(text string, at int) int {
	filter, shift, stride, multiplier := v.filter, v.filterShift&63, v.stride, v.multiplier()
	passes := func(word uint64) bool {
		bit := word * multiplier >> shift
		return filter[bit/64]&(1<<(bit%64)) != 0
	}
	for ; at+8 <= len(text); at += stride {
		if passes(load8(text[at : at+8])) {
			return at
		}
	}
	for ; at+v.gram <= len(text); at += stride {
		if passes(load(text, at)) {
			return at
		}
	}
	return -1
}

// confirm adds the literals that lie around a gram. It keeps found[start:] sorted, to tell repeats.
func (s *Scanner) confirm(v *sieve, text string, at int, found []int32, start int) []int32 {
	hash := v.hash(text, at)
	bucket := hash >> v.bucketShift
	for _, e := range v.entries[v.buckets[bucket]:v.buckets[bucket+1]] {
		if from := at - int(e.offset); e.hash == hash && from >= 0 && strings.HasPrefix(text[from:], s.literals[e.literal]) {
			if place, known := slices.BinarySearch(found[start:], e.literal); !known {
				found = slices.Insert(found, start+place, e.literal)
			}
		}
	}
	return found
}

// multiplier hashes a word. Its low zero bits push the bytes after the gram out of the product.
func (s shape) multiplier() uint64 { return golden << (uint(64-8*s.gram) & 63) }

func (s shape) hash(text string, at int) uint64 { return load(text, at) * s.multiplier() }

// load returns the eight bytes from at on, with zeros past the end.
func load(text string, at int) (word uint64) {
	if len(text) >= 8 {
		from := min(at, len(text)-8)
		return load8(text[from:]) >> (8 * uint(at-from))
	}
	for i := len(text) - 1; i >= at; i-- {
		word = word<<8 | uint64(text[i])
	}
	return word
}

func load8(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// draft is a sieve that is still taking literals.
type draft struct {
	shape
	members []int32
	entries []entry
	shared  map[uint64]int // the entries of each gram
}

// rarest returns where a literal's least shared grams start, and how many entries the worst of them
// has; math.MaxInt if the literal is too short.
func (d *draft) rarest(literal string) (offset, least int) {
	least = math.MaxInt
	for from := 0; from+d.gram+d.stride-1 <= len(literal) && least > 0; from++ {
		worst := 0
		for at := from; at < from+d.stride && worst < least; at++ {
			worst = max(worst, d.shared[d.hash(literal, at)])
		}
		if worst < least {
			offset, least = from, worst
		}
	}
	return offset, least
}

func (d *draft) add(id int32, literal string, offset int) {
	d.members = append(d.members, id)
	for at := offset; at < offset+d.stride; at++ {
		hash := d.hash(literal, at)
		d.shared[hash]++
		d.entries = append(d.entries, entry{hash, id, int32(at)})
	}
}

func (d *draft) finish() sieve {
	const spareBits = 7 // one gram in 128 at most passes the filter by chance
	bucketBits := uint(bits.Len(uint(len(d.entries))))
	filterBits := max(bucketBits+spareBits, 15)
	v := sieve{
		shape:  d.shape,
		filter: make([]uint64, 1<<filterBits/64), filterShift: 64 - filterBits,
		buckets: make([]int32, 1<<bucketBits+1), bucketShift: 64 - bucketBits,
		entries: make([]entry, len(d.entries)),
	}
	for _, e := range d.entries {
		bit := e.hash >> v.filterShift
		v.filter[bit/64] |= 1 << (bit % 64)
		v.buckets[e.hash>>v.bucketShift]++
	}
	for i := 1; i < len(v.buckets); i++ {
		v.buckets[i] += v.buckets[i-1]
	}
	for _, e := range d.entries {
		start := &v.buckets[e.hash>>v.bucketShift]
		*start--
		v.entries[*start] = e
	}
	return v
}
