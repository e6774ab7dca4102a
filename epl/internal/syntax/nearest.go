package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
)

// longestGuessed bounds the names that are compared, as a comparison takes the product of their lengths.
const longestGuessed = 128

// Nearest returns the candidate that name is most likely a misspelling of, or "". Case is ignored, and two
// swapped letters are one slip. Of candidates that are equally near, the first wins.
func Nearest(name string, candidates []string) string {
	length := utf8.RuneCountInString(name)
	if length > longestGuessed {
		return ""
	}
	name = strings.ToLower(name)
	// One slip in three letters, and three at most, still leaves a name recognisable.
	best, allowed := "", min(length/3, 3)
	for _, candidate := range candidates {
		if gap := utf8.RuneCountInString(candidate) - length; max(gap, -gap) > allowed {
			continue
		}
		if slips := edlib.OSADamerauLevenshteinDistance(name, strings.ToLower(candidate)); slips <= allowed {
			best, allowed = candidate, slips-1
		}
	}
	return best
}
