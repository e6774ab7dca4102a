package syntax

// Streams says which of a statement's rows are meant.
type Streams uint8

// The keywords istream (the default), rstream and irstream.
const (
	Inserted Streams = iota
	Removed
	Both
)

// Select is a select statement, a subquery, or the select of an on statement.
type Select struct {
	Span
	IntoTable Name
	Insert    *Insert
	Streams   Streams
	Distinct  bool
	Columns   []Column
	From      []*Stream
	Recognize *Recognize
	Where     Expr
	GroupBy   []Expr // `grouping sets (…)` is a Call named "grouping sets"
	Having    Expr
	Output    *Output
	OrderBy   []Ordered
	Limit     Expr
	Offset    Expr
}

// Insert is `insert [rstream] into Target(columns)`.
type Insert struct {
	Span
	Streams Streams
	Target  Name // empty in a merge's `insert select`
	Columns []Name
}

// Column is an item of a select list.
type Column struct {
	X     Expr
	Alias Name
}

// Stream is an item of a from clause, or what triggers an on statement.
type Stream struct {
	Span
	Filter         *Filter // or Pattern
	Pattern        Pattern
	PatternNotes   []*Annotation // `pattern @DiscardPartialsOnMatch [...]`
	Windows        []*Window
	Alias          Name
	Unidirectional bool
	RetainUnion    bool
	Join           string // to the streams before it: "" for a comma, inner, left, right or full
	On             Expr
}

// Filter is `Type(condition, condition)[contained]…`.
type Filter struct {
	Span
	Type       Name
	Conditions []Expr
	Contained  []*Contained
}

// Contained is `[select columns from X @type(T) as alias where condition]`.
type Contained struct {
	Span
	Columns []Column
	X       Expr
	Type    Name
	Alias   Name
	Where   Expr
}

// Window is `#name(args)`. The namespace of the old spelling, `.win:name(args)`, is dropped.
type Window struct {
	Span
	Name Name
	Args []Expr
}

// Output is an output clause. It has at most one of Every, EveryEvents, At and When.
type Output struct {
	Span
	After, AfterEvents Expr
	Mode               string // "", all, first, last or snapshot
	Every, EveryEvents Expr
	At                 []Expr
	When               Expr
	Then               []Assignment
	Terminated         bool // `when terminated`, alone or after `and`
	TerminatedIf       Expr
	TerminatedThen     []Assignment
}

// Assignment is `Target = Value`.
type Assignment struct{ Target, Value Expr }

// Recognize is a match_recognize clause.
type Recognize struct {
	Span
	PartitionBy  []Expr
	Measures     []Column
	AllMatches   bool
	Skip         string // "past last row" (the default), "to next row" or "to current row"
	Pattern      *RowPattern
	Interval     Expr
	OrTerminated bool
	Defines      []Column // Alias is the variable
}

// RowPattern is a regular expression over rows.
type RowPattern struct {
	Span
	Op        string // variable, sequence, alternatives, permute or repeat
	Variable  Name
	Items     []*RowPattern // repeat has one
	Min, Max  Expr          // of repeat; `*`, `+` and `?` become literals; nil is no bound
	Reluctant bool
}
