package cepprocessor

import (
	"errors"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// edition is the rule files and the stored rules, compiled.
type edition struct {
	registry.Edition
	rules *evaluator.Rules // what runs: all but the paused. It is nil if the files never compiled
}

// excuse says whether a stored text with faults may be set aside, rather than have the whole refused.
type excuse func(registry.TextID) bool

func excuseAll(registry.TextID) bool { return true }

// excuseFaulty excuses the texts that an edition has set aside already.
func excuseFaulty(e *edition) excuse {
	faulty := map[registry.TextID]bool{}
	for _, text := range e.Texts {
		if len(text.Faults) > 0 {
			faulty[text.TextID] = true
		}
	}
	return func(id registry.TextID) bool { return e.rules == nil || faulty[id] }
}

func (s *service) compileSources(sources []epl.Source) (*evaluator.Rules, error) {
	zone, err := time.LoadLocation(s.config.Timezone)
	if err != nil {
		return nil, err
	}
	return evaluator.Compile(sources, registry.Schemas(), zone)
}

// compile returns an edition even beside an error, if the only faults are in names, actions and placements.
func (s *service) compile(files []epl.Source, stored *storedRules, excused excuse) (*edition, error) {
	e, err := s.compileUnpaused(files, stored, excused)
	if err == nil {
		err = s.checkMoves(e.rules)
		e.place(stored, err)
	}
	return e, err
}

func (s *service) compileUnpaused(files []epl.Source, stored *storedRules, excused excuse) (*edition, error) {
	e := &edition{Edition: registry.Edition{Files: files, Paused: map[string]bool{}, Durable: s.durable() || s.cluster != nil}}
	for _, id := range stored.ids() {
		text := stored.Texts[keyOf(id)]
		e.Texts = append(e.Texts, registry.StoredText{TextID: id, TextVersion: text.latest(), AsFile: terminated(text.named(id.Name))})
	}
	for {
		var err error
		var usurped epl.Diagnostics
		if e.rules, err = s.compileSources(e.sources(stored)); err == nil {
			e.Program, e.Warnings = e.rules.Program, e.rules.Program.Warnings()
			e.place(stored, e.Warnings)
			usurped = e.usurped()
			if faults := append(registry.PublishedTargets().Check(e.Program.Rules()), usurped...); len(faults) > 0 {
				err = faults
			} else {
				err = s.leaveOutPaused(e, stored)
			}
		}
		switch {
		case err == nil:
			e.fixExportedNames(stored)
			return e, nil
		case e.setAside(e.place(stored, err), excused, usurped):
		case e.rules == nil:
			return nil, err
		default:
			return e, err
		}
	}
}

// leaveOutPaused compiles what is to run, given the program of all the rules.
func (s *service) leaveOutPaused(e *edition, stored *storedRules) (err error) {
	clear(e.Paused)
	inSources := map[string]bool{}
	for _, rule := range e.Program.Rules() {
		if version, listed := stored.Paused[rule.Name]; listed && (version == "" || version == rule.Version) {
			e.Paused[rule.Name], inSources[rule.File] = true, true
		}
	}
	if len(e.Paused) == 0 {
		return nil
	}
	sources, rules := e.sources(stored), rulesBySource(e.Program)
	for i, source := range sources {
		if inSources[source.Name] {
			sources[i] = withoutPaused(rules[source.Name], source, e.Paused)
		}
	}
	e.rules, err = s.compileSources(sources)
	faults, _ := errors.AsType[epl.Diagnostics](err)
	for _, fault := range faults {
		fault.Hint = "it needs a statement that is paused; one in a file runs again if it is given another @Name"
	}
	return err
}

// fixExportedNames writes out the names that statements have from their places, which would be others in a file.
func (e *edition) fixExportedNames(stored *storedRules) {
	rules := rulesBySource(e.Program)
	for source, text := range e.textsBySource() {
		if slices.ContainsFunc(rules[source], nameable) {
			text.AsFile = terminated(withoutPaused(rules[source], epl.Source{Text: stored.Texts[keyOf(text.TextID)].named(text.Name)}, nil).Text)
		}
	}
}

func (e *edition) sources(stored *storedRules) []epl.Source {
	sources := slices.Clone(e.Files)
	for _, text := range e.Texts {
		if len(text.Faults) == 0 {
			sources = append(sources, epl.Source{Name: text.Source(), Text: stored.Texts[keyOf(text.TextID)].named(text.Name)})
		}
	}
	return sources
}

func (e *edition) textsBySource() map[string]*registry.StoredText {
	texts := make(map[string]*registry.StoredText, len(e.Texts))
	for i := range e.Texts {
		texts[e.Texts[i].Source()] = &e.Texts[i]
	}
	return texts
}

// place returns an error's diagnostics, having moved them to where they are in the texts as those were written.
func (e *edition) place(stored *storedRules, err error) epl.Diagnostics {
	diagnostics, _ := errors.AsType[epl.Diagnostics](err)
	texts := e.textsBySource()
	for _, d := range diagnostics {
		if text := texts[d.File]; text != nil {
			stored.Texts[keyOf(text.TextID)].unshift(text.Name, d)
		}
	}
	return diagnostics
}

// usurped finds the stored rules whose names others have. Renamed, as the engine would have it,
// a rule that was exported to a file would act twice.
func (e *edition) usurped() (faults epl.Diagnostics) {
	texts, owners := e.textsBySource(), map[string]*epl.Rule{}
	for _, rule := range e.Program.Rules() {
		if owner := owners[rule.GivenName()]; owner != nil && texts[rule.File] != nil && rule.Name != owner.Name {
			faults = append(faults, &epl.Diagnostic{File: rule.File, Line: rule.Line, Column: 1, Message: owner.File + " has a rule called " + owner.Name + " too"})
		}
		owners[rule.Name] = rule
	}
	return faults
}

// setAside gives the excused texts their faults, and reports whether there were any. A file may always take a name.
func (e *edition) setAside(faults epl.Diagnostics, excused excuse, usurped epl.Diagnostics) (found bool) {
	texts := e.textsBySource()
	for _, fault := range faults {
		if text := texts[fault.File]; text != nil && (excused(text.TextID) || slices.Contains(usurped, fault)) {
			text.Faults, found = append(text.Faults, fault), true
		}
	}
	return found
}
