package syntax_test

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

var update = flag.Bool("update", false, "rewrite the expectations in testdata")

const arrow = "==>\n"

// runCases checks that each case of a file, `input ==> output`, gives its output.
func runCases(t *testing.T, path string, run func(t *testing.T, input string) string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	for i, c := range archive.Files {
		t.Run(c.Name, func(t *testing.T) {
			input, want, _ := strings.Cut(string(c.Data), arrow)
			got := run(t, input)
			if archive.Files[i].Data = []byte(input + arrow + got + "\n\n"); !*update {
				assert.Equal(t, strings.TrimSpace(want), got)
			}
		})
	}
	if *update {
		require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o600))
	}
}

func printed(t *testing.T, text string) string {
	t.Helper()
	statements, errs := parse(text)
	require.Empty(t, errs)
	var lines []string
	for _, statement := range statements {
		checkTree(t, statement)
		lines = append(lines, syntax.Print(statement))
	}
	return strings.Join(lines, "\n")
}

func TestStatements(t *testing.T) { runCases(t, "testdata/statements.txt", printed) }

func TestErrors(t *testing.T) {
	runCases(t, "testdata/errors.txt", func(_ *testing.T, input string) string {
		_, errs := parse(input)
		return errs
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "// first\n@Name('a\nb') select a -- why\nfrom T;\nselect b from U"
	for name, text := range map[string]string{
		"byte order mark":     "\uFEFF" + clean,
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"non-breaking spaces": strings.ReplaceAll(clean, " ", "\u00a0"),
		"empty statements":    ";\n\n" + clean + ";;\n\n",
		"Latin-1 comment":     "// caf\xe9\n" + clean,
	} {
		assert.Equal(t, printed(t, clean), printed(t, text), name)
	}
	for text, want := range map[string]string{
		"\xff\xfes\x00e\x00":      "rules.epl:1:1: the file is saved as UTF-16",
		"s\x00e\x00":              "rules.epl:1:1: the file is saved as UTF-16",
		"select 'caf\xe9' from T": "rules.epl:1:8: this is not UTF-8 text",
	} {
		_, errs := parse(text)
		first, _, _ := strings.Cut(errs, "\n")
		assert.Equal(t, want, first)
	}
}

func parseExpr(t *testing.T, text string) syntax.Expr {
	t.Helper()
	x, errs := syntax.ParseExpr(&syntax.File{Text: text})
	require.Empty(t, render(errs))
	return x
}

// The right sides are the column names that Esper 9 gives.
func TestExpressionsPrintAsEsperNamesColumns(t *testing.T) {
	for text, want := range map[string]string{
		"count( * )":                            "count(*)",
		"sum(ms * 2 + code)":                    "sum(ms*2+code)",
		"host || '-'":                           `host||"-"`,
		"code = some (1, 2)":                    "code=any(1,2)",
		"code <> 3":                             "code!=3",
		"not (code = 1)":                        "not code=1",
		"host like 'a%' escape '!'":             `host like "a%" escape "!"`,
		"cast(code as long)":                    "cast(code,long)",
		"current_timestamp.plus(1 min 2 sec)":   "current_timestamp().plus(1 minutes 2 seconds)",
		"case code when 1 then 2 else 1.50 end": "case code when 1 then 2 else 1.5 end",
	} {
		assert.Equal(t, want, syntax.Print(parseExpr(t, text)))
	}
}

func TestParseExprTakesOneWholeExpression(t *testing.T) {
	for text, want := range map[string]string{
		"":     "expected an expression, found the end of the text",
		"5 m":  `expected the end of the expression, found "m"`,
		"a; b": `expected the end of the expression, found ";"`,
	} {
		x, errs := syntax.ParseExpr(&syntax.File{Text: text})
		assert.Nil(t, x)
		require.Len(t, errs, 1)
		assert.Equal(t, want, errs[0].Message)
	}
}

func TestStringsKeepTheirTextAsTyped(t *testing.T) {
	literal, ok := parseExpr(t, `'\d+\\'`).(*syntax.Literal)
	require.True(t, ok)
	assert.Equal(t, `d+\`, literal.Value.Str())
	assert.Equal(t, `\d+\\`, literal.Raw)
	assert.NotEqual(t, printed(t, `@Parse('\d') create schema S()`), printed(t, `@Parse('d') create schema S()`))
}

func TestWalkGoesInOrderAndCanBePruned(t *testing.T) {
	var seen []string
	syntax.Walk(parseExpr(t, "(a + 1) * f(b)"), func(n syntax.Node) bool {
		seen = append(seen, n.Pos().Text())
		_, isCall := n.(*syntax.Call)
		return !isCall
	})
	assert.Equal(t, []string{"(a + 1) * f(b)", "a + 1", "a", "1", "f(b)"}, seen)
}

func TestLimits(t *testing.T) {
	const (
		nested  = "this is nested more than 200 levels deep"
		chained = "more than 10000 operators or calls are chained here"
	)
	repeat := strings.Repeat
	for name, c := range map[string]struct{ text, want string }{
		"long list":      {"select * from T where a in (1" + repeat(", 1", 100_000) + ")", ""},
		"long or":        {"select * from T where a = 1" + repeat(" or a = 1", 9_000), ""},
		"long pattern":   {"select * from pattern [A" + repeat(" -> A", 20_000) + "]", ""},
		"many rules":     {repeat("select a from T;\n", 20_000), ""},
		"brackets":       {"select " + repeat("(", 150) + "1" + repeat(")", 150), ""},
		"longer or":      {"select a" + repeat(" or a", 10_001), chained},
		"long chain":     {"select a" + repeat(".b()", 10_001), chained},
		"deep brackets":  {"select " + repeat("(", 50_000), nested},
		"deep not":       {"select " + repeat("not ", 50_000), nested},
		"deep minus":     {"select " + repeat("- ", 50_000), nested},
		"deep subquery":  {"select " + repeat("(select ", 50_000), nested},
		"deep pattern":   {"select * from pattern [" + repeat("(", 50_000), nested},
		"deep rows":      {"select * from T match_recognize (measures a pattern " + repeat("(", 50_000), nested},
		"deep calendar":  {"select * from T output at (" + repeat("[", 50_000), nested},
		"deep sets":      {"select * from T group by " + repeat("grouping sets(", 50_000), nested},
		"deep type":      {"create variable " + repeat("List<", 50_000), nested},
		"deep array":     {"@A(" + repeat("{", 50_000), nested},
		"many tokens":    {"select 1" + repeat(",1", 250_000), "this statement has more than 500000 words and symbols"},
		"many errors":    {repeat("x;", 50_000), "stopped after 100 errors"},
		"escaped quotes": {repeat("\\'\n", 100_000), `unexpected character '\\'`},
		"large file":     {repeat(" ", syntax.MaxFileSize+1), "the file is larger than 16 MiB"},
	} {
		_, errs := syntax.Parse(&syntax.File{Text: c.text})
		got := ""
		if len(errs) > 0 {
			got = errs[len(errs)-1].Message
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestNearest(t *testing.T) {
	names := []string{"id", "host", "hosts", "length", "Request", "estimate_seconds"}
	for name, want := range map[string]string{
		"hots": "host", "hostss": "hosts", "lnegth": "length", "request": "Request", "ID": "id",
		"estimated_secnds": "estimate_seconds", "ip": "", "code": "", "": "",
	} {
		assert.Equal(t, want, syntax.Nearest(name, names), name)
	}
}

func sampleStatements(tb testing.TB) []string {
	tb.Helper()
	var statements []string
	for _, path := range []string{"testdata/statements.txt", "testdata/errors.txt"} {
		archive, err := txtar.ParseFile(path)
		require.NoError(tb, err)
		for _, c := range archive.Files {
			input, _, _ := strings.Cut(string(c.Data), arrow)
			statements = append(statements, strings.Split(input, ";\n")...)
		}
	}
	return statements
}

func FuzzParse(f *testing.F) {
	for _, statement := range sampleStatements(f) {
		f.Add(statement)
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, errs := parse(text)
		require.True(t, utf8.ValidString(errs))
		for _, statement := range statements {
			checkTree(t, statement)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	file := &syntax.File{Text: strings.Repeat(`@Name('overdue') @Action(to='log') select s.id as id, count(*) as n
		from pattern [every s=job.start(code in (1, 2)) -> (timer:interval(5 min) and not Done(id = s.id))];`, 5000)}
	b.SetBytes(int64(len(file.Text)))
	for b.Loop() {
		if _, errs := syntax.Parse(file); errs != nil {
			b.Fatal(errs)
		}
	}
}
