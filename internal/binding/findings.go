package binding

import (
	"fmt"
	"strconv"
	"strings"
)

// Finding is a likely reason for a rule's silence: a type that nothing sent, a property that no
// record had, or values that were not of the declared type.
type Finding struct {
	Kind     FindingKind
	Schema   string
	Property string   // empty for NeverSent and Misnamed
	Near     []string // the names that were seen and look most like the missing one
	Message  string   // all of the above, as one line that is safe to print
}

// FindingKind says what is wrong.
type FindingKind uint8

// The kinds of Finding.
const (
	NeverSent FindingKind = iota
	AlwaysNull
	NotConverted
	Misnamed // some records had the type's name, and others another spelling of it
)

// Findings reports on the records bound so far.
func (b *Binder) Findings() []Finding {
	spellings := map[string][]string{}
	for _, name := range b.seen.sorted() {
		spellings[Fold(name)] = append(spellings[Fold(name)], name)
	}
	var found []Finding
	for _, t := range b.types {
		if t.events == 0 && t.schema.Used && !t.schema.Derived && !t.schema.Optional("") {
			found = append(found, b.neverSent(t))
		} else if others := spellings[Fold(t.schema.Name)]; others != nil && t.schema.Used && !isLog(t.schema) {
			found = append(found, Finding{Kind: Misnamed, Schema: t.schema.Name, Near: others,
				Message: "rules read " + t.schema.Name + ", and so not the records of type " + quoted(others, " or ")})
		}
		for i := range t.properties {
			if p := &t.properties[i]; t.events > t.bodiless && !p.filled && !t.schema.Optional(t.schema.Properties[p.index].Name) {
				found = append(found, alwaysNull(t, p))
			} else if p.unconverted > 0 {
				found = append(found, notConverted(t, p))
			}
		}
	}
	return found
}

// Unconverted reports, for each property that had any, how many values have become null because
// they were not of its type.
func (b *Binder) Unconverted(report func(schema, property string, count uint64)) {
	for _, t := range b.types {
		for i := range t.properties {
			if p := &t.properties[i]; p.unconverted > 0 {
				report(t.schema.Name, t.schema.Properties[p.index].Name, p.unconverted)
			}
		}
	}
}

func (b *Binder) neverSent(t *eventType) Finding {
	f := Finding{Kind: NeverSent, Schema: t.schema.Name, Near: b.seen.near(t.schema.Name)}
	f.Message = "rules read " + f.Schema + ", but no record had that type"
	if t.schema.FromLog {
		f.Message += " or fitted its @Match or @Parse"
	}
	f.Message += b.seen.hint(f.Near, "types")
	return f
}

func alwaysNull(t *eventType, p *property) Finding {
	f := Finding{Kind: AlwaysNull, Schema: t.schema.Name, Property: t.schema.Properties[p.index].Name, Near: t.keys.near(p.key)}
	f.Message = fmt.Sprintf("%s.%s was null in every event (%d)%s", f.Schema, f.Property, t.events, t.keys.hint(f.Near, "fields"))
	return f
}

func notConverted(t *eventType, p *property) Finding {
	f := Finding{Kind: NotConverted, Schema: t.schema.Name, Property: t.schema.Properties[p.index].Name}
	f.Message = fmt.Sprintf("%s.%s is declared %s, so other values became null (%d), such as %q",
		f.Schema, f.Property, p.typ, p.unconverted, p.example)
	return f
}

// hint suggests the near names or, without any, shows some of the others.
func (n names) hint(near []string, plural string) string {
	if len(near) > 0 {
		return "; did you mean " + quoted(near, " or ") + "?"
	}
	if len(n) == 0 {
		return ""
	}
	const shown = 8
	sorted, more := n.sorted(), ""
	if len(sorted) > shown {
		sorted, more = sorted[:shown], " and more"
	}
	return "; the records had the " + plural + " " + quoted(sorted, ", ") + more
}

func quoted(texts []string, separator string) string {
	quotes := make([]string, len(texts))
	for i, text := range texts {
		quotes[i] = strconv.Quote(text)
	}
	return strings.Join(quotes, separator)
}
