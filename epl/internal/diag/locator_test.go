package diag

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

func TestColumnsDoNotDependOnTheOrderOfAsking(t *testing.T) {
	file := &syntax.File{Text: strings.Repeat(strings.Repeat("aé世 ", 20)+"\r\n", 3)}
	random := rand.New(rand.NewPCG(1, 0))
	var locator Locator
	for range 500 {
		if start := random.IntN(len(file.Text)); utf8.RuneStart(file.Text[start]) {
			span := syntax.Span{File: file, Start: start, End: start}
			require.Equal(t, At(span, "", ""), locator.At(span, "", ""))
		}
	}
}
