package syntax

import "strings"

// create parses what follows the word `create`.
func (p *parser) create(start int) Body {
	switch {
	case p.accept("schema"):
		return p.createSchema(start)
	case p.acceptOne("map", "objectarray", "json", "avro") != "":
		p.expect("schema")
		return p.createSchema(start)
	case p.accept("variant"):
		return p.createVariant(start)
	case p.accept("window"):
		return p.createWindow(start)
	case p.accept("table"):
		return p.createTable(start)
	case p.accept("context"):
		return p.createContext(start)
	case p.accept("expression"):
		return &CreateExpression{Declared: *p.declared(start)}
	case p.at("unique"), p.at("index"):
		return p.createIndex(start)
	case p.at("constant"), p.at("const"), p.at("variable"), p.at("var"):
		return p.createVariable(start)
	case p.at("dataflow"):
		p.failLeftOut(p.here(), "dataflows", "events come from the collector's receivers, and go to its exporters")
	case p.at("inlined_class"):
		p.refuseInlinedClass()
	}
	p.tried = append(p.tried, "unique", "constant")
	p.expectOne("schema", "window", "table", "index", "variable", "expression", "context")
	return nil
}

func (p *parser) createSchema(start int) Body {
	s := &CreateSchema{Name: p.eventType()}
	as := p.accept("as")
	if p.at("(") {
		s.Columns = enclosedOrEmpty(p, "(", p.columnDef)
	} else if !p.schemaOption(s) {
		if p.peek(0).isName() && (as || p.peek(1).key == ".") {
			p.failLeftOut(p.eventType().Span, "Java classes", "list the properties, as in (host string, code int), or write () copyfrom OtherType")
		}
		p.failExpected(quote("("))
	}
	for p.schemaOption(s) {
		continue
	}
	s.Span = p.since(start)
	return s
}

func (p *parser) schemaOption(s *CreateSchema) bool {
	switch p.acceptOne("inherits", "copyfrom", "starttimestamp", "endtimestamp") {
	case "inherits":
		s.Inherits = append(s.Inherits, commaList(p, p.eventType)...)
	case "copyfrom":
		s.CopyFrom = append(s.CopyFrom, commaList(p, p.eventType)...)
	case "starttimestamp":
		s.Start = p.propertyName()
	case "endtimestamp":
		s.End = p.propertyName()
	default:
		return false
	}
	return true
}

func (p *parser) createVariant(start int) Body {
	p.expect("schema")
	s := &CreateSchema{Name: p.eventType(), Variant: true}
	p.accept("as")
	if !p.accept("*") {
		s.Variants = commaList(p, p.eventType)
	}
	s.Span = p.since(start)
	return s
}

func (p *parser) columnDef() ColumnDef {
	c := ColumnDef{Name: p.propertyName(), Type: p.typeRef()}
	c.Span = p.since(c.Name.Start)
	return c
}

func (p *parser) createWindow(start int) Body {
	w := &CreateWindow{Name: p.dottedName("the window's name")}
	w.Windows = p.windows(func() bool { return !p.atWindowColumns() })
	w.RetainUnion = p.retainUnion()
	p.accept("as")
	switch {
	case p.at("("):
		w.Columns = enclosedList(p, "(", p.columnDef)
	case p.accept("select"):
		w.Select = p.columns()
		p.expect("from")
		w.Like = p.eventType()
	default:
		w.Like = p.dottedName("an event type or a list of columns")
	}
	if w.Insert = p.peek(1).key != "into" && p.accept("insert"); w.Insert {
		w.InsertWhere = p.exprAfter("where")
	}
	w.Span = p.since(start)
	return w
}

// atWindowColumns tells the columns in `#keepall (id string)` from the arguments in `#time(n sec) (id string)`.
func (p *parser) atWindowColumns() bool {
	ahead := 1
	for p.peek(ahead+1).key == "." {
		ahead += 2
	}
	name, typeName := p.peek(ahead), p.peek(ahead+1)
	return name.isName() && !operandWords[name.key] && typeName.isFreeName() && units[typeName.key] == ""
}

func (p *parser) createTable(start int) Body {
	t := &CreateTable{Name: p.dottedName("the table's name")}
	p.accept("as")
	t.Columns = enclosedList(p, "(", p.tableColumn)
	t.Span = p.since(start)
	return t
}

func (p *parser) tableColumn() ColumnDef {
	c := ColumnDef{Name: p.propertyName()}
	if p.peek(1).key == "(" {
		name := lowered(p.name("a type or an aggregate"))
		c.Aggregate = p.call(name.Start, nil, name)
	} else {
		c.Type = p.typeRef()
	}
	c.EventType = p.typeNote()
	if c.PrimaryKey = p.accept("primary"); c.PrimaryKey {
		p.expect("key")
	}
	c.Span = p.since(c.Name.Start)
	return c
}

func (p *parser) createIndex(start int) Body {
	index := &CreateIndex{Unique: p.accept("unique")}
	p.expect("index")
	index.Name = p.name("the index's name")
	p.expect("on")
	index.Store = p.dottedName("a named window or a table")
	index.Columns = enclosedList(p, "(", p.indexColumn)
	index.Span = p.since(start)
	return index
}

func (p *parser) indexColumn() Name {
	if kind := p.afterBracket(); strings.HasSuffix(kind.key, "quadtree") {
		p.failLeftOut(p.spanOf(kind), "spatial indexes", "")
	}
	name := p.propertyName()
	p.acceptOne("hash", "btree")
	return name
}

func (p *parser) createVariable(start int) Body {
	v := &CreateVariable{Constant: p.acceptOne("constant", "const") != ""}
	if !p.accept("var") {
		p.expect("variable")
	}
	v.Type = p.typeRef()
	v.Name = p.name("the variable's name after its type")
	v.Value = p.exprAfter("=")
	v.Span = p.since(start)
	return v
}
