package state

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// Index finds a slab's records by the values of some of their fields, and optionally by an owner.
// Null is a key like any other. The keys live in the records alone.
//
// A bucket holds six ids, a byte of each one's hash, and a count of the keys that passed it by for a
// later bucket. A search stops at a count of zero, so removal needs no tombstones.
// The hash is seeded at random, and nothing can list an index, so no output depends on it.
type Index struct {
	buckets []bucket
	count   int
	slab    *Slab
	keys    []*Field
	owner   Owner
	name    string
	oneText bool
	watcher func(hash uint64, added bool)

	// The key last looked for.
	probe      []cell
	probeKey   []value.Value
	probeOwner ID
	hash       uint64
	recordKey  []value.Value
}

type bucket struct {
	tags   [bucketSlots]byte
	passed uint16
	ids    [bucketSlots]ID
}

const (
	bucketSlots = 6
	bucketBytes = int64(unsafe.Sizeof(bucket{}))
	lowBits     = 0x010101010101
	highBits    = 0x808080808080
)

var (
	textSeed = maphash.MakeSeed()
	seeds    = [3]uint64{rand.Uint64(), rand.Uint64() | 1<<63, rand.Uint64() | 1}
)

// NewIndex declares an index.
func (s *Slab) NewIndex(name string, owner Owner, keys ...*Field) *Index {
	x := &Index{
		slab: s, keys: keys, owner: owner, name: s.store.names.unique(s.name + " by " + name),
		probe: make([]cell, len(keys)), recordKey: make([]value.Value, len(keys)), oneText: len(keys) == 1 && keys[0].form == formText,
	}
	s.store.indexes = append(s.store.indexes, x)
	return x
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func hashOf(owner ID) uint64            { return seeds[0] + uint64(owner)*seeds[2] }
func (c *cell) stir(hash uint64) uint64 { return mix(c.a^hash, c.b^seeds[1]) }
func finish(hash uint64) uint64         { return mix(hash, seeds[2]) }

// aim makes a key the one that is looked for.
func (x *Index) aim(owner ID, key []value.Value) {
	if !x.owner.kept {
		owner = 0
	}
	hash := hashOf(owner)
	for i, field := range x.keys {
		var c cell
		switch v := key[i]; {
		case v.IsNull():
		case field.form == formText && len(v.UncheckedStr()) <= inlineBytes:
			c = inlineCell(v.UncheckedStr())
		case field.form == formInt || field.form == formLong:
			c = cell{uint64(v.Int()), 1}
		default:
			c = field.keyWords(v)
		}
		x.probe[i] = c
		hash = c.stir(hash)
	}
	x.hash, x.probeOwner, x.probeKey = finish(hash), owner, key
}

// keyWords stands for a value in two words: exactly, unless they are marked as a blob.
func (f *Field) keyWords(v value.Value) cell {
	switch f.form {
	case formText, formEncoded:
		text := f.textOf(v)
		if len(text) <= inlineBytes {
			return inlineCell(text)
		}
		return cell{maphash.String(textSeed, text), blobMark << markShift}
	case formDouble:
		if x := v.Float(); x == 0 {
			return cell{0, 1}
		} else if math.IsNaN(x) {
			return cell{0, 2}
		}
	default:
	}
	return cell{uint64(v.Int()), 1}
}

func (x *Index) aimAt(rec Rec) {
	if x.oneText {
		if c := (*cell)(unsafe.Add(rec, x.keys[0].offset)); !c.inBlob() {
			x.probe[0], x.probeOwner = *c, x.owner.Get(rec)
			x.hash = finish(c.stir(hashOf(x.probeOwner)))
			return
		}
	}
	for i, field := range x.keys {
		x.recordKey[i] = field.Get(rec)
	}
	x.aim(x.owner.Get(rec), x.recordKey)
}

func (x *Index) holdsProbe(rec Rec) bool {
	for i, field := range x.keys {
		probe := &x.probe[i]
		p := unsafe.Add(rec, field.offset)
		switch {
		case probe.inBlob():
			if c := (*cell)(p); !c.inBlob() || field.store.text(c) != field.textOf(x.probeKey[i]) {
				return false
			}
		case field.form == formText || field.form == formEncoded:
			if *(*cell)(p) != *probe {
				return false
			}
		case field.form == formInt:
			if uint64(*(*int32)(p)) != probe.a || uint64(*(*byte)(unsafe.Add(p, 4))) != probe.b {
				return false
			}
		case !value.Equal(field.Get(rec), x.probeKey[i]):
			return false
		}
	}
	return x.owner.Get(rec) == x.probeOwner
}

func (x *Index) tag() byte { return byte(x.hash>>56) | 0x80 }

// slotsWith has the high bit set in each byte that may equal tag. The lowest one surely does.
func (b *bucket) slotsWith(tag byte) uint64 {
	diff := *(*uint64)(unsafe.Pointer(b)) ^ lowBits*uint64(tag)
	return (diff - lowBits) &^ diff & highBits
}

// search returns the slot that holds the probe: the record id if that is known, else any with its key.
func (x *Index) search(id ID) (*bucket, int) {
	mask, tag := uint64(len(x.buckets)-1), x.tag()
	for step := range uint64(len(x.buckets)) {
		b := &x.buckets[(x.hash+step)&mask]
		for slots := b.slotsWith(tag); slots != 0; slots &= slots - 1 {
			slot := bits.TrailingZeros64(slots) >> 3
			if b.ids[slot] == id || id == 0 && x.holdsProbe(x.slab.At(b.ids[slot])) {
				return b, slot
			}
		}
		if b.passed == 0 {
			break
		}
	}
	return nil, 0
}

// Find returns the record with a key, or 0.
func (x *Index) Find(owner ID, key []value.Value) ID {
	if x.count == 0 {
		return 0
	}
	id, _ := x.locate(owner, key)
	return id
}

// locate aims at a key, and returns its record. One short text, the commonest key, is worth a loop of its own.
func (x *Index) locate(owner ID, key []value.Value) (ID, Rec) {
	if !x.oneText || key[0].IsNull() || len(key[0].UncheckedStr()) > inlineBytes {
		x.aim(owner, key)
		if b, slot := x.search(0); b != nil {
			return b.ids[slot], x.slab.At(b.ids[slot])
		}
		return 0, nil
	}
	if !x.owner.kept {
		owner = 0
	}
	c := inlineCell(key[0].UncheckedStr())
	hash := finish(c.stir(hashOf(owner)))
	x.hash = hash
	buckets, tag := x.buckets, x.tag()
	for step := range uint64(len(buckets)) {
		b := &buckets[(hash+step)&uint64(len(buckets)-1)]
		for slots := b.slotsWith(tag); slots != 0; slots &= slots - 1 {
			id := b.ids[bits.TrailingZeros64(slots)>>3]
			if rec := x.slab.At(id); *(*cell)(unsafe.Add(rec, x.keys[0].offset)) == c && x.owner.Get(rec) == owner {
				return id, rec
			}
		}
		if b.passed == 0 {
			break
		}
	}
	return 0, nil
}

// FindOrAdd returns the record with a key, making it if there is none.
func (x *Index) FindOrAdd(owner ID, key []value.Value) (id ID, rec Rec, added bool) {
	if id, rec = x.locate(owner, key); id != 0 {
		return id, rec, false
	}
	id, rec = x.slab.Alloc()
	x.owner.Set(rec, owner)
	for i, field := range x.keys {
		field.Set(rec, key[i])
	}
	x.insert(id)
	return id, rec, true
}

// Add indexes a record whose key is set. If the key is taken, it returns the holder and changes nothing.
func (x *Index) Add(id ID, rec Rec) (holder ID) {
	x.aimAt(rec)
	if b, slot := x.search(0); b != nil {
		return b.ids[slot]
	}
	x.insert(id)
	return 0
}

// Put indexes a record whose key is set, and returns the one that it replaces, or 0.
func (x *Index) Put(id ID, rec Rec) (replaced ID) {
	x.aimAt(rec)
	if b, slot := x.search(0); b != nil {
		replaced, b.ids[slot] = b.ids[slot], id
	} else {
		x.insert(id)
	}
	return replaced
}

// Remove takes a record out of the index, if it is there.
func (x *Index) Remove(id ID, rec Rec) {
	x.aimAt(rec)
	if b, slot := x.search(id); b != nil {
		x.vacate(b, slot)
	}
}

func (x *Index) vacate(b *bucket, slot int) {
	if b.tags[slot] = 0; x.watcher != nil {
		x.watcher(x.hash, false)
	}
	mask := uint64(len(x.buckets) - 1)
	for at := x.hash; &x.buckets[at&mask] != b; at++ {
		x.buckets[at&mask].passed--
	}
	const smallest = 64 // buckets; not worth shrinking
	if x.count--; len(x.buckets) > smallest && x.count < len(x.buckets)/4 {
		x.rebuild(x.ids(), len(x.buckets)/4)
	}
}

func (x *Index) insert(id ID) {
	if x.watcher != nil {
		x.watcher(x.hash, true)
	}
	if 2*(x.count+1) > 9*len(x.buckets) { // 4.5 of 6 slots
		x.rebuild(append(x.ids(), id), max(1, 2*len(x.buckets)))
		return
	}
	x.place(id)
}

func (x *Index) place(id ID) {
	mask := uint64(len(x.buckets) - 1)
	for at := x.hash; ; at++ {
		b := &x.buckets[at&mask]
		if free := b.slotsWith(0); free != 0 {
			slot := bits.TrailingZeros64(free) >> 3
			b.tags[slot], b.ids[slot] = x.tag(), id
			x.count++
			return
		}
		b.passed++
	}
}

func (x *Index) ids() []ID { return idsIn(x.buckets, x.count) }

func idsIn(buckets []bucket, count int) []ID {
	ids := make([]ID, 0, count+1)
	for i := range buckets {
		for slot, tag := range buckets[i].tags {
			if tag != 0 {
				ids = append(ids, buckets[i].ids[slot])
			}
		}
	}
	return ids
}

func (x *Index) rebuild(ids []ID, size int) {
	x.slab.store.bytes += int64(size-len(x.buckets)) * bucketBytes
	x.buckets, x.count = make([]bucket, size), 0
	// Reading the records in the order of their ids spares a cache miss for each.
	member := make([]uint64, x.slab.used/64+1)
	for _, id := range ids {
		member[id/64] |= 1 << (id % 64)
	}
	for i, word := range member {
		for ; word != 0; word &= word - 1 {
			id := ID(64*i + bits.TrailingZeros64(word))
			x.aimAt(x.slab.At(id))
			x.place(id)
		}
	}
}
