package cepprocessor

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/recent"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

// takeOverPatience is how long a change waits for an earlier reload to be out of its way.
const takeOverPatience = 10 * time.Second

// maxFaults is more than anyone reads of a refusal.
const maxFaults = 100

// rulebook is the service as the console sees it.
type rulebook struct {
	service  *service
	client   storage.Client
	document sharedDocument
	edition  atomic.Pointer[edition]
	checking chan struct{} // holds the one draft that is being compiled, so that typists cannot take every core
	alerts   alerts
	matches  recent.Feed[*match.Match]
	withdraw registry.Withdraw
}

// openRulebook keeps the document in the processor's storage, unless one has been set.
func (s *service) openRulebook(ctx context.Context, host component.Host) (err error) {
	b := &s.book
	b.service, b.checking, b.withdraw = s, make(chan struct{}, 1), func() {}
	if b.client, err = s.openConsoleStorage(ctx, host); err != nil {
		return err
	}
	if b.document == nil {
		b.document, err = openLocalDocument(ctx, b.client)
	}
	if err == nil {
		err = b.alerts.open(ctx, b.client, s.logger)
	}
	if err != nil {
		return errors.Join(err, b.close(ctx))
	}
	return nil
}

func (b *rulebook) close(ctx context.Context) error {
	b.withdraw()
	return b.client.Close(ctx)
}

// publish takes the rules that run, which are all there is to show if the files were refused after a SIGHUP.
func (b *rulebook) publish(running *epl.Program, refusal error) {
	if refusal != nil {
		b.edition.Store(&edition{Edition: registry.Edition{Program: running, Refusal: refusalText + refusal.Error(), Durable: b.service.durable() || b.service.cluster != nil}})
	}
	b.withdraw = registry.PublishRulebook(b.service.id, b)
}

// delivered takes the matches that the pipeline has taken, before the processor forgets them.
func (b *rulebook) delivered(ctx context.Context, matches []*match.Match) {
	if b.service.cluster == nil { // else each partition knows its own
		b.alerts.follow(ctx, matches)
	}
	b.addMatches(matches)
}

// addMatches leaves out other components' events, which may hold an operation's arguments or result.
func (b *rulebook) addMatches(matches []*match.Match) {
	if foreign := func(m *match.Match) bool { return m.Own && !isReport(m.Name) }; slices.ContainsFunc(matches, foreign) {
		matches = slices.DeleteFunc(slices.Clone(matches), foreign)
	}
	b.matches.Add(matches, func(m *match.Match) string { return m.Name })
}

func isReport(event string) bool {
	return event == match.LimitEvent || event == match.FailureEvent || event == match.WarningEvent
}

// show makes an edition the latest, and forgets what rules that are gone have found.
func (b *rulebook) show(e *edition) {
	b.edition.Store(e)
	names := map[string]bool{}
	for _, rule := range e.Program.Rules() {
		names[rule.Name] = true
	}
	b.alerts.keep(func(m *match.Match) bool { return names[m.Name] })
	b.matches.Keep(func(name string) bool { return names[name] || isReport(name) })
}

func (b *rulebook) Edition() *registry.Edition { return &b.edition.Load().Edition }

func (b *rulebook) Firing() []*match.Match {
	if c := b.service.cluster; c != nil {
		return c.member.Firing()
	}
	return b.alerts.list()
}

func (b *rulebook) Matches() *recent.Feed[*match.Match] { return &b.matches }

func (b *rulebook) Versions(ctx context.Context, id registry.TextID) ([]registry.TextVersion, error) {
	document, err := b.document.Load(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := decodeStoredRules(document)
	if err != nil {
		return nil, err
	}
	text := stored.Texts[keyOf(id)]
	if text == nil {
		return nil, probe.Errorf(probe.NotFound, "nothing called %q was written in the console", id.Name)
	}
	slices.Reverse(text.Versions)
	return text.Versions, nil
}

func (b *rulebook) Check(ctx context.Context, change registry.Change) (*registry.Edition, error) {
	select {
	case b.checking <- struct{}{}:
		defer func() { <-b.checking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	document, err := b.document.Load(ctx)
	if err != nil {
		return nil, err
	}
	changed, _, err := b.draft(document, change)
	if changed == nil {
		return nil, err
	}
	return &changed.Edition, err
}

func (b *rulebook) Apply(ctx context.Context, change registry.Change) error {
	s := b.service
	s.files.mu.Lock()
	var changed *edition
	var document []byte
	err := b.document.Update(ctx, func(old []byte) (_ []byte, err error) {
		changed, document, err = b.draft(old, change)
		return document, err
	})
	if err == nil {
		if changed.Refusal = b.Edition().Refusal; changed.Refusal == "" {
			s.files.document = document // else the next poll finds out whether the files compile now
		}
		s.adopt(changed)
	}
	s.files.mu.Unlock()
	for began := time.Now(); err == nil && !s.reloadIfWanted() && time.Since(began) < takeOverPatience; {
		select {
		case <-s.stopping:
			return nil
		case <-time.After(tickInterval):
		}
	}
	return err
}

// draft returns the rules and the document as a change would leave them, beside the last files that compiled.
func (b *rulebook) draft(document []byte, change registry.Change) (*edition, []byte, error) {
	current := b.edition.Load()
	if current.rules == nil {
		return nil, nil, probe.Errorf(registry.Conflict, "nothing can be changed until the rule files are mended: %s", current.Refusal)
	}
	stored, err := decodeStoredRules(document)
	if err == nil {
		err = stored.apply(change, current)
	}
	if err != nil {
		return nil, nil, err
	}
	faulty := excuseFaulty(current)
	excused := func(id registry.TextID) bool {
		return faulty(id) && (id != change.TextID || change.Verb != registry.Put)
	}
	source, text := epl.Source{Name: change.Source(), Text: lineEnds.Replace(change.Text)}, stored.Texts[keyOf(change.TextID)]
	outline, takesName := epl.Outline(source), change.Verb == registry.Put && change.Kind == registry.RuleText
	if takesName && text.NameAt == nil {
		text.NameAt = plainPlaceForName(outline)
	}
	changed, err := b.service.compile(current.Files, stored, excused)
	if change.Verb == registry.Put && changed != nil {
		if takesName && text.NameAt == nil {
			if text.NameAt = placeForName(rulesIn(changed.Program, source.Name), change.Name); text.NameAt != nil {
				changed, err = b.service.compile(current.Files, stored, excused)
			}
		}
		if err == nil {
			err = changed.checkPut(change.TextID, source, outline, current)
		}
	}
	if faults, ok := errors.AsType[epl.Diagnostics](err); ok {
		err = faults[:min(len(faults), maxFaults)]
	}
	if faults, ok := errors.AsType[epl.Diagnostics](err); ok && change.Verb != registry.Put {
		return nil, nil, probe.Errorf(registry.Conflict, "other rules need %s:\n%s", change.Name, faults.Error())
	} else if err != nil {
		return changed, nil, err
	}
	// A rule that is set aside stays paused for when it comes back.
	allRun := !slices.ContainsFunc(changed.Texts, func(t registry.StoredText) bool { return len(t.Faults) > 0 })
	maps.DeleteFunc(stored.Paused, func(name, _ string) bool { return !changed.Paused[name] && (allRun || name == change.Name) })
	document, err = json.Marshal(stored)
	return changed, document, err
}

// apply edits the document, if the change fits the rules as they are.
func (s *storedRules) apply(change registry.Change, current *edition) error {
	var rule *epl.Rule
	if at := slices.IndexFunc(current.Program.Rules(), func(r *epl.Rule) bool { return r.Name == change.Name }); at >= 0 && change.Kind == registry.RuleText {
		rule = current.Program.Rules()[at]
	}
	switch {
	case change.Verb == registry.Delete && !s.Texts[keyOf(change.TextID)].latest().Deleted:
	case change.Verb == registry.Put || change.Verb == registry.Delete:
		if rule == nil && change.Kind == registry.RuleText && s.Texts[keyOf(change.TextID)].latest().Deleted {
			delete(s.Paused, change.Name) // it was of a rule that has left its file
		}
		if rule == nil || rule.File == change.Source() {
			break
		}
		if slices.ContainsFunc(current.Files, func(file epl.Source) bool { return file.Name == rule.File }) {
			return probe.Errorf(registry.Conflict, "%s is in the file %s, and can be changed only there", rule.Name, rule.File)
		}
		return probe.Errorf(registry.Conflict, "%s is a part of %s, and can be changed only there", rule.Name, rule.File)
	case rule != nil:
		return s.pauseOrResume(change, []*epl.Rule{rule})
	default: // a text's name stands for its statements that emit, if they have names of their own
		return s.pauseOrResume(change, slices.DeleteFunc(rulesIn(current.Program, change.Source()), func(r *epl.Rule) bool { return !r.Emits }))
	}
	return s.write(change, time.Now())
}

func (s *storedRules) pauseOrResume(change registry.Change, rules []*epl.Rule) error {
	if len(rules) == 0 {
		return probe.Errorf(probe.NotFound, "no rule called %q is running or paused", change.Name)
	}
	for _, rule := range rules {
		switch {
		case change.Verb == registry.Resume:
			delete(s.Paused, rule.Name)
		case rule.GivenName() == "":
			s.Paused[rule.Name] = rule.Version
		default:
			s.Paused[rule.Name] = ""
		}
	}
	return nil
}

// checkPut refuses a text that compiles, and is not what it is stored as or takes another's name.
func (e *edition) checkPut(id registry.TextID, source epl.Source, outline []epl.Heading, before *edition) error {
	wasFaulty := excuseFaulty(before)
	for _, text := range e.Texts {
		if len(text.Faults) > 0 && (text.TextID == id || !wasFaulty(text.TextID)) {
			return text.Faults
		}
	}
	runs := len(rulesIn(e.Program, source.Name)) > 0
	fault := &epl.Diagnostic{File: source.Name, Line: 1, Column: 1}
	fault.Source, _, _ = strings.Cut(source.Text, "\n")
	switch {
	case source.Text == "":
		fault.Message, fault.Hint = "the text is empty", "curl takes --data that begins with @ for a file's name; use --data-raw"
	case id.Kind == registry.SchemaText && (runs || !slices.ContainsFunc(outline, func(h epl.Heading) bool { return h.Schema == id.Name })):
		fault.Message, fault.Hint = "this must declare "+id.Name+", and hold no rule", "write: create schema "+id.Name+"(name string, amount double)"
	case len(outline) == 0:
		fault.Message, fault.Hint = "there is no statement here", "a rule is such as: select * from Log where severity >= 17"
	default:
		return nil
	}
	return epl.Diagnostics{fault}
}
