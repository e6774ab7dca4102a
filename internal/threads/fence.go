package threads

// cacheLine is enough padding to keep two threads from writing to one.
const cacheLine = 128

// fence is unused memory between what is allocated before it and after it.
//
// An engine is hundreds of small objects, many of which are written at every event. Go lays objects of one size
// side by side, so the last ones made for one partition would share cache lines with the first ones of the next,
// and two cores would take those lines from each other all the time.
type fence struct {
	plain    [][]byte
	pointers [][]*byte // Go keeps objects with pointers apart from those without
}

func newFence() (f fence) {
	const word, largest = 8, 512
	for size := word; size <= largest; size += word {
		for range (cacheLine + size - 1) / size {
			f.plain, f.pointers = append(f.plain, make([]byte, size)), append(f.pointers, make([]*byte, size/word))
		}
	}
	return f
}
