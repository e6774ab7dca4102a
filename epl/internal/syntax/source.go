// Package syntax parses EPL into trees that know where they came from and print as text that parses back.
package syntax

// File is the text of one rule file.
type File struct {
	Name string
	Text string
}

// Span is a range of bytes in a file. Every node embeds one.
type Span struct {
	File       *File
	Start, End int
}

// Pos returns the span itself, which makes whatever embeds it a Node.
func (s Span) Pos() Span { return s }

// Text returns the source text of the span.
func (s Span) Text() string { return s.File.Text[s.Start:s.End] }

// Node is any part of a tree.
type Node interface{ Pos() Span }

// Name is an identifier without its backquotes. Where a dotted name is allowed (event types,
// declared properties, column aliases), the dots are part of it. An absent name has an empty Value.
type Name struct {
	Span
	Value string
}
