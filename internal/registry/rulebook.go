package registry

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/recent"
	"github.com/otelcol-reflex/reflex/probe"
)

// Conflict is the status of a change that does not fit how things stand now.
const Conflict = probe.Status("conflict")

// Rulebook is a processor's rules, from files and from the console, and what they have lately found.
// Its errors are epl.Diagnostics, or carry a probe.Status.
type Rulebook interface {
	// Edition returns the latest rules that compiled.
	Edition() *Edition
	// Check returns the rules as a change would leave them, and changes nothing. If the only
	// faults are in names or actions, it returns both.
	Check(ctx context.Context, change Change) (*Edition, error)
	// Apply makes a change durable. Unless the rules' clock stands, events sent after it returns meet the new rules.
	Apply(ctx context.Context, change Change) error
	// Versions returns what is kept of a text's history, newest first.
	Versions(ctx context.Context, id TextID) ([]TextVersion, error)
	// Firing returns the matches that raised the alerts that are not yet resolved, oldest first.
	Firing() []*match.Match
	// Matches has the latest that the pipeline took, by rule.
	Matches() *recent.Feed[*match.Match]
}

// TextKind says what a stored text is for.
type TextKind string

// The kinds of stored text.
const (
	RuleText   TextKind = "rules"
	SchemaText TextKind = "schemas"
)

// TextID names EPL that was written in the console.
type TextID struct {
	Kind TextKind
	Name string
}

// Source returns what stands for the text's file name.
func (id TextID) Source() string { return "console:" + string(id.Kind) + "/" + id.Name + ".epl" }

// Verb is what a Change does.
type Verb string

// The verbs. Pause and Resume take the name of any rule.
const (
	Put    Verb = "put"
	Delete Verb = "delete"
	Pause  Verb = "pause"
	Resume Verb = "resume"
)

// Change is one edit of a Rulebook.
type Change struct {
	Verb Verb
	TextID
	Text string
	By   string
	// IfVersion, if set, is the version that the text must have now, or 0 if there must be none.
	IfVersion *int
}

// TextVersion is one state of a stored text.
type TextVersion struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	By      string    `json:"by"`
	Text    string    `json:"text"`
	Deleted bool      `json:"deleted,omitempty"`
}

// StoredText is a text as it stands.
type StoredText struct {
	TextID
	TextVersion
	// AsFile is the text with the @Name that it takes from its own name, as a rule file must have it.
	AsFile string
	// Faults say why it is set aside, and does not run.
	Faults epl.Diagnostics
}

// Edition is one state of a Rulebook. It never changes.
type Edition struct {
	// Program has the paused rules too.
	Program  *epl.Program
	Warnings epl.Diagnostics
	Paused   map[string]bool
	Files    []epl.Source
	// Texts has the schemas and then the rules, each by name.
	Texts []StoredText
	// Refusal says why the rule files on disk are not the ones here.
	Refusal string
	// Durable is false if changes are lost when the process ends.
	Durable bool
}

var rulebooks table[Rulebook]

// PublishRulebook offers the rules of the processor id.
func PublishRulebook(id component.ID, book Rulebook) Withdraw { return rulebooks.publish(id, book) }

// Rulebooks returns those of the running processors.
func Rulebooks() map[component.ID]Rulebook { return rulebooks.snapshot() }

// Chooser is a Target whose parameters depend on an argument with a few possible values.
type Chooser interface {
	// Choices returns that argument's name, and its values.
	Choices() (argument string, values []string)
}
