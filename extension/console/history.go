package console

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	usualRows, maxRows = 100, 1000
	maxConditions      = 16
)

func (c *console) historyRoutes() []route {
	return []route{
		newRoute("listDatasets", http.MethodGet, "/history/datasets", "List the tables that the sql exporters keep matches in", func(*call, none) ([]dataset, error) { return datasets(), nil }),
		newRoute("searchHistory", http.MethodGet, "/history", "Search stored matches, newest first", c.searchHistory),
		newRoute("chartHistory", http.MethodGet, "/history/chart", "Count stored matches, or sum up a column, over time", c.chartHistory),
		newRoute("exportHistory", http.MethodGet, "/history.csv", "Export all that a search finds, newest first", c.exportHistory).writing("text/csv"),
	}
}

// dataset is an exporter's general table, or a table that rules name.
type dataset struct {
	Exporter string `json:"exporter"`
	// "" for the general table.
	Table string `json:"table"`
	// Those that write there now.
	Rules []datasetRule `json:"rules"`

	columns []epl.Column
}

type datasetRule struct {
	Name    string   `json:"name"`
	Columns []column `json:"columns"`
}

// datasets is all that can be read. A table or a column that no rule writes is someone else's.
func datasets() []dataset {
	all, books := []dataset{}, registry.Rulebooks()
	for _, id := range sortedIDs(registry.Archives()) {
		tables := map[string]*dataset{"": {Rules: []datasetRule{}}}
		for _, processor := range sortedIDs(books) {
			for _, rule := range books[processor].Edition().Program.Rules() {
				for _, action := range each(rule.Actions, newRuleAction) {
					if table := action.Arguments["table"]; action.To == id.String() && action.Arguments["statement"] == "" {
						tables[table] = cmp.Or(tables[table], &dataset{Table: table})
						tables[table].add(rule)
					}
				}
			}
		}
		for _, d := range tables {
			d.Exporter = id.String()
			all = append(all, *d)
		}
	}
	slices.SortFunc(all, func(a, b dataset) int {
		return cmp.Or(cmp.Compare(a.Exporter, b.Exporter), cmp.Compare(a.Table, b.Table))
	})
	return all
}

func (d *dataset) add(rule *epl.Rule) {
	if len(d.Rules) > 0 && d.Rules[len(d.Rules)-1].Name == rule.Name {
		return
	}
	d.Rules = append(d.Rules, datasetRule{rule.Name, each(rule.Columns, newColumn)})
	for _, c := range rule.Columns {
		if d.Table != "" && !slices.ContainsFunc(d.columns, func(other epl.Column) bool { return other.Name == c.Name }) {
			d.columns = append(d.columns, c)
		}
	}
}

type historyFilter struct {
	// The id of an sql exporter; without it, the first.
	Exporter string `json:"exporter,omitempty"`
	// A table that a rule writes. Without it, the general one, or the rule's own if it writes only there.
	Table    string `json:"table,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Severity string `json:"severity,omitempty"`
	// RFC 3339, Unix milliseconds, or how long ago, as in 15m, 24h or 7d.
	From string `json:"from,omitempty"`
	// Likewise. A match at this very time is left out.
	Until string `json:"until,omitempty"`
	// Text that the message or a column must contain, in any case.
	Search string `json:"q,omitempty"`
	// Conditions on columns, as in cpu>=90 or node=db-1, with =, !=, <, <=, >, >=, or ~ for contains.
	Where []string `json:"where,omitempty"`
}

var conditionForm = regexp.MustCompile(`(?s)^\s*(.+?)\s*(!=|<=|>=|=|<|>|~)\s*(.*?)\s*$`)

func (c *console) selection(f historyFilter) (archive registry.Archive, s registry.Selection, err error) {
	id, archive, err := choose(registry.Archives(), f.Exporter, "sql exporter")
	if err != nil {
		return nil, s, err
	}
	s = registry.Selection{Rule: f.Rule, Severity: strings.ToLower(f.Severity), Text: f.Search}
	if f.Table != "" || f.Rule != "" {
		if err := chooseTable(&s, id.String(), f.Table); err != nil {
			return nil, s, err
		}
	}
	if s.From, err = c.parseTime(f.From); err != nil {
		return nil, s, err
	}
	if s.Until, err = c.parseTime(f.Until); err != nil {
		return nil, s, err
	}
	for _, text := range f.Where {
		parts := conditionForm.FindStringSubmatch(text)
		if parts == nil || len(f.Where) > maxConditions {
			return nil, s, probe.Errorf(probe.Invalid, "where takes up to %d conditions such as cpu>=90, node=db-1 or name~backup, and not %q", maxConditions, text)
		}
		s.Conditions = append(s.Conditions, registry.Condition{Column: parts[1], Operator: parts[2], Value: parts[3]})
	}
	return archive, s, nil
}

func chooseTable(s *registry.Selection, exporter, table string) error {
	for _, d := range datasets() { // the general table comes first
		writes := slices.ContainsFunc(d.Rules, func(r datasetRule) bool { return r.Name == s.Rule })
		if d.Exporter != exporter || table != "" && d.Table != table || table == "" && !writes {
			continue
		}
		switch s.Table, s.Columns = d.Table, d.columns; {
		case d.Table == "":
		case s.Rule != "" && !writes:
			return probe.Errorf(probe.NotFound, "%s does not write to the table %q", s.Rule, d.Table)
		case len(d.Rules) == 1:
			s.Rule = d.Rules[0].Name
		case s.Rule != "":
			return probe.Errorf(probe.Invalid, "%d rules write to the table %q, whose rows do not say which; choose that table, and no rule", len(d.Rules), d.Table)
		}
		return nil
	}
	if table != "" {
		return probe.Errorf(probe.NotFound, "no rule writes to the table %q through %s", table, exporter)
	}
	return nil
}

func (c *console) parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	var parsed time.Time
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		parsed = at
	} else if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
		parsed = time.UnixMilli(millis)
	} else if ago, err := time.ParseDuration(text); err == nil {
		parsed = c.clock.Now().Add(-ago.Abs())
	} else if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil {
		parsed = c.clock.Now().AddDate(0, 0, -int(days))
	}
	if parsed.Year() < 1900 || parsed.Year() > 2200 {
		return time.Time{}, probe.Errorf(probe.Invalid, "%q is no time: give RFC 3339, Unix milliseconds, or how long ago, as in 15m, 24h or 7d", text)
	}
	return parsed.UTC().Truncate(time.Millisecond), nil
}

type historySearch struct {
	historyFilter
	// The next of the page before.
	After string `json:"after,omitempty"`
	// 100 unless set, and 1,000 at most.
	Limit uint16 `json:"limit,omitempty"`
}

type historyPage struct {
	Rows []registry.Row `json:"rows"`
	// Set if there may be more.
	Next string `json:"next,omitempty"`
}

func (c *console) searchHistory(call *call, p historySearch) (*historyPage, error) {
	archive, selection, err := c.selection(p.historyFilter)
	if err != nil {
		return nil, err
	}
	rows, next, err := archive.Search(call.context(), selection, p.After, min(cmp.Or(int(p.Limit), usualRows), maxRows))
	return &historyPage{orEmpty(rows), next}, err
}
