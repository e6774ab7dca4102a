package syntax

// Statement is what stands between two semicolons.
type Statement struct {
	Span
	Annotations []*Annotation
	Expressions []*Declared // declared for this statement alone
	Context     Name
	Body        Body
}

// Body is a Select, an On, an UpdateStream or one of the Create statements.
type Body interface {
	Node
	body()
}

// Annotation is `@Name`, `@Name(value)` or `@Name(key=value, …)`.
type Annotation struct {
	Span
	Name Name
	Args []NamedArg // a lone value has an empty Name; X is a Literal, an Array, or a name
}

// Declared is `name { (params) => Body }`, or `name alias for { Body }`.
type Declared struct {
	Span
	Name   Name
	Params []Name
	Alias  bool
	Body   Expr
}

// ColumnDef declares a property or a column.
type ColumnDef struct {
	Span
	Name       Name
	Type       TypeRef
	Aggregate  *Call // instead of Type, in a table: `avg(double)`, whose type arguments are names
	EventType  Name  // `@type(T)` after an aggregate
	PrimaryKey bool
}

type (
	// CreateSchema is `create schema`. The words map, objectarray, json and avro before schema are dropped.
	CreateSchema struct {
		Span
		Name               Name
		Columns            []ColumnDef
		Inherits, CopyFrom []Name
		Start, End         Name // starttimestamp, endtimestamp
		Variant            bool
		Variants           []Name // empty for `as *`
	}

	// CreateWindow is `create window Name#windows` with Columns, or `as [select Select from] Like`.
	CreateWindow struct {
		Span
		Name        Name
		Windows     []*Window
		RetainUnion bool
		Columns     []ColumnDef
		Select      []Column
		Like        Name
		Insert      bool // `insert [where InsertWhere]`
		InsertWhere Expr
	}

	// CreateTable is `create table`.
	CreateTable struct {
		Span
		Name    Name
		Columns []ColumnDef
	}

	// CreateIndex is `create [unique] index Name on Store(columns)`. The words hash and btree are dropped.
	CreateIndex struct {
		Span
		Name, Store Name
		Unique      bool
		Columns     []Name
	}

	// CreateVariable is `create [constant] variable`.
	CreateVariable struct {
		Span
		Constant bool
		Type     TypeRef
		Name     Name
		Value    Expr
	}

	// CreateExpression is `create expression`.
	CreateExpression struct{ Declared }

	// CreateContext is `create context`. It has several levels if it is nested.
	CreateContext struct {
		Span
		Name   Name
		Levels []*ContextLevel
	}

	// UpdateStream is `update istream Type as Alias set … where …`.
	UpdateStream struct {
		Span
		Type, Alias Name
		Set         []Assignment
		Where       Expr
	}

	// On is `on Trigger …`. Verb says which of the other fields apply.
	On struct {
		Span
		Trigger      *Stream
		Verb         string // select, delete, update, merge, set or split
		Store, Alias Name   // the named window or table; empty for set and split
		Where        Expr   // for select too: Select.Where and Select.From stay empty
		Select       *Select
		Delete       bool         // `select and delete`
		Set          []Assignment // update and set
		Clauses      []*MergeClause
		Splits       []*Select // each `insert into … select … [from Contained] where …`
		All          bool      // `output all` after the splits
	}
)

// MergeClause is `when [not] matched [and If] then … then …`.
// The short form `merge W insert select …` is one clause with Always set.
type MergeClause struct {
	Span
	Matched, Always bool
	If              Expr
	Actions         []*MergeAction
}

// MergeAction is an insert, an update or a delete.
type MergeAction struct {
	Span
	Verb    string
	Insert  *Insert // never nil for an insert
	Columns []Column
	Set     []Assignment
	Where   Expr
}

// ContextLevel is one way of partitioning.
type ContextLevel struct {
	Span
	Name Name   // in a nested context
	Kind string // keyed (partition by), hash (coalesce), category, span (start/end) or overlap (initiated/terminated)

	Keys        []*ContextKey // keyed; and hash, whose one key is the hash function's Call
	Granularity Expr
	Preallocate bool

	Categories []Column // condition and label
	From       *Filter  // of the categories

	Distinct []Expr
	Now      bool                // `@now`, alone or with `and`
	Starts   []*ContextCondition // several only when keyed
	End      *ContextCondition
}

// ContextKey is `a and b from Type(filter) as alias`.
type ContextKey struct {
	Span
	Keys   []Expr
	Filter *Filter
	Alias  Name
}

// ContextCondition starts or ends a partition. It has one of Filter, Pattern, After and Calendars.
type ContextCondition struct {
	Span
	Filter    *Filter
	Pattern   Pattern
	Inclusive bool
	Alias     Name
	After     Expr
	Calendars [][]Expr
}

func (*Select) body()           {}
func (*CreateSchema) body()     {}
func (*CreateWindow) body()     {}
func (*CreateTable) body()      {}
func (*CreateIndex) body()      {}
func (*CreateVariable) body()   {}
func (*CreateExpression) body() {}
func (*CreateContext) body()    {}
func (*UpdateStream) body()     {}
func (*On) body()               {}
