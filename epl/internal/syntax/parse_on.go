package syntax

func (p *parser) on(start int) Body {
	o := &On{Trigger: p.source()}
	o.Trigger.Alias = p.alias()
	o.Trigger.Span = p.since(o.Trigger.Start)
	switch {
	case p.at("select"), p.at("insert"):
		p.onSelect(o)
	case p.at("set"):
		o.Verb, o.Set = "set", p.set()
	case p.accept("delete"):
		p.expect("from")
		p.store(o, "delete")
		o.Where = p.exprAfter("where")
	case p.accept("update"):
		p.store(o, "update")
		o.Set = p.set()
		o.Where = p.exprAfter("where")
	case p.accept("merge"):
		p.accept("into")
		p.store(o, "merge")
		o.Where = p.exprAfter("where")
		o.Clauses = p.mergeClauses()
	default:
		p.expectOne("select", "insert", "delete", "update", "merge", "set")
	}
	o.Span = p.since(start)
	return o
}

func (p *parser) store(o *On, verb string) {
	o.Verb = verb
	o.Store = p.dottedName("a named window or a table")
	o.Alias = p.alias()
}

// onSelect parses a select from a store or, if it inserts and names no store, the branches of a split.
func (p *parser) onSelect(o *On) {
	s := &Select{Span: p.here()}
	if p.at("insert") {
		s.Insert = p.insert()
	}
	p.expect("select")
	o.Delete = p.accept("and", "delete") || p.accept("delete")
	s.Distinct = p.accept("distinct")
	s.Columns = p.columns()
	if s.Insert != nil && !o.Delete && (!p.at("from") || p.at("from", "[")) {
		p.splits(o, s)
		return
	}
	p.expect("from")
	p.store(o, "select")
	o.Where = p.exprAfter("where")
	p.grouping(s)
	p.ordering(s)
	s.Span = p.since(s.Start)
	o.Select = s
}

// splits goes on from the first branch's select list.
func (p *parser) splits(o *On, branch *Select) {
	o.Verb = "split"
	for {
		if p.accept("from") {
			branch.From = []*Stream{p.containedStream()}
		}
		branch.Where = p.exprAfter("where")
		branch.Span = p.since(branch.Start)
		o.Splits = append(o.Splits, branch)
		if !p.at("insert") {
			break
		}
		branch = &Select{Span: p.here()}
		branch.Insert = p.insert()
		p.expect("select")
		branch.Distinct = p.accept("distinct")
		branch.Columns = p.columns()
	}
	o.All = p.accept("output") && p.expectOne("first", "all") == "all"
}

// containedStream parses a branch's `[contained] as alias`, whose filter has no type.
func (p *parser) containedStream() *Stream {
	start := p.start()
	if !p.at("[") {
		p.failExpected(quote("["))
	}
	filter := &Filter{Contained: p.containedChain()}
	filter.Span = p.since(start)
	alias := p.alias()
	return &Stream{Span: p.since(start), Filter: filter, Alias: alias}
}

func (p *parser) mergeClauses() []*MergeClause {
	if p.at("insert") {
		action := p.mergeAction()
		return []*MergeClause{{Span: action.Span, Always: true, Actions: []*MergeAction{action}}}
	}
	var clauses []*MergeClause
	for more := true; more; more = p.at("when") {
		start := p.start()
		p.expect("when")
		clause := &MergeClause{Matched: !p.accept("not")}
		p.expect("matched")
		clause.If = p.exprAfter("and")
		p.expect("then")
		for more := true; more; more = p.accept("then") {
			if !clause.Matched && (p.at("update") || p.at("delete")) {
				p.fail(p.here(), "", `"when not matched" can only insert, as there is no row to %s`, p.peek(0).key)
			}
			clause.Actions = append(clause.Actions, p.mergeAction())
		}
		clause.Span = p.since(start)
		clauses = append(clauses, clause)
	}
	return clauses
}

func (p *parser) mergeAction() *MergeAction {
	start := p.start()
	action := &MergeAction{Verb: p.expectOne("insert", "update", "delete")}
	switch action.Verb {
	case "insert":
		insert := &Insert{}
		if p.accept("into") {
			insert.Target = p.eventType()
		}
		action.Insert = p.finishInsert(start, insert)
		p.expect("select")
		action.Columns = p.columns()
	case "update":
		action.Set = p.set()
	}
	action.Where = p.exprAfter("where")
	action.Span = p.since(start)
	return action
}
