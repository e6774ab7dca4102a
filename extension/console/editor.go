package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

func (c *console) editorRoutes() []route {
	return []route{
		newRoute("checkRule", http.MethodPost, "/rules/{name}/check", "Say what storing this text as the rule would do, and store nothing", check(registry.RuleText)).
			taking(eplText("")).openTo(roleViewer),
		newRoute("checkSchema", http.MethodPost, "/schemas/{name}/check", "Say what storing this text as the schema would do, and store nothing", check(registry.SchemaText)).
			taking(eplText("")).openTo(roleViewer),
		// Not for viewers, since a draft can read any recent record.
		newRoute("tryRule", http.MethodPost, "/rules/{name}/try", "Run a draft over recent events, with no actions", tryRule).taking(eplText("")),
		newRoute("listWords", http.MethodGet, "/language", "List the language's words, for completion", listWords),
		newRoute("listTargets", http.MethodGet, "/targets", "List what an @Action can do, with the parameters of each", c.listTargets),
	}
}

type diagnostic struct {
	// Another file than the check's source means that the change would break what is there.
	File string `json:"file"`
	// From 1, or 0 if it has no place.
	Line int `json:"line"`
	// From 1, in code points, as is the length.
	Column  int    `json:"column"`
	Length  int    `json:"length"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Warning bool   `json:"warning"`
}

func newDiagnostic(d *epl.Diagnostic) diagnostic {
	return diagnostic{d.File, d.Line, d.Column, d.Length, d.Message, d.Hint, d.Warning}
}

func warningsIn(edition *registry.Edition, file string) epl.Diagnostics {
	return slices.DeleteFunc(slices.Clone(edition.Warnings), func(d *epl.Diagnostic) bool { return d.File != file })
}

type verdict struct {
	// Whether it would be stored.
	Valid bool `json:"valid"`
	// The file of the diagnostics that are about this text.
	Source      string       `json:"source"`
	Diagnostics []diagnostic `json:"diagnostics"`
	// Its statements, if it compiles, even if an action is wrong.
	Rules []draftRule `json:"rules"`
}

type draftRule struct {
	Name    string       `json:"name"`
	Line    int          `json:"line"`
	Emits   bool         `json:"emits"`
	Columns []column     `json:"columns"`
	Actions []ruleAction `json:"actions"`
}

func check(kind registry.TextKind) func(*call, named) (*verdict, error) {
	return func(call *call, p named) (*verdict, error) {
		id := registry.TextID{Kind: kind, Name: p.Name}
		edition, err := checkDraft(call, p, id)
		faults, isFaulty := errors.AsType[epl.Diagnostics](err)
		if err != nil && !isFaulty {
			return nil, err
		}
		v := &verdict{Valid: err == nil, Source: id.Source(), Rules: []draftRule{}}
		if edition != nil {
			faults = append(faults, warningsIn(edition, v.Source)...)
			for _, rule := range edition.Program.Rules() {
				if rule.File == v.Source {
					v.Rules = append(v.Rules, draftRule{rule.Name, rule.Line, rule.Emits, each(rule.Columns, newColumn), each(rule.Actions, newRuleAction)})
				}
			}
		}
		v.Diagnostics = each(faults, newDiagnostic)
		return v, nil
	}
}

func checkDraft(call *call, p named, id registry.TextID) (*registry.Edition, error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	text, err := call.readEPL()
	if err != nil {
		return nil, err
	}
	return book.Check(call.context(), registry.Change{Verb: registry.Put, TextID: id, Text: text})
}

type trial struct {
	named
	// Of rows: 200 unless set, and 1,000 at most.
	Limit uint16 `json:"limit,omitempty"`
}

func tryRule(call *call, p trial) (*registry.Trial, error) {
	evidence, err := p.evidence()
	if err != nil {
		return nil, err
	}
	id := registry.TextID{Kind: registry.RuleText, Name: p.Name}
	edition, err := checkDraft(call, p.named, id)
	if edition == nil { // with one, only its actions are wrong, and a trial has none
		return nil, err
	}
	draft := edition.Texts[slices.IndexFunc(edition.Texts, func(t registry.StoredText) bool { return t.TextID == id })]
	return evidence.Try(call.context(), registry.Draft{Source: id.Source(), Text: draft.AsFile, Limit: int(p.Limit)})
}

type word struct {
	Name string `json:"name"`
	Kind string `json:"kind" jsonschema:"enum=function,enum=aggregate,enum=method,enum=window,enum=annotation"`
	// What follows the name, such as "(5 min)" or "(double, double) double"; "" if that is not known.
	Usage string `json:"usage"`
}

func listWords(*call, none) ([]word, error) {
	return each(epl.Vocabulary(), func(w epl.Word) word { return word(w) }), nil
}
