package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
)

// member is a statement that must be placed together with those that it is tied to.
type member struct {
	*ir.Statement
	divisions []*division // that are still possible
	obstacle  string      // why there is none
	atZero    bool        // it must be beside the watch, or with update istream
	ties      []tie
	group     *group
}

// tie says which divisions of two members go together.
type tie struct {
	other    *member
	agree    func(own, others *division) bool
	obstacle string
}

// group is members that are tied, directly or not. Events never move between partitions once they are routed,
// so either all of them are divided by one key, or all run whole on one partition.
type group struct {
	members   []*member
	culprit   *member // whose obstacle makes them run whole
	disagreed bool    // that obstacle is a tie's
}

func link(a, b *member, obstacle string, agree func(ofA, ofB *division) bool) {
	if a == b { // it reads what it inserts
		a.keep(func(d *division) bool { return agree(d, d) }, obstacle)
		return
	}
	a.ties = append(a.ties, tie{b, agree, obstacle})
	b.ties = append(b.ties, tie{a, func(ofB, ofA *division) bool { return agree(ofA, ofB) }, obstacle})
}

// keep drops the divisions that fail a test, and reports whether there were any.
func (m *member) keep(test func(*division) bool, obstacle string) bool {
	before := len(m.divisions)
	if m.divisions = slices.DeleteFunc(m.divisions, func(d *division) bool { return !test(d) }); len(m.divisions) == before {
		return false
	}
	m.obstacle = obstacle
	return true
}

// gather makes the group of a member.
func gather(first *member) *group {
	g := &group{members: []*member{first}}
	first.group = g
	for i := 0; i < len(g.members); i++ {
		for _, t := range g.members[i].ties {
			if t.other.group == nil {
				t.other.group, g.members = g, append(g.members, t.other)
			}
		}
	}
	slices.SortStableFunc(g.members, func(a, b *member) int { return cmp.Or(a.turn()-b.turn(), strings.Compare(a.Version, b.Version)) })
	return g
}

// turn says who chooses first among several keys that would do: stores, then producers, so that a new reader
// changes the choice only if it must. The order of the text never decides.
func (m *member) turn() int {
	switch {
	case m.Store != nil:
		return 0
	case len(m.Inserts()) > 0:
		return 1
	}
	return 2
}

// agree leaves each member of a group of several with one division, or else finds the culprit.
func (g *group) agree() {
	if i := slices.IndexFunc(g.members, func(m *member) bool { return len(m.divisions) == 0 }); i >= 0 {
		g.culprit = g.members[i]
		return
	}
	g.narrow(g.members...)
	for _, m := range g.members {
		if g.culprit == nil && len(m.ties) > 0 && len(m.divisions) > 1 {
			m.divisions = m.divisions[:1]
			g.narrow(m)
		}
	}
}

// narrow drops the divisions that go with none of a neighbour's, starting from some members.
func (g *group) narrow(changed ...*member) {
	for pending := slices.Clone(changed); len(pending) > 0; pending = pending[1:] {
		m := pending[0]
		for _, t := range m.ties {
			supported := func(others *division) bool {
				return slices.ContainsFunc(m.divisions, func(own *division) bool { return t.agree(own, others) })
			}
			if !t.other.keep(supported, t.obstacle) {
				continue
			} else if len(t.other.divisions) == 0 {
				g.culprit, g.disagreed = t.other, true
				return
			}
			pending = append(pending, t.other)
		}
	}
}

// reason says why a member runs whole.
func (m *member) reason() string {
	if len(m.divisions) == 0 {
		return m.obstacle
	} else if m.group.disagreed {
		return m.group.culprit.obstacle
	}
	return fmt.Sprintf("it is tied to %s, where %s", m.group.culprit.Name, m.group.culprit.obstacle)
}
