package syntax

// Walk calls visit for n and then, unless visit returns false, for each node below it, in the order of the text.
// Every node is given as a pointer. Names are not visited.
func Walk(n Node, visit func(Node) bool) {
	var descend func(Node)
	descend = func(n Node) {
		if visit(n) {
			eachChild(n, descend)
		}
	}
	walker(descend).nodes(n)
}

// walker is called for each child that is present.
type walker func(Node)

func eachChild(n Node, w walker) {
	switch n := n.(type) {
	case Expr:
		w.expr(n)
	case Pattern:
		w.pattern(n)
	case Body:
		w.body(n)
	default:
		w.clause(n)
	}
}

func (w walker) nodes(nodes ...Node) { walkAll(w, nodes) }

func walkAll[T Node](w walker, nodes []T) {
	for _, n := range nodes {
		if Node(n) != nil {
			w(n)
		}
	}
}

// nodePointer is a pointer to T that is a node.
type nodePointer[T any] interface {
	*T
	Node
}

func walkOptional[T any, P nodePointer[T]](w walker, n P) {
	if n != nil {
		w(n)
	}
}

func walkValues[T any, P nodePointer[T]](w walker, nodes []T) {
	for i := range nodes {
		w(P(&nodes[i]))
	}
}

func (w walker) columns(columns []Column) {
	for _, c := range columns {
		w(c.X)
	}
}

func (w walker) assignments(set []Assignment) {
	for _, a := range set {
		w.nodes(a.Target, a.Value)
	}
}

// bounds visits a lone count, which is both bounds, once.
func (w walker) bounds(low, high Expr) {
	if w.nodes(low); high != low {
		w.nodes(high)
	}
}

func (w walker) expr(x Expr) {
	switch x := x.(type) {
	case *Member:
		w(x.X)
	case *Index:
		w(x.X)
		walkAll(w, x.Args)
	case *Dynamic:
		w(x.X)
	case *Call:
		w.nodes(x.Receiver)
		walkAll(w, x.Args)
	case *NamedArg:
		w(x.X)
	case *Tuple:
		walkAll(w, x.Items)
	case *Ordered:
		w(x.X)
	case *Lambda:
		w(x.Body)
	case *Unary:
		w(x.X)
	case *Binary:
		w.nodes(x.X, x.Y)
	case *Range:
		w.nodes(x.X, x.Low, x.High)
	case *Quantified:
		w(x.X)
		walkAll(w, x.List)
		walkOptional(w, x.Query)
	case *TextMatch:
		w.nodes(x.X, x.Pattern, x.Escape)
	case *Case:
		w.nodes(x.Subject)
		for _, when := range x.Whens {
			w.nodes(when.If, when.Then)
		}
		w.nodes(x.Else)
	case *Cast:
		w.nodes(x.X, &x.Type, x.Format)
	case *InstanceOf:
		w(x.X)
		walkValues(w, x.Types)
	case *Array:
		walkAll(w, x.Items)
	case *Struct:
		walkValues(w, x.Fields)
	case *Period:
		for _, part := range x.Parts {
			w(part.Amount)
		}
	case *Subquery:
		w(x.Query)
	case *CronField:
		walkAll(w, x.Args)
	}
}

func (w walker) pattern(x Pattern) {
	switch x := x.(type) {
	case *EventPattern:
		w.nodes(x.Filter, x.Consume)
	case *TimerPattern:
		walkAll(w, x.Args)
	case *EveryPattern:
		walkAll(w, x.Distinct)
		w(x.X)
	case *NotPattern:
		w(x.X)
	case *ListPattern:
		for i, item := range x.Items {
			if w(item); i < len(x.Limits) {
				w.nodes(x.Limits[i])
			}
		}
	case *RepeatPattern:
		w.bounds(x.Low, x.High)
		w.nodes(x.X, x.Until)
	case *GuardPattern:
		w(x.X)
		walkAll(w, x.Args)
	}
}

func (w walker) body(b Body) {
	switch b := b.(type) {
	case *Select:
		walkOptional(w, b.Insert)
		w.columns(b.Columns)
		walkAll(w, b.From)
		walkOptional(w, b.Recognize)
		w.nodes(b.Where)
		walkAll(w, b.GroupBy)
		w.nodes(b.Having)
		walkOptional(w, b.Output)
		walkValues(w, b.OrderBy)
		w.nodes(b.Limit, b.Offset)
	case *CreateSchema:
		walkValues(w, b.Columns)
	case *CreateWindow:
		walkAll(w, b.Windows)
		walkValues(w, b.Columns)
		w.columns(b.Select)
		w.nodes(b.InsertWhere)
	case *CreateTable:
		walkValues(w, b.Columns)
	case *CreateVariable:
		w.nodes(&b.Type, b.Value)
	case *CreateExpression:
		w(&b.Declared)
	case *CreateContext:
		walkAll(w, b.Levels)
	case *UpdateStream:
		w.assignments(b.Set)
		w.nodes(b.Where)
	case *On:
		w(b.Trigger)
		walkOptional(w, b.Select)
		w.assignments(b.Set)
		w.nodes(b.Where)
		walkAll(w, b.Clauses)
		walkAll(w, b.Splits)
	}
}

func (w walker) clause(n Node) {
	switch n := n.(type) {
	case *Statement:
		walkAll(w, n.Annotations)
		walkAll(w, n.Expressions)
		w(n.Body)
	case *Annotation:
		walkValues(w, n.Args)
	case *Declared:
		w(n.Body)
	case *TypeRef:
		walkValues(w, n.Params)
	case *ColumnDef:
		if n.Aggregate != nil {
			w(n.Aggregate)
		} else {
			w(&n.Type)
		}
	case *MergeClause:
		w.nodes(n.If)
		walkAll(w, n.Actions)
	case *MergeAction:
		walkOptional(w, n.Insert)
		w.columns(n.Columns)
		w.assignments(n.Set)
		w.nodes(n.Where)
	case *ContextLevel:
		walkAll(w, n.Keys)
		w.nodes(n.Granularity)
		w.columns(n.Categories)
		walkOptional(w, n.From)
		walkAll(w, n.Distinct)
		walkAll(w, n.Starts)
		walkOptional(w, n.End)
	case *ContextKey:
		walkAll(w, n.Keys)
		w(n.Filter)
	case *ContextCondition:
		walkOptional(w, n.Filter)
		w.nodes(n.Pattern, n.After)
		for _, calendar := range n.Calendars {
			walkAll(w, calendar)
		}
	default:
		w.selectClause(n)
	}
}

func (w walker) selectClause(n Node) {
	switch n := n.(type) {
	case *Stream:
		walkOptional(w, n.Filter)
		walkAll(w, n.PatternNotes)
		w.nodes(n.Pattern)
		walkAll(w, n.Windows)
		w.nodes(n.On)
	case *Filter:
		walkAll(w, n.Conditions)
		walkAll(w, n.Contained)
	case *Contained:
		w.columns(n.Columns)
		w.nodes(n.X, n.Where)
	case *Window:
		walkAll(w, n.Args)
	case *Output:
		w.nodes(n.After, n.AfterEvents, n.Every, n.EveryEvents)
		walkAll(w, n.At)
		w.nodes(n.When)
		w.assignments(n.Then)
		w.nodes(n.TerminatedIf)
		w.assignments(n.TerminatedThen)
	case *Recognize:
		walkAll(w, n.PartitionBy)
		w.columns(n.Measures)
		w.nodes(n.Pattern, n.Interval)
		w.columns(n.Defines)
	case *RowPattern:
		walkAll(w, n.Items)
		w.bounds(n.Min, n.Max)
	}
}
