package syntax

import "strings"

func (s *Statement) print(p *printer) {
	printClauses(p, "", s.Annotations, " ", " ")
	printClauses(p, "", s.Expressions, " ", " ")
	if s.Context.Value != "" {
		p.text("context ")
		p.simpleName(s.Context)
		p.text(" ")
	}
	p.body(s.Body)
}

func (a *Annotation) print(p *printer) {
	p.text("@")
	p.anyDottedName(a.Name)
	printList(p, "(", a.Args, ",", ")", func(arg NamedArg) {
		if arg.Name.Value != "" {
			p.anyDottedName(arg.Name)
			p.text("=")
		}
		// @Parse takes its backslashes as typed, so they are part of the rule.
		if text, ok := arg.X.(*Literal); ok && strings.EqualFold(a.Name.Value, "parse") && strings.ContainsAny(text.Raw, `\"`) {
			p.text(lineEnds.Replace(text.Text()))
		} else {
			p.annotationValue(arg.X)
		}
	})
}

func (p *printer) annotationValue(x Expr) {
	switch x := x.(type) {
	case *Ident:
		p.name(x.Name)
	case *Array:
		p.text("{")
		printList(p, "", x.Items, ",", "", p.annotationValue)
		p.text("}")
	default:
		p.expr(x)
	}
}

func (d *Declared) print(p *printer) {
	p.text("expression ")
	p.simpleName(d.Name)
	p.text(either(d.Alias, " alias for {", " {"))
	if len(d.Params) > 0 {
		p.lambdaParams(d.Params)
	}
	p.expr(d.Body)
	p.text("}")
}

func (p *printer) body(b Body) {
	switch b := b.(type) {
	case *Select:
		p.selectBody(b)
	case *On:
		p.on(b)
	case *UpdateStream:
		p.nameAfter("update istream ", b.Type)
		p.nameAfter(" as ", b.Alias)
		p.set(" set ", b.Set)
		p.exprAfter(" where ", b.Where)
	case *CreateSchema:
		p.createSchema(b)
	case *CreateWindow:
		p.createWindow(b)
	case *CreateTable:
		p.nameAfter("create table ", b.Name)
		printList(p, "(", b.Columns, ", ", ")", p.columnDef)
	case *CreateIndex:
		p.text(either(b.Unique, "create unique index ", "create index "))
		p.simpleName(b.Name)
		p.nameAfter(" on ", b.Store)
		printList(p, "(", b.Columns, ", ", ")", p.anyDottedName)
	case *CreateVariable:
		p.text(either(b.Constant, "create constant variable ", "create variable "))
		p.typeRef(b.Type)
		p.text(" ")
		p.simpleName(b.Name)
		p.exprAfter(" = ", b.Value)
	case *CreateExpression:
		p.text("create ")
		b.print(p)
	case *CreateContext:
		p.text("create context ")
		p.simpleName(b.Name)
		printClauses(p, " ", b.Levels, ", ", "")
	}
}

func (p *printer) createSchema(s *CreateSchema) {
	if s.Variant {
		p.nameAfter("create variant schema ", s.Name)
		p.textIf(len(s.Variants) == 0, " as *")
		printList(p, " as ", s.Variants, ", ", "", p.name)
		return
	}
	p.nameAfter("create schema ", s.Name)
	p.textIf(len(s.Columns) == 0, "()")
	printList(p, "(", s.Columns, ", ", ")", p.columnDef)
	printList(p, " inherits ", s.Inherits, ", ", "", p.name)
	printList(p, " copyfrom ", s.CopyFrom, ", ", "", p.name)
	p.nameAfter(" starttimestamp ", s.Start)
	p.nameAfter(" endtimestamp ", s.End)
}

func (p *printer) createWindow(w *CreateWindow) {
	p.nameAfter("create window ", w.Name)
	printClauses(p, "", w.Windows, "", "")
	p.textIf(w.RetainUnion, " retain-union")
	printList(p, " as (", w.Columns, ", ", ")", p.columnDef)
	p.columns(" as select ", w.Select)
	p.nameAfter(either(len(w.Select) > 0, " from ", " as "), w.Like)
	p.textIf(w.Insert, " insert")
	p.exprAfter(" where ", w.InsertWhere)
}

func (p *printer) columnDef(c ColumnDef) {
	p.anyDottedName(c.Name)
	if p.text(" "); c.Aggregate != nil {
		p.call(c.Aggregate)
	} else {
		p.typeRef(c.Type)
	}
	p.typeNote(c.EventType)
	p.textIf(c.PrimaryKey, " primary key")
}

func (p *printer) on(o *On) {
	p.text("on ")
	o.Trigger.print(p)
	store := func(keyword string) {
		p.nameAfter(keyword, o.Store)
		p.nameAfter(" as ", o.Alias)
		p.set(" set ", o.Set)
		p.exprAfter(" where ", o.Where)
	}
	switch o.Verb {
	case "select":
		p.text(" ")
		p.selectList(o.Select, either(o.Delete, "select and delete ", "select "))
		store(" from ")
		p.selectTail(o.Select)
	case "delete":
		store(" delete from ")
	case "split":
		printList(p, " ", o.Splits, " ", "", p.selectBody)
		p.textIf(o.All, " output all")
	default:
		store(" " + o.Verb + " ")
		printClauses(p, " ", o.Clauses, " ", "")
	}
}

func (c *MergeClause) print(p *printer) {
	if !c.Always {
		p.text(either(c.Matched, "when matched", "when not matched"))
		p.exprAfter(" and ", c.If)
		p.text(" then ")
	}
	printClauses(p, "", c.Actions, " then ", "")
}

func (a *MergeAction) print(p *printer) {
	if a.Insert != nil {
		a.Insert.print(p)
	} else {
		p.text(a.Verb)
	}
	p.columns(" select ", a.Columns)
	p.set(" set ", a.Set)
	p.exprAfter(" where ", a.Where)
}

func (l *ContextLevel) print(p *printer) {
	if l.Name.Value != "" {
		p.text("context ")
		p.simpleName(l.Name)
		p.text(" ")
	}
	switch l.Kind {
	case "keyed":
		printClauses(p, "partition by ", l.Keys, ", ", "")
		printClauses(p, " initiated by ", l.Starts, ", ", "")
	case "hash":
		printClauses(p, "coalesce by ", l.Keys, ", ", " granularity ")
		p.operand(l.Granularity, precPeriod)
		p.textIf(l.Preallocate, " preallocate")
	case "category":
		printList(p, "", l.Categories, ", ", " from ", func(c Column) { p.columns("group by ", []Column{c}) })
		l.From.print(p)
	default:
		p.text(either(l.Kind == "span", "start", "initiated by"))
		printList(p, " distinct(", l.Distinct, ",", ")", p.expr)
		p.textIf(l.Now, " @now")
		printClauses(p, either(l.Now, " and ", " "), l.Starts, "", "")
	}
	if l.End != nil {
		p.text(either(l.Kind == "span", " end ", " terminated by "))
		l.End.print(p)
	}
}

func (k *ContextKey) print(p *printer) {
	printList(p, "", k.Keys, " and ", " from ", func(key Expr) { p.operand(key, precAnd+1) })
	k.Filter.print(p)
	p.nameAfter(" as ", k.Alias)
}

func (c *ContextCondition) print(p *printer) {
	if c.Filter != nil {
		c.Filter.print(p)
	}
	if c.Pattern != nil {
		p.text("pattern ")
		p.bracketedPattern(c.Pattern)
	}
	p.textIf(c.Inclusive, " @inclusive")
	p.nameAfter(" as ", c.Alias)
	p.exprAfter("after ", c.After)
	printList(p, "", c.Calendars, ", ", "", p.calendar)
}
