// Package check resolves the names in parsed rules and gives every expression a type.
package check

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/diag"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/syntax"
)

// Config is what rules are checked against, besides one another.
type Config struct {
	Zone       *time.Location
	Schemas    []*syntax.Statement // bundled declarations, which the rules' own replace
	Functions  map[string]*builtin.Function
	Aggregates map[string]*ir.CustomAggregate
	// Incomplete says that some statement did not parse, so an unknown type may well be declared in it.
	Incomplete func(name string) bool
}

// checker holds what the statements share. A name may be used before the statement that declares it,
// or in another file: that statement is then checked first.
type checker struct {
	Config
	program     *ir.Program
	diagnostics diag.Diagnostics
	locator     diag.Locator

	declarations map[namespace]map[string]*statement
	schemas      map[string]*ir.Schema
	log          *ir.Schema
}

type namespace string

const (
	eventTypes  namespace = "event type"
	variables   namespace = "variable"
	contexts    namespace = "context"
	expressions namespace = "expression"
)

// statement is the checking of one statement, and what it declares.
type statement struct {
	*checker
	tree             *syntax.Statement
	out              *ir.Statement
	started, checked bool
	bundled          bool
	failed           bool
	nodes            int
	expanding        []*syntax.Declared
	// meaning is everything outside its own text that decides what the statement computes.
	meaning map[string]bool

	variable *ir.Expr
	context  *context
}

// Check returns the checked program, and its errors and warnings.
func Check(trees []*syntax.Statement, config Config) (*ir.Program, diag.Diagnostics) {
	c := &checker{Config: config, program: &ir.Program{Zone: config.Zone}, declarations: map[namespace]map[string]*statement{
		eventTypes: {}, variables: {}, contexts: {}, expressions: {},
	}, schemas: map[string]*ir.Schema{}}
	c.declareLog()
	statements := make([]*statement, len(trees))
	for i, tree := range trees {
		statements[i] = c.newStatement(tree)
		statements[i].declare()
	}
	var bundled []*statement
	for _, tree := range config.Schemas {
		if create, ok := tree.Body.(*syntax.CreateSchema); ok && c.declarations[eventTypes][create.Name.Value] == nil {
			s := c.newStatement(tree)
			s.bundled, bundled = true, append(bundled, s)
			s.declare()
		}
	}
	for _, s := range statements {
		s.declareInserts()
	}
	for _, s := range slices.Concat(bundled, statements) {
		s.check()
	}
	c.finish(statements)
	return c.program, c.diagnostics.Sorted()
}

func (c *checker) newStatement(tree *syntax.Statement) *statement {
	return &statement{checker: c, tree: tree, out: &ir.Statement{Syntax: tree}, meaning: map[string]bool{}}
}

func (s *statement) declare() {
	switch body := s.tree.Body.(type) {
	case *syntax.CreateSchema:
		s.claim(eventTypes, body.Name)
	case *syntax.CreateWindow:
		s.claim(eventTypes, body.Name)
	case *syntax.CreateTable:
		s.claim(eventTypes, body.Name)
	case *syntax.CreateVariable:
		s.claim(variables, body.Name)
	case *syntax.CreateContext:
		s.claim(contexts, body.Name)
	case *syntax.CreateExpression:
		s.claim(expressions, body.Name)
	}
}

// claim declares a name. Several files may each declare it, in the same words.
func (s *statement) claim(space namespace, name syntax.Name) {
	earlier := s.declarations[space][name.Value]
	if earlier == nil || earlier.tree == nil {
		s.declarations[space][name.Value] = s
		return
	}
	if s.started, s.checked = true, true; syntax.Print(earlier.tree) != syntax.Print(s.tree) {
		s.errorf(name, "the %s %s is already declared differently, at %s:%d", space, name.Value, earlier.tree.File.Name, s.locator.Line(earlier.tree.Span))
	}
}

// declareInserts makes the first insert into a type that nothing declares its declaration.
func (s *statement) declareInserts() {
	syntax.Walk(s.tree, func(n syntax.Node) bool {
		if insert, ok := n.(*syntax.Insert); ok && insert.Target.Value != "" && s.declarations[eventTypes][insert.Target.Value] == nil {
			s.declarations[eventTypes][insert.Target.Value] = s
		}
		_, isExpr := n.(syntax.Expr)
		return !isExpr
	})
}

// declaration returns the checked statement that declares a name, or nil.
func (s *statement) declaration(space namespace, name string) *statement {
	declaring := s.declarations[space][name]
	if declaring != nil {
		declaring.check()
	}
	return declaring
}

func (s *statement) unknown(space namespace, name syntax.Name) {
	if s.Incomplete != nil && s.Incomplete(name.Value) {
		s.failed = true
		return
	}
	s.misspelt(name, slices.Collect(maps.Keys(s.declarations[space])), "there is no %s named %s", space, name.Value)
}

func (s *statement) check() {
	if s.started {
		return
	}
	s.started = true
	top := s.enterContext()
	switch body := s.tree.Body.(type) {
	case *syntax.CreateSchema:
		s.createSchema(body)
	case *syntax.CreateWindow:
		s.createWindow(body, top)
	case *syntax.CreateTable:
		s.createTable(body)
	case *syntax.CreateIndex:
		s.createIndex(body)
	case *syntax.CreateVariable:
		s.createVariable(body, top)
	case *syntax.CreateContext:
		s.createContext(body)
	case *syntax.Select:
		s.selectStatement(body, top)
	case *syntax.On:
		s.on(body, top)
	case *syntax.UpdateStream:
		s.updateStream(body, top)
	}
	s.annotations()
	s.out.Version = s.version()
	s.checked = true
}

// version is the same for two statements whose states mean the same.
func (s *statement) version() string {
	text := []string{syntax.Print(s.tree.Body)}
	if s.out.Context != nil {
		text = append(text, s.out.Context.Version)
	}
	sum := sha256.Sum256([]byte(strings.Join(append(text, slices.Sorted(maps.Keys(s.meaning))...), "\n")))
	return hex.EncodeToString(sum[:12])
}

func (s *statement) runs() bool {
	out := s.out
	return out.Query != nil || out.On != nil || out.Store != nil || out.Variable != nil || out.Update != nil
}

func (c *checker) finish(statements []*statement) {
	statements = slices.DeleteFunc(statements, func(s *statement) bool { return !s.runs() })
	nameStatements(statements)
	for i, s := range statements {
		s.out.Index, c.program.Statements = i, append(c.program.Statements, s.out)
	}
	for _, schema := range c.program.Schemas {
		for _, super := range schema.Supers {
			schema.Listened = schema.Listened || super.Schema.Listened
			for i, column := range super.Columns {
				schema.Used[column] = schema.Used[column] || super.Schema.Used[i]
			}
		}
	}
	if !slices.ContainsFunc(statements, func(s *statement) bool { return s.failed }) {
		refuseEndlessCycles(statements)
	}
}

func (s *statement) report(at syntax.Node, hint, format string, args ...any) *diag.Diagnostic {
	d := s.locator.At(at.Pos(), fmt.Sprintf(format, args...), hint)
	s.diagnostics = append(s.diagnostics, d)
	return d
}

// errorf reports an error, and returns an expression that causes no more of them.
func (s *statement) errorf(at syntax.Node, format string, args ...any) *ir.Expr {
	return s.hintf(at, "", format, args...)
}

func (s *statement) hintf(at syntax.Node, hint, format string, args ...any) *ir.Expr {
	s.failed = true
	_ = s.report(at, hint, format, args...)
	return invalid
}

func (s *statement) misspelt(name syntax.Name, candidates []string, format string, args ...any) *ir.Expr {
	hint := ""
	if slices.Sort(candidates); len(s.diagnostics) < maxHints {
		if nearest := syntax.Nearest(name.Value, candidates); nearest != "" {
			hint = "did you mean " + nearest + "?"
		}
	}
	return s.hintf(name, hint, format, args...)
}

// maxHints keeps thousands of errors from each searching thousands of names.
const maxHints = 200
