// Package epl runs rules written in Esper's Event Processing Language.
//
// Compile rules into a Program, make an Engine of it, add a listener, then send events and advance time.
// The engine reads no clock, starts no goroutine and does no I/O: what it emits depends on the rules,
// the events and their times alone. Times have a resolution of one millisecond.
package epl

import (
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/check"
	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/explain"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/lint"
	"github.com/otelcol-reflex/reflex/epl/internal/plan"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Source is the text of a rule file.
type Source struct{ Name, Text string }

// Diagnostic is an error or a warning, with its place in a rule file.
type Diagnostic = diag.Diagnostic

// Diagnostics is every error in some rules. It is the type of error that compiling returns.
type Diagnostics = diag.Diagnostics

// Program is compiled rules. It never changes, so any number of engines may run it at once.
type Program struct {
	planned  *ir.Program
	warnings Diagnostics
	schemas  []*Schema
	byName   map[string]*Schema
	rules    []*Rule
	watched  *watched
}

// Compile compiles one text of rules.
func Compile(rules string, opts ...Option) (*Program, error) {
	return CompileSources([]Source{{Name: "rules.epl", Text: rules}}, opts...)
}

// CompileSources compiles rule files as one program. Each may use what any of them declares.
func CompileSources(sources []Source, opts ...Option) (*Program, error) {
	settings := defaults()
	for _, opt := range opts {
		if err := opt(settings); err != nil {
			return nil, err
		}
	}
	var problems Diagnostics
	var broken []string
	parse := func(sources []Source) (trees []*syntax.Statement) {
		var locator diag.Locator
		for _, source := range sources {
			parsed, errors := syntax.Parse(&syntax.File{Name: source.Name, Text: source.Text})
			for _, err := range errors {
				problems = append(problems, locator.At(err.Span, err.Message, err.Hint))
			}
			if trees = append(trees, parsed...); len(errors) > 0 {
				broken = append(broken, unparsed(source.Text, parsed))
			}
		}
		return trees
	}
	trees := parse(sources)
	settings.Schemas = parse(settings.declarations)
	settings.Incomplete = func(name string) bool {
		return slices.ContainsFunc(broken, func(text string) bool { return strings.Contains(text, name) })
	}
	checked, found := check.Check(trees, settings.Config)
	problems = append(problems, found...).Sorted()
	if errors := slices.DeleteFunc(slices.Clone(problems), func(d *Diagnostic) bool { return d.Warning }); len(errors) > 0 {
		return nil, errors
	}
	watched := settings.watch.apply(checked, trees)
	problems = append(problems, lint.Lint(trees, checked)...).Sorted() // before planning, which moves conditions
	checked.Partitions = settings.partitions
	plan.Plan(checked, settings.disabled...)
	p := &Program{planned: checked, warnings: problems, watched: watched}
	p.describe()
	return p, nil
}

// unparsed returns the text that belongs to none of a file's statements.
func unparsed(text string, parsed []*syntax.Statement) string {
	var rest strings.Builder
	from := 0
	for _, tree := range parsed {
		rest.WriteString(text[from:max(from, tree.Start)])
		from = max(from, tree.End)
	}
	return rest.String() + text[from:]
}

// Warnings lists what is allowed, and probably not what was meant.
func (p *Program) Warnings() Diagnostics { return p.warnings }

// Schemas lists every type of event that can be sent: Log, those declared, and those that insert into makes.
func (p *Program) Schemas() []*Schema { return p.schemas }

// Schema returns the event type of a name, or nil.
func (p *Program) Schema(name string) *Schema { return p.byName[name] }

// Rules lists every statement that runs, whether it emits or not, in order.
func (p *Program) Rules() []*Rule { return p.rules }

// Explain describes, for people, each rule's plan, indexes and partition key, and what bounds its state.
func (p *Program) Explain() string { return explain.Program(p.planned) }
