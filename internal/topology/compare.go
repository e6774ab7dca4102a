package topology

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Broker is what a cluster was seen to have.
type Broker struct {
	Objects Set
	VHosts  map[string]bool
	// Grants are those of the accounts that are no administrators. They are nil if they could not be read.
	Grants []Grant
}

// Deviation says how a broker differs from the record.
type Deviation string

// The deviations.
const (
	Missing    Deviation = "missing"
	Changed    Deviation = "changed"
	Unexpected Deviation = "unexpected"
)

// Difference is an object that a broker does not have as it is recorded. One of the two may be nil.
type Difference struct {
	Key            Key
	Recorded, Live *Object
}

// Deviation says which sort of difference it is.
func (d Difference) Deviation() Deviation {
	switch {
	case d.Live == nil:
		return Missing
	case d.Recorded == nil:
		return Unexpected
	default:
		return Changed
	}
}

// ID names the difference for people to choose it. It covers both sides, so a choice that was made of
// something that has changed since matches nothing.
func (d Difference) ID() string {
	var sides [2]string
	for i, o := range []*Object{d.Recorded, d.Live} {
		if o != nil {
			sides[i] = "has " + o.Summary()
		}
	}
	return "d" + Digest(d.Key, sides[:]...)[:10] // the letter keeps it from being read as a number
}

// Digest returns a hash of a key and some text, in hexadecimal.
func Digest(key Key, more ...string) string {
	parts := []string{string(key.Kind), key.VHost, key.Name, string(key.DestinationType), key.Destination, key.RoutingKey, string(key.Arguments)}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", append(parts, more...))))
}

// Field is a property that differs. Its values are JSON, or "" for an argument that is not set.
type Field struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Describe writes fields as one line.
func Describe(fields []Field) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = fmt.Sprintf("%s: %s -> %s", f.Name, cmp.Or(f.From, "unset"), cmp.Or(f.To, "unset"))
	}
	return strings.Join(parts, "; ")
}

// Fields lists what a broker would see as different between two objects with one key. It is nil if either is.
func Fields(from, to *Object) (fields []Field) {
	if from == nil || to == nil || from.Kind == Binding {
		return nil
	}
	if from.Type != to.Type {
		fields = append(fields, Field{"type", strconv.Quote(from.Type), strconv.Quote(to.Type)})
	}
	flag := func(name string, from, to bool) {
		if from != to {
			fields = append(fields, Field{name, strconv.FormatBool(from), strconv.FormatBool(to)})
		}
	}
	flag("durable", from.Durable, to.Durable)
	flag("auto_delete", from.AutoDelete, to.AutoDelete)
	flag("internal", from.Internal, to.Internal)
	flag("exclusive", from.Exclusive, to.Exclusive)
	if from.Arguments == to.Arguments {
		return fields
	}
	fromArguments, toArguments := from.compared(), to.compared()
	if fromArguments == toArguments {
		return fields
	}
	before, after := fromArguments.values(), toArguments.values()
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if before[name] != after[name] {
			fields = append(fields, Field{"arguments." + name, before[name], after[name]})
		}
	}
	return fields
}

// Compare returns the differences in the record's vhosts, each after those that it needs.
func Compare(record, live Set, ignore Ignore) (differences []Difference) {
	governed, found := map[string]bool{}, 0
	for key, recorded := range record {
		governed[key.VHost] = true
		actual := live[key]
		if actual != nil {
			found++
		}
		if actual == nil || Fields(recorded, actual) != nil {
			differences = append(differences, Difference{key, recorded, actual})
		}
	}
	if found < len(live) {
		for key, actual := range live {
			if governed[key.VHost] && record[key] == nil && !ignore.covers(key, record, live) {
				differences = append(differences, Difference{Key: key, Live: actual})
			}
		}
	}
	slices.SortFunc(differences, func(a, b Difference) int { return a.Key.Compare(b.Key) })
	return differences
}

// Ignore holds patterns of the names of queues and exchanges that may exist without being recorded.
// Exclusive, auto-delete and built-in objects always may, and so may the bindings of all these, except that
// a built-in exchange is there for good, and its bindings count.
type Ignore []*regexp.Regexp

// Adoptable returns the objects that would be unexpected if they were not recorded.
func (ignore Ignore) Adoptable(record, live Set) Set {
	adoptable := Set{}
	for key, o := range live {
		if record[key] != nil || !ignore.covers(key, record, live) {
			adoptable[key] = o.Only(o.Kind)
		}
	}
	return adoptable
}

// covers judges an object that is not recorded.
func (ignore Ignore) covers(key Key, record, live Set) bool {
	if key.Kind == Binding {
		ends := key.Ends()
		return key.Name == "" || slices.ContainsFunc(ends[:], func(end Key) bool {
			return record[end] == nil && !end.permanent() && ignore.covers(end, record, live)
		})
	}
	o := live[key] // the definitions leave out exclusive queues
	return o == nil || o.Exclusive || o.AutoDelete || key.BuiltIn() ||
		slices.ContainsFunc(ignore, func(pattern *regexp.Regexp) bool { return pattern.MatchString(key.Name) })
}

func (k Key) permanent() bool { return k.Kind == Exchange && k.BuiltIn() }
