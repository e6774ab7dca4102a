package builtin

import (
	"unicode/utf16"
	"unicode/utf8"
)

// Java counts text in UTF-16 units, so rules do too. In ASCII, units are bytes.

func asciiPrefix(s string) int {
	i := 0
	for i+8 <= len(s) && s[i]|s[i+1]|s[i+2]|s[i+3]|s[i+4]|s[i+5]|s[i+6]|s[i+7] < utf8.RuneSelf {
		i += 8
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

func length(s string) int {
	n := asciiPrefix(s)
	for _, r := range s[n:] {
		n += utf16.RuneLen(r)
	}
	return n
}

// unitIndex turns a byte offset, or -1, into an index.
func unitIndex(s string, offset int) int {
	if offset < 0 {
		return -1
	}
	return length(s[:offset])
}

// byteOffset turns an index into a byte offset. An index outside s gives the nearer end, and false.
// One in the middle of a character of two units gives that character's end, so text stays valid.
func byteOffset(s string, index int64) (offset int, inside bool) {
	if index < 0 {
		return 0, false
	}
	ascii := asciiPrefix(s[:min(index, int64(len(s)))])
	index -= int64(ascii)
	for i, r := range s[ascii:] {
		if index <= 0 {
			return ascii + i, true
		}
		index -= int64(utf16.RuneLen(r))
	}
	return len(s), index <= 0
}

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

// compareUnits returns the difference of the first units that differ, or else of the lengths.
func compareUnits(a, b string) int {
	for a != "" && b != "" {
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if x != y {
			var first, second [2]uint16
			p, q := utf16.AppendRune(first[:0], x), utf16.AppendRune(second[:0], y)
			if p[0] == q[0] {
				return int(p[1]) - int(q[1])
			}
			return int(p[0]) - int(q[0])
		}
		a, b = a[xSize:], b[ySize:]
	}
	return length(a) - length(b)
}

func hashCode(s string) int64 {
	var hash int32
	for _, unit := range units(s) {
		hash = 31*hash + int32(unit)
	}
	return int64(hash)
}
