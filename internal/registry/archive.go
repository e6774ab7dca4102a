package registry

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
)

// Archive reads back the matches that an exporter has stored. Its errors may carry a probe.Status.
type Archive interface {
	// Search returns the newest matches of a selection that come after a place, and the place of the last
	// if there may be more. The first place is "".
	Search(ctx context.Context, selection Selection, after string, limit int) (rows []Row, next string, err error)
	// Span returns the times of a selection's first and last matches, which are zero if it has none.
	Span(ctx context.Context, selection Selection) (first, last time.Time, err error)
	// Summarize sums up a selection, which must have a From and an Until, by steps of time.
	Summarize(ctx context.Context, selection Selection, summary Summary) ([]Bucket, error)
}

// Selection chooses among stored matches.
type Selection struct {
	// Table is a rule's own table, or "" for the general one. Of a rule's table only Columns are read.
	Table   string
	Columns []epl.Column

	Rule, Severity string    // only in the general table
	From, Until    time.Time // Until is left out; zero is no bound
	Text           string    // what the message or a column must contain, in any case
	Conditions     []Condition
}

// Condition compares a column with a value. The operator is =, !=, <, <=, >, >=, or ~ for "contains".
type Condition struct{ Column, Operator, Value string }

// Summary says how to sum matches up.
type Summary struct {
	Start time.Time // of step 0, and no later than the selection's From
	Step  time.Duration
	// Function is count, or of a Column avg, min, max or sum.
	Function, Column string
	// GroupBy is a column, or match.RuleKey, or "".
	GroupBy string
}

// Bucket is one group's matches in one step.
type Bucket struct {
	Step  int
	Group string
	Count int64
	Value float64
}

var archives table[Archive]

// PublishArchive offers what the exporter id has stored.
func PublishArchive(id component.ID, archive Archive) Withdraw { return archives.publish(id, archive) }

// Archives returns those of the running exporters.
func Archives() map[component.ID]Archive { return archives.snapshot() }
