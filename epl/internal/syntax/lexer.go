package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lexer cuts a file into statements of tokens. A mistake becomes a tokenBad, which the parser reports if it
// gets that far.
type lexer struct {
	file   *File
	text   string
	offset int

	// openUntil holds, for ' and ", how far a search for the closing quote has failed, so that none is repeated.
	openUntil [2]int
}

// statement appends the tokens up to and including the next tokenEnd, and pairs their brackets.
func (l *lexer) statement(tokens []token) []token {
	var open []int
	for {
		t := l.next()
		if len(tokens) == maxTokens && t.kind != tokenEnd {
			return l.skipOversized(tokens[0])
		}
		switch t.key {
		case "(", "[", "{":
			open = append(open, len(tokens))
		case ")", "]", "}": // of any kind, as a range may be [1:4)
			if last := len(open) - 1; last >= 0 {
				tokens[open[last]].closer = len(tokens) - open[last]
				open = open[:last]
			}
		case ",":
			if len(open) > 0 {
				tokens[open[len(open)-1]].hasComma = true
			}
		}
		tokens = append(tokens, t)
		if t.kind == tokenEnd {
			return tokens
		}
	}
}

func (l *lexer) skipOversized(first token) []token {
	l.offset = first.end
	bad := l.bad(first.start, fmt.Sprintf("this statement has more than %d words and symbols", maxTokens), "")
	for {
		if t := l.next(); t.kind == tokenEnd {
			return []token{bad, t}
		}
	}
}

func (l *lexer) next() token {
	previousEnd := l.offset
	l.skipBlank()
	start, rest := l.offset, l.text[l.offset:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return token{kind: tokenEnd, start: previousEnd, end: previousEnd}
	case r == ';':
		l.offset++
		return l.token(tokenEnd, start, "")
	case r == '\'' || r == '"':
		return l.quoted(start, false)
	case strings.HasPrefix(rest, "r'") || strings.HasPrefix(rest, `r"`):
		l.offset++
		return l.quoted(start, true)
	case r == '`':
		return l.backquoted()
	case isDigit(r) || r == '.' && isDigit(l.byteAt(start+1)):
		return l.number()
	case startsWord(r):
		return l.word()
	case strings.HasPrefix(rest, "/*"): // skipBlank takes those that are closed
		l.offset += 2
		t := l.bad(start, "this comment is never closed", "end it with */")
		l.offset = len(l.text)
		return t
	}
	return l.symbol(r, size)
}

// word reads a keyword or a name, which may hold escaped dots: part1\.part2.
func (l *lexer) word() token {
	start := l.offset
	for l.skipWhile(continuesWord); strings.HasPrefix(l.text[l.offset:], `\.`); l.skipWhile(continuesWord) {
		l.offset += 2
	}
	return l.token(tokenWord, start, strings.ToLower(l.text[start:l.offset]))
}

func (l *lexer) symbol(r rune, size int) token {
	start := l.offset
	pair := l.text[start:min(start+2, len(l.text))]
	switch pair {
	case "->", "=>", "<=", ">=", "!=", "||":
		l.offset += 2
		return l.token(tokenSymbol, start, pair)
	case "<>":
		l.offset += 2
		return l.token(tokenSymbol, start, "!=")
	case "==", "&&", "=~", "!~":
		l.offset += 2
		return l.bad(start, "EPL has no "+pair, "write "+foreignOperators[pair])
	}
	l.offset += size
	switch {
	case strings.ContainsRune("()[]{},.:?@#*/%+-=<>&|^", r):
		return l.token(tokenSymbol, start, l.text[start:l.offset])
	case r == '!':
		return l.bad(start, "EPL has no !", "write not")
	case strings.ContainsRune("‘’‚“”„«»´", r):
		return l.bad(start, fmt.Sprintf("%c is a typographic quote, as word processors write them", r), `retype it as ' or "`)
	case strings.ContainsRune("‐‑–—−", r):
		return l.bad(start, fmt.Sprintf("%c is a typographic dash, as word processors write them", r), "retype it as -")
	case r == 0 || r == utf8.RuneError && size == 1:
		return l.notUTF8(start)
	}
	return l.bad(start, fmt.Sprintf("unexpected character %q", r), "")
}

var foreignOperators = map[string]string{"==": "=", "&&": "and", "=~": "regexp", "!~": "not regexp"}

func (l *lexer) skipBlank() {
	for {
		l.skipWhile(isBlank)
		rest := l.text[l.offset:]
		switch {
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "--") && l.dashesStartComment():
			l.offset = l.lineEnd(l.offset)
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return
			}
			l.offset += length + len("/**/")
		default:
			return
		}
	}
}

// dashesStartComment tells a comment from the subtraction of a negative, as in `a--b` and `a --1`.
func (l *lexer) dashesStartComment() bool {
	after, _ := utf8.DecodeRuneInString(l.text[l.offset+2:])
	if !continuesWord(after) && !strings.ContainsRune("(`{\"'", after) {
		return true
	}
	before := l.text[:l.offset]
	if isDigit(after) {
		before = strings.TrimRight(before, " \t")
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	return !continuesWord(last) && !strings.ContainsRune(")]}?`\"'", last)
}

func (l *lexer) number() token {
	start := l.offset
	if l.byteAt(start) == '0' && unicode.ToLower(l.byteAt(start+1)) == 'x' && isHexDigit(l.byteAt(start+2)) {
		l.offset += 2
		l.skipWhile(isHexDigit)
	} else {
		l.skipWhile(isDigit)
		if l.byteAt(l.offset) == '.' {
			l.offset++
			l.skipWhile(isDigit)
		}
		l.skipExponent()
	}
	// In `5days` the d belongs to the unit.
	if strings.ContainsRune("lLfFdD", l.byteAt(l.offset)) && !continuesWord(l.byteAt(l.offset+1)) {
		l.offset++
	}
	return l.token(tokenNumber, start, "")
}

func (l *lexer) skipExponent() {
	digits := l.offset + 1
	if sign := l.byteAt(digits); sign == '+' || sign == '-' {
		digits++
	}
	if unicode.ToLower(l.byteAt(l.offset)) == 'e' && isDigit(l.byteAt(digits)) {
		l.offset = digits
		l.skipWhile(isDigit)
	}
}

// quoted reads a string whose opening quote is at the offset.
func (l *lexer) quoted(start int, raw bool) token {
	quote := l.text[l.offset]
	openUntil := &l.openUntil[strings.IndexByte(`'"`, quote)]
	end, multiline := l.offset+1, false
	for escaped := false; end < len(l.text) && (escaped || l.text[end] != quote); end++ {
		escaped = !escaped && !raw && l.text[end] == '\\'
		multiline = multiline || isLineEnd(l.text[end])
		if multiline && start < *openUntil {
			return l.unclosed(start, "string", quote)
		}
	}
	// A string may span lines, but a quote with text right behind it opens the next string.
	after, _ := utf8.DecodeRuneInString(l.text[min(end+1, len(l.text)):])
	if end == len(l.text) || multiline && end+1 < len(l.text) && !isBlank(after) && !strings.ContainsRune(",;)]}|=", after) {
		*openUntil = end
		return l.unclosed(start, "string", quote)
	}
	l.offset = end + 1
	return l.textToken(tokenString, start)
}

func (l *lexer) backquoted() token {
	start := l.offset
	length := strings.IndexAny(l.text[start+1:], "`\r\n")
	if length < 0 || l.text[start+1+length] != '`' {
		return l.unclosed(start, "name", '`')
	}
	l.offset += length + 2
	if length == 0 {
		return l.bad(start, "a name cannot be empty", "")
	}
	return l.textToken(tokenBackquoted, start)
}

// unclosed gives up the rest of the line, but for a last semicolon, so that the next statement is still read.
func (l *lexer) unclosed(start int, what string, quote byte) token {
	line := strings.TrimRightFunc(l.text[start:l.lineEnd(start)], isBlank)
	l.offset = start + len(strings.TrimSuffix(line, ";"))
	return l.bad(start, "this "+what+" is never closed", "end it with "+string(quote))
}

func (l *lexer) textToken(kind tokenKind, start int) token {
	if !utf8.ValidString(l.text[start:l.offset]) {
		return l.notUTF8(start)
	}
	return l.token(kind, start, "")
}

func (l *lexer) notUTF8(start int) token {
	return l.bad(start, "this is not UTF-8 text", "save the file as UTF-8")
}

func (l *lexer) token(kind tokenKind, start int, key string) token {
	return token{kind: kind, start: start, end: l.offset, key: key}
}

func (l *lexer) bad(start int, message, hint string) token {
	t := l.token(tokenBad, start, "")
	t.problem = &Error{Span: Span{File: l.file, Start: start, End: l.offset}, Message: message, Hint: hint}
	return t
}

func (l *lexer) skipWhile(belongs func(rune) bool) {
	for l.offset < len(l.text) {
		r, size := utf8.DecodeRuneInString(l.text[l.offset:])
		if !belongs(r) {
			return
		}
		l.offset += size
	}
}

func (l *lexer) lineEnd(from int) int {
	if length := strings.IndexAny(l.text[from:], "\r\n"); length >= 0 {
		return from + length
	}
	return len(l.text)
}

func (l *lexer) byteAt(offset int) rune {
	if offset >= len(l.text) {
		return 0
	}
	return rune(l.text[offset])
}

func isLineEnd(b byte) bool  { return b == '\n' || b == '\r' }
func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isHexDigit(r rune) bool { return strings.ContainsRune("0123456789abcdefABCDEF", r) }
func startsWord(r rune) bool { return unicode.IsLetter(r) || r == '_' || r == '$' }

func continuesWord(r rune) bool {
	return startsWord(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// isBlank includes the byte order mark and the zero-width space, which editors do not show.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }
