package ruletest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/rulefiles"
	"github.com/otelcol-reflex/reflex/internal/stamp"
)

// Extensions mark the test files in a directory.
var Extensions = []string{".test.yaml", ".test.yml"}

// defaultStart is a Monday's midnight, so that windows aligned to the clock start with the test.
const defaultStart = "2024-01-01T00:00:00"

// Suite is a test file, checked against its rules.
type Suite struct {
	Program  *epl.Program
	tests    []test
	detector detector.Settings
}

// test has its times in unix milliseconds.
type test struct {
	name         scalar
	start, until int64
	events       []event
	expect       []expectation
}

// loader turns a document into tests, and collects all that is wrong with it.
type loader struct {
	path    string
	program *epl.Program
	zone    *time.Location
	start   int64 // of the test being loaded
	errs    []error
}

// Load reads a test file and compiles its rules. Its error names every fault, by file and line.
func Load(path string) (*Suite, error) {
	text, err := rulefiles.ReadText(path)
	if err != nil {
		return nil, err
	}
	doc, err := decode(path, text)
	if err != nil {
		return nil, err
	} else if len(doc.Tests) == 0 {
		return nil, fmt.Errorf(`%s: there is nothing under "tests"`, path)
	}
	l := &loader{path: path}
	if l.zone, err = time.LoadLocation(doc.Timezone.text); err != nil {
		return nil, fmt.Errorf("%s:%d: %w; give a name such as Europe/Berlin", path, doc.Timezone.line, err)
	}
	sources, err := rulefiles.Load(rulePatterns(path, doc.Rules)...)
	if err != nil {
		return nil, fmt.Errorf(`%s: %w; "rules" names the rule files, relative to this one`, path, err)
	}
	if l.program, err = rulefiles.Compile(sources, l.zone); err != nil {
		return nil, err
	}
	suite := &Suite{Program: l.program}
	if suite.detector, err = detector.ParseSettings(confmap.NewFromStringMap(doc.Detector)); err != nil {
		return nil, fmt.Errorf("%s: phi_accrual: %w", path, err)
	}
	for i, c := range doc.Tests {
		if !c.Name.given() {
			l.errs = append(l.errs, fmt.Errorf(`%s: test %d has no "name"`, path, i+1))
			continue
		}
		suite.tests = append(suite.tests, l.test(c, cmp.Or(c.Start, doc.Start, scalar{text: defaultStart})))
	}
	if len(l.errs) > 0 {
		return nil, errors.Join(l.errs...)
	}
	return suite, nil
}

func rulePatterns(path string, given scalars) []string {
	if len(given) == 0 {
		return []string{strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".test") + rulefiles.Extension}
	}
	patterns := make([]string, len(given))
	for i, pattern := range given {
		if patterns[i] = pattern.text; !filepath.IsAbs(pattern.text) {
			patterns[i] = filepath.Join(filepath.Dir(path), pattern.text)
		}
	}
	return patterns
}

func (l *loader) fail(line int, format string, args ...any) {
	l.errs = append(l.errs, fmt.Errorf("%s:%d: %s", l.path, line, fmt.Sprintf(format, args...)))
}

func (l *loader) test(c testCase, start scalar) test {
	var err error
	if l.start, err = stamp.ParseTime(start.text, l.zone); err != nil {
		l.fail(start.line, "start: %v", err)
	}
	t := test{name: c.Name, start: l.start, until: l.start, events: l.events(c)}
	switch {
	case c.Expect == nil:
		l.fail(c.Name.line, `the test has no "expect"; write "expect: []" if nothing should fire`)
		return t
	case len(*c.Expect) == 0 && !c.Until.given():
		l.fail(c.Name.line, `a test that expects nothing needs "until", to say how long nothing fires`)
	}
	for _, item := range *c.Expect {
		x := l.expectation(item, c.Name.line)
		t.expect, t.until = append(t.expect, x), max(t.until, x.millis)
	}
	for _, e := range t.events {
		t.until = max(t.until, e.last())
	}
	if c.Until.given() {
		latest := t.until
		if t.until = l.instant(c.Until); t.until < latest {
			l.fail(c.Until.line, "until is before the last event or expected row, at %s", offset(latest-t.start))
		}
	}
	return t
}

// instant reads a span from the test's start, or a date and time.
func (l *loader) instant(s scalar) int64 {
	span, err := stamp.ParseDuration(s.text)
	if err == nil {
		return l.start + span.Milliseconds()
	}
	millis, timeErr := stamp.ParseTime(s.text, l.zone)
	if timeErr != nil {
		l.fail(s.line, "%v, nor a date and time", err)
	} else if millis < l.start {
		l.fail(s.line, `%s is before the test's "start"`, s.text)
	}
	return max(millis, l.start)
}

// offset writes a span as a test would.
func offset(millis int64) string {
	text := (time.Duration(millis) * time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
