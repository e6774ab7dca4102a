package text

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestLikeEscapesAsEsper(t *testing.T) {
	for _, c := range []struct {
		text, pattern string
		escape        rune
		want          bool
	}{
		{`a%`, `a\%`, 0, true}, {`ab`, `a\%`, 0, false}, {`a\b`, `a\%`, 0, false},
		{`ab`, `a\b`, 0, true}, {`a\b`, `a\b`, 0, false}, {`a`, `a\`, 0, true}, {`a\`, `a\`, 0, false},
		{`a!b`, `a!b`, '!', false}, {`ab`, `a!b`, '!', true}, {`a!`, `a!!`, '!', true}, {`a`, `a!`, '!', true},
	} {
		if got := must(Like(c.pattern, c.escape)).Match(c.text); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRandomLikesAgreeWithRegexps(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	asRegexp := strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".")
	for range 3000 {
		pattern := randomText(r, []string{"a", "b", "é", "%", "%", "_", `\%`}, 6)
		m, want := must(Like(pattern, 0)), regexp.MustCompile(`(?s)^`+asRegexp.Replace(pattern)+`$`)
		for range 40 {
			s := randomText(r, []string{"a", "a", "b", "é", "\n", "%"}, 6)
			if got := m.Match(s); got != want.MatchString(s) || got && m.Literals() != nil && !containsAny(s, m.Literals()) {
				t.Fatalf("%q like %q: got %v; literals %q", s, pattern, got, m.Literals())
			}
		}
	}
}
