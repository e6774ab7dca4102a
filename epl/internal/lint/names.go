package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// Whether a form is a mistake can depend on what a property holds, and only its name can tell.
var (
	// Things of which a site has a fixed number.
	fixtures = strings.Fields(`host hostname node server machine instance service app application device sensor region zone
		cluster rack site queue topic partition shard disk mount volume interface iface link database db team tenant cpu core source`)
	// Things of which there is always another.
	openEnded = strings.Fields(`id uuid guid uid pid ip addr address src dst client token session cookie user username customer
		account email card url uri path query sql trace span request order transaction txn hash digest timestamp ts time`)
	// Text of which a rule knows only a part.
	prose = strings.Fields(`body message msg line text log description detail details summary stacktrace stack output stderr stdout
		cmd cmdline command raw content payload error exception reason agent`)
	states     = strings.Fields(`state status health result outcome code level`)
	goodStates = strings.Fields(`ok up good healthy success succeeded successful passed running ready active online 200 0`)
	badFlags   = strings.Fields(`down failed failing failure error unhealthy degraded offline firing alarm`)
	// Events that report how something is now, and replace the report before.
	reports = strings.Fields(`probe check health status state ping heartbeat stats metric reading sample cpu disk memory`)
)

var word = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// lastWords returns the last two words of a name such as host.name, traceId or job_id, in lower case.
func lastWords(name string) (earlier, last string) {
	words := append([]string{"", ""}, word.FindAllString(name, -1)...)
	if n := len(words); strings.EqualFold(words[n-1], "name") && n > 3 {
		words = words[:n-1]
	}
	return strings.ToLower(words[len(words)-2]), strings.ToLower(words[len(words)-1])
}

func endsIn(name string, words []string) bool {
	_, last := lastWords(name)
	return slices.Contains(words, last)
}

func isColumn(e *ir.Expr) bool { return e.Op == ir.OpColumn && e.Index >= 0 }

func columnName(e *ir.Expr) string { return e.Source.Columns[e.Index].Name }

// isOpenEnded reports whether a key is likely to take ever more values.
func isOpenEnded(key *ir.Expr) bool {
	if key = bare(key); !isColumn(key) || key.Type == types.Bool {
		return false
	}
	name := columnName(key)
	earlier, _ := lastWords(name)
	return (endsIn(name, openEnded) || endsIn(name, prose)) && (earlier == "source" || !slices.Contains(fixtures, earlier))
}

// bare drops the conversions that the checker has put around an expression.
func bare(e *ir.Expr) *ir.Expr {
	for e.Op == ir.OpConvert {
		e = e.Args[0]
	}
	return e
}

// pinned reports whether a rule's context, or an equality in a filter, lets it see just one value of a column.
func (r rule) pinned(column *ir.Expr, f *ir.Filter) bool {
	found := false
	if f != nil {
		ir.Equalities(f.Conditions, func(x, y *ir.Expr) { found = found || ir.Same(bare(x), column) && !y.Reads(f.Source) })
	}
	for i := 0; r.Context != nil && i < len(r.Context.Levels); i++ {
		for _, key := range r.Context.Levels[i].Keys {
			found = found || slices.ContainsFunc(key.Keys, func(e *ir.Expr) bool { return e.Key() == column.Key() })
		}
	}
	return found
}
