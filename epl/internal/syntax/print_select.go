package syntax

func (p *printer) selectBody(s *Select) {
	if s.IntoTable.Value != "" {
		p.nameAfter("into table ", s.IntoTable)
		p.text(" ")
	}
	p.selectList(s, "select ")
	for i, stream := range s.From {
		switch {
		case i == 0:
			p.text(" from ")
		case stream.Join == "":
			p.text(", ")
		default:
			p.text(" ", stream.Join, either(stream.Join == "inner", " join ", " outer join "))
		}
		stream.print(p)
	}
	if s.Recognize != nil {
		p.text(" ")
		s.Recognize.print(p)
	}
	p.exprAfter(" where ", s.Where)
	p.selectTail(s)
}

// selectList writes from the insert to the last column.
func (p *printer) selectList(s *Select, keyword string) {
	if s.Insert != nil {
		s.Insert.print(p)
		p.text(" ")
	}
	p.text(keyword)
	p.textIf(s.Streams != Inserted, streamsWords[s.Streams]+" ")
	p.columns(either(s.Distinct, "distinct ", ""), s.Columns)
}

// selectTail writes what follows the where clause.
func (p *printer) selectTail(s *Select) {
	printList(p, " group by ", s.GroupBy, ", ", "", p.expr)
	p.exprAfter(" having ", s.Having)
	if s.Output != nil {
		p.text(" ")
		s.Output.print(p)
	}
	printList(p, " order by ", s.OrderBy, ", ", "", p.orderKey)
	p.exprAfter(" limit ", s.Limit)
	p.exprAfter(" offset ", s.Offset)
}

func (p *printer) columns(before string, columns []Column) {
	printList(p, before, columns, ", ", "", func(c Column) {
		p.expr(c.X)
		p.nameAfter(" as ", c.Alias)
	})
}

func (i *Insert) print(p *printer) {
	p.text("insert")
	p.textIf(i.Streams != Inserted, " "+streamsWords[i.Streams])
	p.nameAfter(" into ", i.Target)
	printList(p, "(", i.Columns, ", ", ")", p.anyDottedName)
}

func (s *Stream) print(p *printer) {
	if s.Pattern != nil {
		p.text("pattern ")
		printClauses(p, "", s.PatternNotes, " ", " ")
		p.bracketedPattern(s.Pattern)
	} else {
		s.Filter.print(p)
	}
	printClauses(p, "", s.Windows, "", "")
	p.nameAfter(" as ", s.Alias)
	p.textIf(s.Unidirectional, " unidirectional")
	p.textIf(s.RetainUnion, " retain-union")
	p.exprAfter(" on ", s.On)
}

func (p *printer) bracketedPattern(x Pattern) {
	p.text("[")
	p.pattern(x)
	p.text("]")
}

func (f *Filter) print(p *printer) {
	p.nameAfter("", f.Type)
	printList(p, "(", f.Conditions, ",", ")", p.expr)
	printClauses(p, "", f.Contained, "", "")
}

func (c *Contained) print(p *printer) {
	p.text("[")
	p.columns("select ", c.Columns)
	p.exprAfter(either(len(c.Columns) > 0, " from ", ""), c.X)
	p.typeNote(c.Type)
	p.nameAfter(" as ", c.Alias)
	p.exprAfter(" where ", c.Where)
	p.text("]")
}

func (p *printer) typeNote(name Name) {
	p.nameAfter(" @type(", name)
	p.textIf(name.Value != "", ")")
}

func (w *Window) print(p *printer) {
	p.text("#")
	p.anyName(w.Name)
	printList(p, "(", w.Args, ",", ")", p.expr)
}

func (o *Output) print(p *printer) {
	p.text("output")
	p.periodOrEvents(" after ", o.After, o.AfterEvents)
	p.textIf(o.Mode != "", " "+o.Mode)
	p.periodOrEvents(" every ", o.Every, o.EveryEvents)
	p.textIf(o.At != nil, " at ")
	p.calendar(o.At)
	p.exprAfter(" when ", o.When)
	p.set(" then set ", o.Then)
	if o.Terminated {
		p.textIf(o.Every != nil || o.EveryEvents != nil || o.At != nil || o.When != nil, " and")
		p.text(" when terminated")
		p.exprAfter(" and ", o.TerminatedIf)
		p.set(" then set ", o.TerminatedThen)
	}
}

func (p *printer) periodOrEvents(keyword string, period, events Expr) {
	if p.exprAfter(keyword, period); events != nil {
		p.text(keyword)
		p.operand(events, precPeriod)
		p.text(" events")
	}
}

func (p *printer) set(before string, set []Assignment) {
	printList(p, before, set, ", ", "", func(a Assignment) {
		p.operand(a.Target, precOperand)
		p.exprAfter("=", a.Value)
	})
}
