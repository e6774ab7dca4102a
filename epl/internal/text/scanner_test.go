package text

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestScannerAgreesWithContains(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"a", "b", "\x00", "é", "ab", "aaaa", "connection to "}
	for range 400 {
		literals := make([]string, r.IntN(1<<r.IntN(10)))
		for i := range literals {
			literals[i] = randomText(r, pieces, 8)
		}
		scanner := NewScanner(literals)
		for range 30 {
			text := randomText(r, pieces, 5) + randomText(r, slices.Concat(pieces, literals), 3) + randomText(r, pieces, 2)
			want := []int32{3} // what the caller had stays, and hides nothing
			for i, literal := range literals {
				if literal != "" && strings.Contains(text, literal) {
					want = append(want, int32(i))
				}
			}
			got := scanner.Scan(text, []int32{3})
			if slices.Sort(got[1:]); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", literals, text, got, want)
			}
		}
	}
}

func TestScanDoesNotAllocate(t *testing.T) {
	literals, lines := logWorkload()
	scanner, found := NewScanner(literals), make([]int32, 0, len(literals))
	text := strings.Join(lines, "\n")
	if n := testing.AllocsPerRun(3, func() { found = scanner.Scan(text, found[:0]) }); n != 0 || len(found) == 0 {
		t.Errorf("%v allocations for %d literals", n, len(found))
	}
}

// logWorkload returns 48 phrases, and lines of about 70 bytes of which one in 60 holds one.
func logWorkload() (literals, lines []string) {
	r := rand.New(rand.NewPCG(7, 8))
	words := strings.Fields("kernel session socket volume cache worker lease replica cursor buffer handshake snapshot mount quorum index token")
	faults, states := strings.Fields("refused expired corrupted missing stalled denied"), strings.Fields("opened closed ready renewed")
	for i, word := range words {
		literals = append(literals, word+" "+faults[i%6], word+" "+faults[(i+1)%6], word+" "+faults[(i+2)%6]+" after ")
	}
	for range 4096 {
		state := states[r.IntN(4)]
		if r.IntN(100) < 3 {
			state = faults[r.IntN(6)]
		}
		lines = append(lines, fmt.Sprintf("pid=%d %sd: %s %s after %d ms, peer %016x",
			r.IntN(65536), words[r.IntN(16)], words[r.IntN(16)], state, r.IntN(5000), r.Uint64()))
	}
	return literals, lines
}

func BenchmarkScan(b *testing.B) {
	phrases, lines := logWorkload()
	var many []string
	for i := range 10_000 {
		many = append(many, fmt.Sprintf("kernel opened after %d ms", i))
	}
	for name, literals := range map[string][]string{
		"phrases": phrases, "one": phrases[:1], "shared prefix": many,
		"with short": append([]string{"!", "OOM", "EIO", "404", "panic", "fatal", "error", "timeout", "denied"}, phrases...),
	} {
		scanner, found := NewScanner(literals), make([]int32, 0, 64)
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				found = scanner.Scan(lines[i%4096], found[:0])
			}
		})
	}
}
