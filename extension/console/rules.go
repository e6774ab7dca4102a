package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

func (c *console) ruleRoutes() []route {
	const one = "/rules/{name}"
	return []route{
		newRoute("listRules", http.MethodGet, "/rules", "List the rules, by name", c.listRules),
		newRoute("exportRules", http.MethodGet, "/rules.epl", "Export what was written in the console, as a rule file", exportRules).writing("text/plain"),
		newRoute("getRule", http.MethodGet, one, "Show a rule's text, plan and figures", c.getRule),
		newRoute("putRule", http.MethodPut, one, "Store a rule and run it. A statement without @Name takes this name", c.changeRule(registry.Put)).taking(eplText("")),
		newRoute("deleteRule", http.MethodDelete, one, "Delete a rule that was written in the console", c.deleteText(registry.RuleText)),
		newRoute("pauseRule", http.MethodPost, one+"/pause", "Stop any rule, which forgets its state and resolves its alerts", c.changeRule(registry.Pause)),
		newRoute("resumeRule", http.MethodPost, one+"/resume", "Start a paused rule", c.changeRule(registry.Resume)),
		newRoute("listRuleVersions", http.MethodGet, one+"/versions", "List a rule's versions, newest first, even once it is deleted", listVersions(registry.RuleText)),
		newRoute("listWaiting", http.MethodGet, one+"/waiting", "Show what a rule is waiting for, by key", listWaiting),
	}
}

type inProcessor struct {
	// The id of a cep processor; without it, the first.
	Processor string `json:"processor,omitempty"`
}

func (p inProcessor) find() (component.ID, registry.Rulebook, error) {
	return choose(registry.Rulebooks(), p.Processor, "cep processor")
}

func (p inProcessor) rulebook() (registry.Rulebook, error) {
	_, book, err := p.find()
	return book, err
}

func (p inProcessor) evidence() (registry.Evidence, error) {
	id, _, err := p.find()
	if err != nil {
		return nil, err
	}
	if evidence := registry.PublishedEvidence()[id]; evidence != nil {
		return evidence, nil
	}
	return nil, probe.Errorf(probe.NotFound, "%s keeps no evidence", id)
}

type named struct {
	inProcessor
	Name string `json:"name"`
}

// The statuses of a rule, and where its text is.
const (
	running, paused, setAside = "running", "paused", "set_aside"
	fromFile, fromConsole     = "file", "console"
)

type ruleSummary struct {
	Name string `json:"name"`
	// A rule is set aside if it was written in the console and no longer compiles, or a file has taken its name.
	Status string `json:"status" jsonschema:"enum=running,enum=paused,enum=set_aside"`
	// Only what was written in the console can be edited here.
	Origin string `json:"origin" jsonschema:"enum=file,enum=console"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	// The name under which its text is stored, which is another's if that text has several statements.
	StoredAs string `json:"stored_as,omitempty"`
	// False for a statement that only feeds others.
	Emits    bool         `json:"emits"`
	Alert    bool         `json:"alert"`
	Severity string       `json:"severity,omitempty"`
	Reads    []string     `json:"reads"`
	Actions  []ruleAction `json:"actions"`
	// How many of its alerts are firing.
	Firing int `json:"firing"`
	// Those that passed its filters, since it started.
	Events     uint64 `json:"events"`
	Late       uint64 `json:"late"`
	Matches    uint64 `json:"matches"`
	Shed       uint64 `json:"shed"`
	StateBytes int64  `json:"state_bytes"`
	rates

	rule   *epl.Rule            // nil for a stored text that has no rule of its own name
	stored *registry.StoredText // nil for a file's
}

type ruleAction struct {
	To        string            `json:"to"`
	Arguments map[string]string `json:"arguments"`
}

func newRuleAction(action epl.Action) ruleAction {
	arguments := map[string]string{}
	for _, param := range action.Params {
		arguments[param.Name] = param.Value.String()
	}
	return ruleAction{action.To, arguments}
}

// summarize lists each statement that runs, and each stored text that none of them is named after.
func summarize(edition *registry.Edition) []ruleSummary {
	texts := make(map[string]*registry.StoredText, len(edition.Texts))
	for i := range edition.Texts {
		texts[edition.Texts[i].Source()] = &edition.Texts[i]
	}
	listed, statuses := map[*registry.StoredText]bool{}, map[*registry.StoredText]string{}
	summaries := each(edition.Program.Rules(), func(rule *epl.Rule) ruleSummary {
		s := ruleSummary{
			Name: rule.Name, Status: running, Origin: fromFile, File: rule.File, Line: rule.Line, Emits: rule.Emits, Alert: rule.Alert, Severity: rule.Severity,
			Reads: each(rule.Reads, func(s *epl.Schema) string { return s.Name }), Actions: each(rule.Actions, newRuleAction), rule: rule, stored: texts[rule.File],
		}
		if edition.Paused[rule.Name] {
			s.Status = paused
		}
		if s.stored != nil {
			s.Origin, s.File, s.StoredAs = fromConsole, "", s.stored.Name
			listed[s.stored] = listed[s.stored] || s.Name == s.StoredAs
			if s.Emits && statuses[s.stored] != running {
				statuses[s.stored] = s.Status
			}
		}
		return s
	})
	for _, text := range texts {
		if text.Kind == registry.RuleText && !listed[text] {
			s := ruleSummary{Name: text.Name, Status: cmp.Or(statuses[text], running), Origin: fromConsole, StoredAs: text.Name, Reads: []string{}, Actions: []ruleAction{}, stored: text}
			if len(text.Faults) > 0 {
				s.Status = setAside
			}
			summaries = append(summaries, s)
		}
	}
	slices.SortFunc(summaries, func(a, b ruleSummary) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Origin, b.Origin))
	})
	return summaries
}

func (c *console) addFigures(id component.ID, book registry.Rulebook, summaries []ruleSummary) {
	figures, firing := c.figures.get()[id], map[string]int{}
	for _, alert := range book.Firing() {
		firing[alert.Name]++
	}
	for i := range summaries {
		if s := &summaries[i]; s.rule != nil && s.Status == running {
			f := figures[s.Name]
			s.Events, s.Late, s.Matches, s.Shed, s.StateBytes = f.Events, f.Late, f.Matches, f.Shed, f.StateBytes
			s.Firing, s.rates = firing[s.Name], c.traffic.rates(subject{id, s.Name})
		}
	}
}

type ruleListing struct {
	inProcessor
	listing
}

func (c *console) listRules(call *call, p ruleListing) ([]ruleSummary, error) {
	id, book, err := p.find()
	if err != nil {
		return nil, err
	}
	summaries := page(call, p.listing, summarize(book.Edition()), func(s ruleSummary) string { return s.Name + "\n" + s.File + "\n" + strings.Join(s.Reads, "\n") })
	c.addFigures(id, book, summaries)
	return summaries, nil
}

type ruleDetail struct {
	ruleSummary
	// All of a stored text, or a file's one statement.
	Text string `json:"text"`
	// Of a stored text. Pass it as if_version.
	Version     int          `json:"version,omitempty"`
	ChangedAt   time.Time    `json:"changed_at,omitzero"`
	ChangedBy   string       `json:"changed_by,omitempty"`
	Columns     []column     `json:"columns"`
	Plan        string       `json:"plan"`
	Diagnostics []diagnostic `json:"diagnostics"`
	// The last five minutes.
	Trend []trafficPoint `json:"trend"`
}

func (c *console) getRule(_ *call, p named) (*ruleDetail, error) {
	id, book, err := p.find()
	if err != nil {
		return nil, err
	}
	edition := book.Edition()
	summaries := summarize(edition)
	at := slices.IndexFunc(summaries, func(s ruleSummary) bool { return s.Name == p.Name })
	if at < 0 {
		return nil, probe.Errorf(probe.NotFound, "there is no rule %q", p.Name)
	}
	c.addFigures(id, book, summaries[at:at+1])
	d := &ruleDetail{ruleSummary: summaries[at], Columns: []column{}, Trend: c.traffic.trend(subject{id, p.Name})}
	var faults epl.Diagnostics
	if d.rule != nil {
		d.Text, d.Columns, d.Plan = d.rule.Text, each(d.rule.Columns, newColumn), c.planOf(edition.Program, d.rule)
		faults = slices.DeleteFunc(warningsIn(edition, d.rule.File), func(w *epl.Diagnostic) bool {
			return w.Line < d.rule.Line || w.Line > d.rule.Line+strings.Count(d.rule.Text, "\n")
		})
	}
	if text := d.stored; text != nil {
		d.Text, d.Version, d.ChangedAt, d.ChangedBy = text.Text, text.Version, text.Time, text.By
		faults = append(warningsIn(edition, text.Source()), text.Faults...)
	}
	d.Diagnostics = each(faults, newDiagnostic)
	return d, nil
}

// plans are the sections of what `reflex explain` prints of a program, one for each rule.
type plans struct {
	program  *epl.Program
	sections []string
}

func (c *console) planOf(program *epl.Program, rule *epl.Rule) string {
	known := c.plans.Load()
	if known == nil || known.program != program {
		known = &plans{program, strings.Split(program.Explain(), "\n\n")}
		c.plans.Store(known)
	}
	_, indented, _ := strings.Cut(known.sections[rule.Index], "\n  ") // after the heading
	return strings.TrimSpace(strings.ReplaceAll(indented, "\n  ", "\n"))
}

type edit struct {
	named
	// Refuse with 409 unless the stored text has this version. 0 means that there must be none.
	IfVersion *int `json:"if_version,omitempty"`
}

// apply makes a change, on the record.
func (c *console) apply(call *call, p edit, verb registry.Verb, kind registry.TextKind) (err error) {
	change := registry.Change{Verb: verb, TextID: registry.TextID{Kind: kind, Name: p.Name}, By: call.caller.String(), IfVersion: p.IfVersion}
	if verb == registry.Put {
		if change.Text, err = call.readEPL(); err != nil {
			return err
		}
	}
	book, err := p.rulebook()
	if err == nil {
		err = book.Apply(call.lasting(), change)
		c.trail.record(call.lasting(), auditEntry{Caller: change.By, Action: strings.TrimSuffix(string(kind), "s") + "." + string(verb), Target: p.Name, Detail: change.Text}.ended(err))
	}
	return err
}

func (c *console) changeRule(verb registry.Verb) func(*call, edit) (*ruleDetail, error) {
	return func(call *call, p edit) (*ruleDetail, error) {
		if err := c.apply(call, p, verb, registry.RuleText); err != nil {
			return nil, err
		}
		return c.getRule(call, p.named)
	}
}

func (c *console) deleteText(kind registry.TextKind) func(*call, edit) (*none, error) {
	return func(call *call, p edit) (*none, error) { return nil, c.apply(call, p, registry.Delete, kind) }
}

func listVersions(kind registry.TextKind) func(*call, named) ([]registry.TextVersion, error) {
	return func(call *call, p named) ([]registry.TextVersion, error) {
		book, err := p.rulebook()
		if err != nil {
			return nil, err
		}
		return book.Versions(call.context(), registry.TextID{Kind: kind, Name: p.Name})
	}
}

type exportChoice struct {
	inProcessor
	// The rules and schemas to export; without it, all.
	Names []string `json:"name,omitempty"`
}

func exportRules(call *call, p exportChoice) (*none, error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	edition := book.Edition()
	var file strings.Builder
	for _, name := range p.Names {
		if !slices.ContainsFunc(edition.Texts, func(t registry.StoredText) bool { return t.Name == name }) {
			return nil, probe.Errorf(probe.NotFound, "nothing called %q was written in the console", name)
		}
	}
	for _, text := range edition.Texts {
		if p.Names == nil || slices.Contains(p.Names, text.Name) {
			note := ""
			if edition.Paused[text.Name] {
				note = ", paused"
			}
			fmt.Fprintf(&file, "// %s: version %d%s\n%s\n\n", text.Name, text.Version, note, text.AsFile)
		}
	}
	name := "rules"
	if len(p.Names) == 1 {
		name = p.Names[0]
	}
	call.download("text/plain", name+".epl")
	return nil, call.send([]byte(file.String()))
}

type waitingQuery struct {
	named
	// Text that a value of the key must contain, in any case.
	Search string `json:"q,omitempty"`
	// 100 unless set, and 1,000 at most.
	Limit uint16 `json:"limit,omitempty"`
}

func listWaiting(call *call, p waitingQuery) (*registry.Waiting, error) {
	evidence, err := p.evidence()
	if err != nil {
		return nil, err
	}
	waiting, err := evidence.Waiting(call.context(), registry.WaitingQuery{Rule: p.Name, Search: p.Search, Limit: int(p.Limit)})
	return waiting, notFoundIf(err, registry.ErrRuleUnknown)
}
