package text

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func randomText(r *rand.Rand, pieces []string, most int) string {
	var out strings.Builder
	for range r.IntN(most + 1) {
		out.WriteString(pieces[r.IntN(len(pieces))])
	}
	return out.String()
}

// The file holds Java 17's answers to matches, replaceAll("<$0>") and split.
func TestRegexpsAnswerAsJava(t *testing.T) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/java.jsonl"))) {
		var c struct {
			Pattern, Text, Marked string
			Matches               bool
			Split                 []string
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		finder := must(NewFinder(c.Pattern))
		matches := must(Regexp(c.Pattern)).Match(c.Text)
		marked, _ := finder.Replace(c.Text, must(finder.Template("<$0>")), -1)
		if split, _ := finder.Split(c.Text, 0); matches != c.Matches || marked != c.Marked || !slices.Equal(split, c.Split) {
			t.Errorf("got %v %q %q for %s", matches, marked, split, line)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for pattern, want := range map[string]string{
		`a(?=b)`: "look-ahead", `a(?!b)`: "look-ahead", `(?<=a)b`: "look-behind", `(?<!a)b`: "look-behind",
		`(a)\1`: "back-reference", `(?<n>a)\k<n>`: "back-reference", `(?>a)`: "atomic", `a*+`: "possessive", `a{2}+`: "possessive",
		`(a`: "missing closing )", `[a`: "missing closing ]", `a\`: "trailing backslash", `\G`: `\G`, `\p{Nope}`: `\p{Nope}`,
		`a{1001}`: "1000", `(?U)a`: "(?U)", `[b-a]`: "range", `*a`: "missing argument",
		strings.Repeat("[", 50): "nest", strings.Repeat("a", maxPattern+1): "longer",
	} {
		if _, err := Regexp(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", pattern, err, want)
		}
	}
}

func TestLiterals(t *testing.T) {
	for pattern, want := range map[string][]string{
		`.*disk failed after [0-9]+ ms.*`: {"disk failed after "},
		`(GET|POST) /api/.*`:              {"GET /api/", "POST /api/"},
		`.*[Ee]rror.*`:                    {"Error", "error"},
		`colou?r`:                         {"color", "colour"},
		`(?i)ab\d`:                        {"AB", "Ab", "aB", "ab"},
		`(timeout)+\d`:                    {"timeout"},
		`(timeout)*\d`:                    nil,
		`error|\d+`:                       nil,
		`\x{fffd}`:                        nil,
	} {
		if got := must(Regexp(pattern)).Literals(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestSearchKeepsGroupsBeforeALastLineEnd(t *testing.T) {
	re, literals, err := Search(`user (?<user>.*) from (?P<ip>\S+)$`)
	if err != nil {
		t.Fatal(err)
	}
	if got := re.FindStringSubmatch("bad user a b from ::1\r\n"); len(got) != 3 || got[re.SubexpIndex("user")] != "a b" || got[2] != "::1" {
		t.Errorf("got %q", got)
	}
	if !slices.Equal(literals, []string{" from "}) {
		t.Errorf("got literals %q", literals)
	}
}

// checkAgainstGo holds the automaton and the literals to Go's own matcher.
func checkAgainstGo(t *testing.T, pattern string, texts ...string) {
	t.Helper()
	m, err := Regexp(pattern)
	if err != nil {
		return
	}
	whole := regexp.MustCompile(`\A(?:` + must(parseJava(pattern, wholeText)).source + `)\z`)
	anywhere, literals, err := Search(pattern)
	if err != nil {
		return
	}
	finder := must(NewFinder(pattern))
	for _, s := range texts {
		if got, want := m.Match(s), whole.MatchString(s); got != want || want && m.Literals() != nil && !containsAny(s, m.Literals()) {
			t.Fatalf("%q on %q: got %v, want %v; literals %q", pattern, s, got, want, m.Literals())
		}
		if found := anywhere.MatchString(s); found && literals != nil && !containsAny(s, literals) || found != (finder.First(s) != nil) {
			t.Fatalf("%q in %q: found %v; literals %q", pattern, s, found, literals)
		}
		if same, ok := finder.Replace(s, must(finder.Template("$0")), -1); ok && same != s {
			t.Fatalf("%q: replacing matches with themselves made %q of %q", pattern, same, s)
		}
	}
}

func TestRandomRegexpsAgreeWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	tokens := strings.Fields(`a a b ab é k . .* * + ? {2} | ( ) (a|bb) (?i) (?m) (?s) ^ $ \b \B \s \n [ab] [^a] \x{fffd}`)
	for range 3000 {
		texts := make([]string, 30)
		for i := range texts {
			texts[i] = randomText(r, []string{"a", "a", "b", "A", "é", "É", "\u212a", " ", "\n", "\r", "\xff"}, 5)
		}
		checkAgainstGo(t, randomText(r, tokens, 6), texts...)
	}
}

func FuzzRegexp(f *testing.F) {
	f.Add(`(?ix) (?<a>[\p{Alpha}&&[^b-d]]+?) \Q.\E \u0041 $`, "a.A\n")
	f.Add(`(?m)^\h*(a|b$)\R?\Z`, " b\r\n")
	f.Fuzz(func(t *testing.T, pattern, s string) { checkAgainstGo(t, pattern, s) })
}

func TestTemplates(t *testing.T) {
	finder := must(NewFinder(`(?<key>\w)=(\d)?$`))
	for replacement, want := range map[string]string{`$2:${key}`: ":a\n", `$12`: "a2\n", `\$1\\`: "$1\\\n"} {
		if got, _ := finder.Replace("a=\n", must(finder.Template(replacement)), -1); got != want {
			t.Errorf("%s: got %q, want %q", replacement, got, want)
		}
	}
	for _, replacement := range []string{`$3`, `$`, `$x`, `${nope}`, `${key`, `${}`, `\`} {
		if _, err := finder.Template(replacement); err == nil {
			t.Errorf("%s was accepted", replacement)
		}
	}
}

func TestSearchesThatRereadTheTextAreCutShort(t *testing.T) {
	finder := must(NewFinder(`<[^>]*>|<|\bx`))
	if parts, ok := finder.Split(strings.Repeat("a<b>x ax", 1000), 0); !ok || len(parts) != 2001 || parts[2] != " axa" {
		t.Errorf("got %d parts, %v", len(parts), ok)
	}
	if _, ok := finder.Split(strings.Repeat("<", 10_000), 0); ok {
		t.Error("every search read to the end, unnoticed")
	}
}

func BenchmarkRegexp(b *testing.B) {
	const line = "pid=4711 leased: kernel expired after 1234 ms, peer 0123456789abcdef"
	for name, pattern := range map[string]string{
		"hit": `.*kernel expired after [0-9]+ ms.*`, "miss": `.*quorum denied after [0-9]+ ms.*`,
	} {
		m := must(Regexp(pattern))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.Match(line)
			}
		})
	}
	b.Run("compile", func(b *testing.B) {
		for b.Loop() {
			must(Regexp(`.*kernel expired after [0-9]+ ms.*`))
		}
	})
}
