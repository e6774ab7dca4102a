package sqldialect

import (
	"errors"
	"regexp"
	"strings"
)

// sqlTokens finds the parameters of a statement, and whatever could be mistaken for one.
// The first alternative is filled in by dialect, for their strings differ in what a backslash means.
const sqlTokens = `|"[^"]*"|` + "`[^`]*`" + `|--[^\n]*|(?s:/\*.*?\*/)|(?s:\$\$.*?\$\$)|::+|:[\pL_][\pL\pN_]*(?:\.[\pL_][\pL\pN_]*)*|\$\d+|\?`

var (
	standardTokens = regexp.MustCompile(`\b[Ee]'(?:[^'\\]|(?s:\\.))*'|'[^']*'` + sqlTokens)
	mysqlTokens    = regexp.MustCompile(`'(?:[^'\\]|(?s:\\.))*'` + sqlTokens)
)

// BindNames rewrites each :name in a statement as the dialect's placeholder,
// and returns the names in the order of the placeholders.
func (d *Dialect) BindNames(statement string) (rewritten string, names []string, err error) {
	tokens := standardTokens
	if d == mysql {
		tokens = mysqlTokens
	}
	rewritten = tokens.ReplaceAllStringFunc(statement, func(token string) string {
		switch {
		case token[0] == ':' && token[1] != ':':
			names = append(names, token[1:])
			return d.Placeholder(len(names) - 1)
		case token == "?" && !d.numbered, token[0] == '$' && token[1] != '$': // in PostgreSQL, ? is an operator
			err = errors.New("write each parameter as :name, not as " + token)
		}
		return token
	})
	if strings.TrimSpace(statement) == "" {
		err = errors.New("it is empty")
	}
	return rewritten, names, err
}
