package state

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// Image is a copy of a Store that describes itself: slabs, fields and indexes are restored by name,
// so their order and offsets may change between releases. Its fields are a stored format.
type Image struct {
	Bytes     int64
	Slabs     []SlabImage
	Indexes   []IndexImage
	TimerBase int64
	Postponed int64
	Wheel     []WheelImage
}

// SlabImage holds a slab's records, free ones included.
type SlabImage struct {
	Name             string
	Layout           []Slot
	Size             uint32
	Used, Free, Live uint32
	Turns            *turns
	data             []byte // stored apart, so that it need not be copied to be encoded
}

// IndexImage lists the records of an index.
type IndexImage struct {
	Name    string
	IDs     []ID
	Size    int      // in buckets; it counts toward the rule's limit, which a restart must not move
	buckets []bucket // until Finish
}

// WheelImage is an occupied slot of the timer wheel.
type WheelImage struct {
	Level, Slot int
	First       ID
}

// Image copies the store, as quickly as memory allows. Finish does the rest.
func (s *Store) Image() *Image {
	s.Sweep()
	image := &Image{Bytes: s.bytes, TimerBase: s.Timers.base, Postponed: s.Timers.postponed}
	for _, slab := range s.slabs {
		if slab.used == 0 {
			continue
		}
		saved := SlabImage{Name: slab.name, Layout: slab.layout, Size: slab.size, Used: slab.used, Free: slab.free, Live: slab.live}
		if t := slab.turns; t != nil {
			saved.Turns = &turns{t.Newest, slices.Clone(t.Following), slices.Clone(t.Spare), t.Shift}
		}
		saved.data = make([]byte, int(slab.used)*int(slab.size))
		for i, chunk := range slab.chunks {
			copy(saved.data[i*slab.chunkSize():], unsafe.Slice((*byte)(chunk), slab.chunkSize()))
		}
		image.Slabs = append(image.Slabs, saved)
	}
	for _, index := range s.indexes {
		if len(index.buckets) > 0 {
			image.Indexes = append(image.Indexes, IndexImage{Name: index.name, Size: len(index.buckets), buckets: slices.Clone(index.buckets)})
		}
	}
	for level, slots := range s.Timers.levels {
		for slot := 0; slots != nil && slot < wheelSlots; slot++ {
			if slots[slot] != 0 {
				image.Wheel = append(image.Wheel, WheelImage{level, slot, slots[slot]})
			}
		}
	}
	return image
}

// Finish readies the image for encoding. It does not touch the store.
func (image *Image) Finish() {
	for i := range image.Indexes {
		if index := &image.Indexes[i]; index.buckets != nil {
			index.IDs, index.buckets = idsIn(index.buckets, 0), nil
		}
	}
}

// Restore fills an empty store from an image. After an error the store is empty again.
// A derived index that the image lacks stays empty, for its owner to fill.
func (s *Store) Restore(image *Image) error {
	image.Finish()
	for _, saved := range image.Slabs {
		if err := s.restoreSlab(&saved); err != nil {
			s.Reset()
			return err
		}
	}
	for _, saved := range image.Indexes {
		if i := slices.IndexFunc(s.indexes, func(x *Index) bool { return x.name == saved.Name }); i >= 0 {
			s.indexes[i].restore(saved)
		}
	}
	t := &s.Timers
	t.base, t.postponed = image.TimerBase, image.Postponed
	for _, saved := range image.Wheel {
		if t.levels[saved.Level] == nil {
			t.levels[saved.Level] = new([wheelSlots]ID)
		}
		t.levels[saved.Level][saved.Slot] = saved.First
		t.occupied[saved.Level] |= 1 << saved.Slot
	}
	_, _, t.Wake = t.earliest()
	return nil
}

func (x *Index) restore(saved IndexImage) {
	x.rebuild(saved.IDs, saved.Size)
	for i := 0; x.watcher != nil && i < len(saved.IDs); i++ {
		x.aimAt(x.slab.At(saved.IDs[i]))
		x.watcher(x.hash, true)
	}
}

func (s *Store) restoreSlab(saved *SlabImage) error {
	if saved.Layout == nil && saved.Name == blobName(classOf(int(saved.Size))) {
		s.blobSlab(classOf(int(saved.Size)))
	}
	i := slices.IndexFunc(s.slabs, func(slab *Slab) bool { return slab.name == saved.Name })
	if i < 0 {
		return fmt.Errorf("the rule no longer keeps %q", saved.Name)
	}
	slab := s.slabs[i]
	data, err := slab.rearrange(saved)
	if err != nil {
		return err
	}
	if (slab.turns == nil) != (saved.Turns == nil) || saved.Turns != nil && saved.Turns.Shift != slab.shift {
		return fmt.Errorf("%q is no longer kept in the same way", saved.Name)
	} else if t := saved.Turns; t != nil {
		*slab.turns = turns{t.Newest, slices.Clone(t.Following), slices.Clone(t.Spare), t.Shift}
	}
	for ; len(data) > 0; data = data[min(len(data), slab.chunkSize()):] {
		chunk := make([]byte, slab.chunkSize())
		copy(chunk, data)
		slab.chunks = append(slab.chunks, unsafe.Pointer(unsafe.SliceData(chunk)))
	}
	slab.used, slab.free, slab.live = saved.Used, saved.Free, saved.Live
	s.bytes += slab.Bytes()
	return nil
}

// rearrange returns the saved records in the slab's own layout.
func (s *Slab) rearrange(saved *SlabImage) ([]byte, error) {
	s.settle()
	if saved.Size == s.size && slices.Equal(saved.Layout, s.layout) {
		return saved.data, nil
	}
	for _, pair := range [2][2][]Slot{{saved.Layout, s.layout}, {s.layout, saved.Layout}} {
		for _, slot := range pair[0] {
			if !slot.Derived && findSlot(pair[1], slot) < 0 {
				return nil, fmt.Errorf("the field %q of %q has changed", slot.Name, s.name)
			}
		}
	}
	size, savedSize := int(s.size), int(saved.Size)
	data := make([]byte, int(saved.Used)*size)
	for _, slot := range s.layout {
		if from := findSlot(saved.Layout, slot); from >= 0 {
			to, from := int(slot.Offset), int(saved.Layout[from].Offset)
			for i := range int(saved.Used) {
				copy(data[i*size+to:][:slot.Size], saved.data[i*savedSize+from:])
			}
		}
	}
	for id := saved.Free; id != 0; {
		next := *(*ID)(unsafe.Pointer(&saved.data[int(id-1)*savedSize]))
		*(*ID)(unsafe.Pointer(&data[int(id-1)*size])), id = next, next
	}
	return data, nil
}

func findSlot(layout []Slot, like Slot) int {
	return slices.IndexFunc(layout, func(slot Slot) bool { return slot.Name == like.Name && slot.Size == like.Size })
}

// Records returns the bytes of the slab's records.
func (s *SlabImage) Records() []byte { return s.data }

// TakeRecords gives a decoded image its records, from a function that returns the next bytes.
// It reports whether there were enough.
func (s *SlabImage) TakeRecords(next func(int) []byte) bool {
	size := int(s.Used) * int(s.Size)
	s.data = next(size)
	return len(s.data) == size
}

// Kind says what the records are, for people. It is "" for the record that every rule has.
func (s *SlabImage) Kind() string {
	name, _, _ := strings.Cut(s.Name, " #")
	if s.Layout == nil && strings.HasPrefix(name, "texts") {
		return "long texts"
	} else if name == rootName {
		return ""
	}
	return name
}
