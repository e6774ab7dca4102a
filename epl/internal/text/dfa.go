package text

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// maxCells and maxWork bound a dfa's size (128 KiB) and the steps to build it (some milliseconds).
	maxCells = 1 << 16
	maxWork  = 1 << 20

	deadState = 0
)

// dfa tests a whole text with one table look-up for each character, where Go's regexp follows every
// alternative in turn. It is built in full beforehand, so matching writes nothing.
//
// Characters that the expression never tells apart form a class. A state is the offset of its row in next.
type dfa struct {
	ascii   [utf8.RuneSelf]uint16 // each character's class
	starts  []rune                // the first characters of ranges, in order,
	classes []uint16              // and each range's class
	width   int
	next    []uint16
	accepts []bool
}

func (d *dfa) match(s string) bool {
	state, next := d.width, d.next
	for i := 0; i < len(s) && state != deadState; {
		if c := s[i]; c < utf8.RuneSelf {
			state = int(next[state+int(d.ascii[c])])
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		state = int(next[state+int(d.classOf(r))])
		i += size
	}
	return d.accepts[state/d.width]
}

func (d *dfa) classOf(r rune) uint16 {
	after, _ := slices.BinarySearch(d.starts, r+1)
	return d.classes[after-1]
}

// dfaState is where the program may be after a character, of which only the kind is kept.
type dfaState struct {
	places   []uint32
	previous rune
}

// newDFA returns nil if the automaton would be too large.
func newDFA(program *syntax.Prog) *dfa {
	d := &dfa{}
	samples := d.classify(program)
	if samples == nil {
		return nil
	}
	d.width = len(samples)
	states := []dfaState{{}, {[]uint32{uint32(program.Start)}, -1}}
	offsets := map[string]uint16{}
	walk := newWalker(program)
	var places []uint32
	var key []byte
	for i := 0; i < len(states); i++ {
		if len(states)*d.width > maxCells || walk.steps > maxWork {
			return nil
		}
		from := states[i]
		d.accepts = append(d.accepts, walk.accepts(from.places, from.previous, -1))
		for _, r := range samples {
			if places = walk.step(places[:0], from, r); len(places) == 0 {
				d.next = append(d.next, deadState)
				continue
			}
			key = append(key[:0], byte(walk.kind(r)))
			for _, place := range places {
				key = binary.AppendUvarint(key, uint64(place))
			}
			offset, known := offsets[string(key)]
			if !known {
				offset = uint16(len(states) * d.width)
				offsets[string(key)] = offset
				states = append(states, dfaState{slices.Clone(places), walk.kind(r)})
			}
			d.next = append(d.next, offset)
		}
	}
	return d
}

// classify divides the characters into classes and returns one of each, or nil if that is too much work.
func (d *dfa) classify(program *syntax.Prog) (samples []rune) {
	d.starts = []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	var tests []*syntax.Inst
	for i := range program.Inst {
		inst := &program.Inst[i]
		if len(inst.Rune) == 0 {
			continue
		}
		tests = append(tests, inst)
		if len(inst.Rune) == 1 {
			for _, r := range cases(inst.Rune[0], syntax.Flags(inst.Arg)) {
				d.starts = append(d.starts, r, r+1)
			}
		}
		for j := 1; j < len(inst.Rune); j += 2 {
			d.starts = append(d.starts, inst.Rune[j-1], min(inst.Rune[j]+1, unicode.MaxRune))
		}
		if len(d.starts) > maxCells {
			return nil
		}
	}
	slices.Sort(d.starts)
	if d.starts = slices.Clone(slices.Compact(d.starts)); len(d.starts)*len(tests) > maxWork {
		return nil
	}
	known := map[string]uint16{}
	var answers []byte
	for _, r := range d.starts {
		answers = append(answers[:0], byte(contextKind(r)))
		for i, test := range tests {
			if test.MatchRune(r) {
				answers = binary.AppendUvarint(answers, uint64(i))
			}
		}
		if _, ok := known[string(answers)]; !ok {
			known[string(answers)], samples = uint16(len(samples)), append(samples, r)
		}
		d.classes = append(d.classes, known[string(answers)])
	}
	for c := range d.ascii {
		d.ascii[c] = d.classOf(rune(c))
	}
	return samples
}

// contextKind returns a character that ^, $ and \b cannot tell from r.
func contextKind(r rune) rune {
	switch {
	case syntax.IsWordChar(r):
		return 'a'
	case r == '\n':
		return r
	}
	return ' '
}

// walker follows the instructions of a program that take no character.
type walker struct {
	program *syntax.Prog
	asserts bool  // whether the program looks at the characters around a place
	seen    []int // the round in which each instruction was last reached
	round   int
	stack   []uint32
	steps   int
}

func newWalker(program *syntax.Prog) *walker {
	asserts := slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool { return inst.Op == syntax.InstEmptyWidth })
	return &walker{program: program, asserts: asserts, seen: make([]int, len(program.Inst))}
}

func (w *walker) kind(r rune) rune {
	if !w.asserts {
		return ' '
	}
	return contextKind(r)
}

// step appends the places that r leads to, in order.
func (w *walker) step(places []uint32, from dfaState, r rune) []uint32 {
	w.reach(from.places, from.previous, r, func(inst *syntax.Inst) {
		if inst.MatchRune(r) {
			places = append(places, inst.Out)
		}
	})
	slices.Sort(places)
	return slices.Compact(places)
}

// accepts reports whether a match can end between two characters; -1 stands for either end of the text.
func (w *walker) accepts(places []uint32, before, after rune) (matched bool) {
	w.reach(places, before, after, func(inst *syntax.Inst) { matched = matched || inst.Op == syntax.InstMatch })
	return matched
}

func (w *walker) reach(places []uint32, before, after rune, visit func(*syntax.Inst)) {
	w.round++
	for w.stack = append(w.stack[:0], places...); len(w.stack) > 0; w.steps++ {
		place := w.stack[len(w.stack)-1]
		if w.stack = w.stack[:len(w.stack)-1]; w.seen[place] == w.round {
			continue
		}
		w.seen[place] = w.round
		switch inst := &w.program.Inst[place]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			w.stack = append(w.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			w.stack = append(w.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^syntax.EmptyOpContext(before, after) == 0 {
				w.stack = append(w.stack, inst.Out)
			}
		default:
			visit(inst)
		}
	}
}
