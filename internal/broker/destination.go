package broker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/otelcol-reflex/reflex/internal/match"
)

// Naming holds a protocol's rules for the names of destinations.
type Naming struct {
	// Key is the name of the setting, and of the @Action parameter.
	Key string
	// Optional says that the empty name is a valid one.
	Optional bool
	// MaxLength is in bytes.
	MaxLength int
	// Forbidden holds the characters that no name may have.
	Forbidden string
	// Separator stands between a name's levels.
	Separator byte
	// NoPlaceholders, if set, says why names must be fixed.
	NoPlaceholders string
}

// A placeholder's value is cut to between these lengths. The least leaves room for its hash.
const (
	minValueLength = 24
	maxValueLength = 200
)

// destination is a name with placeholders, as in alerts/{node}. Event text fills them, but stays inside
// its level: it adds no level or wildcard, and cannot make the name too long to send.
type destination struct {
	literals     []string // one more than the placeholders
	placeholders []string
	separator    byte
	valueLength  int
}

func (n Naming) parse(text string) (*destination, error) {
	d, err := n.split(text)
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", n.Key, text, err)
	}
	return d, nil
}

func (n Naming) split(text string) (*destination, error) {
	d := &destination{separator: n.Separator}
	for rest, more := text, true; more; {
		var literal string
		literal, rest, more = strings.Cut(rest, "{")
		d.literals = append(d.literals, literal)
		if more {
			name, after, closed := strings.Cut(rest, "}")
			if !closed || name == "" {
				return nil, errors.New("a placeholder is a name in braces, as in {rule}")
			}
			d.placeholders, rest = append(d.placeholders, name), after
		}
	}
	fixed := strings.Join(d.literals, "")
	unfit := func(r rune) bool {
		return !unicode.IsGraphic(r) || r == unicode.ReplacementChar || strings.ContainsRune(n.Forbidden+"}", r)
	}
	room := n.MaxLength - len(fixed)
	switch at := strings.IndexFunc(fixed, unfit); {
	case text == "" && !n.Optional:
		return nil, errors.New("it must not be empty")
	case at >= 0:
		return nil, fmt.Errorf("it must not hold %q", []rune(fixed[at:])[0])
	case room < minValueLength*len(d.placeholders):
		return nil, fmt.Errorf("it may be %d bytes long, with %d for each placeholder", n.MaxLength, minValueLength)
	case d.placeholders == nil:
		return d, nil
	case n.NoPlaceholders != "":
		return nil, errors.New(n.NoPlaceholders)
	case strings.IndexByte(d.literals[0], n.Separator) < 1:
		return nil, fmt.Errorf("its first level must be fixed, as in alerts%c{%s}, or event text would choose it", n.Separator, d.placeholders[0])
	}
	d.valueLength = min(maxValueLength, room/len(d.placeholders))
	return d, nil
}

// ownFields are the placeholders that need no column.
var ownFields = map[string]func(*match.Match) string{
	"rule":     func(m *match.Match) string { return m.Name },
	"severity": func(m *match.Match) string { return m.Severity },
	"state":    func(m *match.Match) string { return m.State },
}

// fits says why a rule with these columns could not fill the placeholders.
func (d *destination) fits(columns []string) error {
	for _, name := range d.placeholders {
		if ownFields[name] == nil && !slices.Contains(columns, name) {
			return fmt.Errorf("{%s} is neither rule, severity, state nor one of the rule's columns: %s", name, strings.Join(columns, ", "))
		}
	}
	return nil
}

func (d *destination) name(m *match.Match) string {
	name := d.literals[0]
	for i, placeholder := range d.placeholders {
		var text string
		if value, found := m.Get(placeholder); found && !value.IsNull() {
			text = value.String()
		} else if field := ownFields[placeholder]; !found && field != nil {
			text = field(m)
		}
		name += d.escape(text) + d.literals[i+1]
	}
	return name
}

// escape gives different texts different results, which hold nothing that a broker reads as syntax.
func (d *destination) escape(text string) string {
	if text == "" {
		return "~"
	}
	var escaped []byte
	for i := 0; i < len(text) && len(escaped) <= d.valueLength; i++ {
		c := text[i]
		if c < unicode.MaxASCII && c != d.separator && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || strings.IndexByte("-_.:", c) >= 0) {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	if len(escaped) > d.valueLength {
		sum := sha256.Sum256([]byte(text))
		hash := fmt.Sprintf("~%x", sum[:8])
		return string(escaped[:d.valueLength-len(hash)]) + hash
	}
	return string(escaped)
}
