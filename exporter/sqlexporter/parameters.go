package sqlexporter

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

// request is what an action's annotation asks for. With neither table nor statement, it is the events table.
type request struct {
	table     string
	key       []string
	statement string
}

var (
	textType = &epl.Type{Kind: epl.TypeString}
	anyType  = &epl.Type{Kind: epl.TypeAny}

	ownParameters = []registry.Parameter{
		{Name: "table", Type: textType, Fixed: true, Doc: "The table to insert the columns into."},
		{Name: "key", Type: textType, Fixed: true, Doc: "Columns, between commas, by which a row replaces an earlier one."},
		{Name: "statement", Type: textType, Fixed: true, Doc: "The name of a statement in the exporter's config."},
	}
)

// Parameters implements registry.Target.
func (t *target) Parameters(arguments map[string]epl.Value, columns []string) ([]registry.Parameter, error) {
	r, err := t.readRequest(arguments, columns)
	if err != nil || r.statement == "" {
		return ownParameters, err
	}
	_, names, err := t.dialect.BindNames(t.config.Statements[r.statement])
	parameters := slices.Clone(ownParameters[2:])
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if _, builtin := matchFields[name]; !builtin {
			parameters = append(parameters, registry.Parameter{Name: name, Type: anyType, Required: true})
		}
	}
	return parameters, err
}

// Choices implements registry.Chooser.
func (t *target) Choices() (argument string, values []string) {
	return "statement", slices.Sorted(maps.Keys(t.config.Statements))
}

func (t *target) readRequest(arguments map[string]epl.Value, columns []string) (r request, err error) {
	if statement, given := arguments["statement"]; given {
		r.statement = statement.String()
		if _, known := t.config.Statements[r.statement]; !known {
			return r, fmt.Errorf("the exporter's config has no statement %q; it has [%s]",
				r.statement, strings.Join(slices.Sorted(maps.Keys(t.config.Statements)), ", "))
		}
		return r, nil
	}
	table, given := arguments["table"]
	if r.key, err = action.ColumnList(arguments, "key", columns); err != nil {
		return r, err
	}
	if !given {
		if r.key != nil {
			err = errors.New("key needs a table")
		}
		return r, err
	}
	if r.table = table.String(); strings.EqualFold(r.table, t.config.EventsTable) {
		return r, fmt.Errorf("%q is the general table: leave table out to write there, or choose another name", r.table)
	}
	return r, errors.Join(checkTableName(r.table), checkColumnNames(columns))
}

var tableName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func checkTableName(name string) error {
	switch {
	case !tableName.MatchString(name) || len(name) > sqldialect.MaxName:
		return fmt.Errorf("%q is no table's name: use up to %d letters, digits, _ and -, and choose a schema in the dsn", name, sqldialect.MaxName)
	case strings.EqualFold(name, ledgerTable):
		return fmt.Errorf("the table %q is Reflex's own", name)
	}
	return nil
}

func checkColumnNames(columns []string) error {
	for i, name := range columns {
		_, reserved := matchFields[strings.ToLower(name)]
		switch {
		case len(name) > sqldialect.MaxName:
			return fmt.Errorf("the column %q needs a name of at most %d bytes: give it one with `as`", name, sqldialect.MaxName)
		case reserved:
			return fmt.Errorf("the column name %q is Reflex's own", name)
		case slices.ContainsFunc(columns[:i], func(other string) bool { return strings.EqualFold(name, other) }):
			return fmt.Errorf("two columns are called %q, as a database sees it", name)
		}
	}
	return nil
}
