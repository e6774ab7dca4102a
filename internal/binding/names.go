package binding

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/otelcol-reflex/reflex/epl"
)

// Senders choose the names, so what is remembered of them is bounded.
const (
	maxNames      = 256
	maxNameLength = 128
	maxKeyDepth   = 3
	maxNearNames  = 3
)

// names is a bounded set of names that records had.
type names map[string]struct{}

// add reports whether there was room for name.
func (n names) add(name string) bool {
	if len(n) >= maxNames || len(name) > maxNameLength {
		return false
	}
	n[strings.Clone(name)] = struct{}{}
	return true
}

// sampled picks the events whose keys are noted: the first few, then ever fewer.
func sampled(count uint64) bool { return count <= 16 || count&(count-1) == 0 }

func (n names) addKeys(places ...Fields) {
	for _, fields := range places {
		n.addPaths("", all(fields), maxKeyDepth)
	}
}

func (n names) addPaths(prefix string, entries epl.Value, depth int) {
	pairs := entries.Items()
	for i := 0; i+1 < len(pairs); i += 2 {
		path := prefix + pairs[i].Str()
		if v := pairs[i+1]; v.Kind() == epl.KindMap && depth > 1 {
			n.addPaths(path+".", v, depth-1)
		} else if !v.IsNull() {
			n.add(path)
		}
	}
}

func (n names) sorted() []string { return slices.Sorted(maps.Keys(n)) }

var withoutSeparators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// Fold returns name without what people spell in many ways: case and separators.
func Fold(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }

func (n names) near(wanted string) []string { return Near(wanted, n.sorted()) }

// Near returns the few candidates that are most like wanted, best first.
func Near(wanted string, candidates []string) []string {
	want := Fold(wanted)
	distances := map[string]int{}
	for _, name := range candidates {
		got := Fold(name)
		distance := levenshtein.ComputeDistance(want, got)
		overlap := min(len(want), len(got)) >= 3 && (strings.Contains(got, want) || strings.Contains(want, got))
		if name != wanted && (overlap || distance <= (len(want)+1)/3) {
			distances[name] = distance
		}
	}
	near := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return near[:min(len(near), maxNearNames)]
}

func shorten(text string) string {
	if len(text) <= maxNameLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxNameLength], "") + "…"
}
