package syntax_test

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var mutations = flag.Int("mutations", 20_000, "how many changed statements TestMutatedStatements tries")

// Changing whole words reaches what a fuzzer of bytes rarely does: each keyword in the place of each name.
func TestMutatedStatements(t *testing.T) {
	word := regexp.MustCompile(`'[^']*'|[\w.]*\d|\w+|[-=]>|[<>!]=|\|\||\S`)
	var statements [][]string
	for _, text := range sampleStatements(t) {
		if words := word.FindAllString(text, -1); len(words) > 0 {
			statements = append(statements, words)
		}
	}
	vocabulary := slices.Compact(slices.Sorted(slices.Values(slices.Concat(statements...))))
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range *mutations {
		words := slices.Clone(statements[random.IntN(len(statements))])
		at, other := random.IntN(len(words)), vocabulary[random.IntN(len(vocabulary))]
		switch end := min(at+1+random.IntN(4), len(words)); random.IntN(6) {
		case 0:
			words = slices.Delete(words, at, end)
		case 1:
			words = slices.Insert(words, at, other)
		case 2:
			words = slices.Insert(slices.Insert(words, end, ")"), at, "(")
		case 3:
			words[at] = "`" + other + "`"
		case 4:
			words[at] = "`" + other + " " + words[at] + "`"
		default:
			words[at] = other
		}
		parsed, _ := parse(strings.Join(words, " "))
		for _, statement := range parsed {
			checkTree(t, statement)
			accepted++
		}
	}
	require.Greater(t, accepted, *mutations/10, "too few changed statements are valid for this test to tell much")
}
