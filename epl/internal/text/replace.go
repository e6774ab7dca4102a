package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxResult bounds the bytes of a text that can outgrow its inputs. It is far above any log line.
const MaxResult = 16 << 20

// Template is a replacement in Java's syntax: $1 and ${name} are groups, and a backslash escapes.
type Template struct {
	texts  []string // one more than groups
	groups []int
}

// Template compiles a replacement for f's matches.
func (f *Finder) Template(replacement string) (Template, error) {
	var t Template
	var literal []byte
	for rest := replacement; rest != ""; {
		c := rest[0]
		switch rest = rest[1:]; {
		case c == '$':
			group, after, err := f.groupReference(rest)
			if err != nil {
				return Template{}, err
			}
			t.texts, t.groups = append(t.texts, string(literal)), append(t.groups, group)
			literal, rest = literal[:0], after
		case c != '\\':
			literal = append(literal, c)
		case rest == "":
			return Template{}, errors.New("the replacement ends with a lone backslash")
		default:
			literal, rest = append(literal, rest[0]), rest[1:]
		}
	}
	t.texts = append(t.texts, string(literal))
	return t, nil
}

// groupReference reads what follows a $. A number takes as many digits as still name a group.
func (f *Finder) groupReference(s string) (group int, rest string, err error) {
	if braced, ok := strings.CutPrefix(s, "{"); ok {
		name, rest, closed := strings.Cut(braced, "}")
		if group = slices.Index(f.names, name); group <= 0 || !closed {
			return 0, "", fmt.Errorf("the regular expression has no group named %q", name)
		}
		return group, rest, nil
	}
	for rest = s; rest != "" && rest[0]-'0' <= 9 && group*10+int(rest[0]-'0') < len(f.names); rest = rest[1:] {
		group = group*10 + int(rest[0]-'0')
	}
	if len(rest) == len(s) {
		return 0, "", errors.New(`a $ in the replacement must be followed by one of the expression's groups; \$ is a dollar sign`)
	}
	return group, rest, nil
}

// Replace replaces the first limit matches, or all if limit is negative. It fails past MaxResult,
// or if the searches would not take linear time.
func (f *Finder) Replace(s string, with Template, limit int) (string, bool) {
	matches, ok := f.all(s, limit)
	if !ok || len(matches) == 0 {
		return s, ok
	}
	var out strings.Builder
	out.Grow(len(s))
	from := 0
	for _, match := range matches {
		out.WriteString(s[from:match[0]])
		for i, literal := range with.texts {
			out.WriteString(literal)
			if i < len(with.groups) {
				part, _ := match.Group(s, with.groups[i])
				out.WriteString(part)
			}
			if out.Len() > max(len(s), MaxResult) {
				return "", false
			}
		}
		from = match[1]
	}
	out.WriteString(s[from:])
	return out.String(), true
}
