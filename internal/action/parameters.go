package action

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// Arguments returns the arguments of the annotation behind d, as Target.Parameters was given them.
func Arguments(d match.Delivery) map[string]epl.Value {
	if len(d.Action.Params) == 0 {
		return nil
	}
	arguments := make(map[string]epl.Value, len(d.Action.Params))
	for _, param := range d.Action.Params {
		arguments[param.Name] = param.Value
	}
	return arguments
}

// ColumnNames returns the names of d's columns, as Target.Parameters was given them.
func ColumnNames(d match.Delivery) []string {
	names := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		names[i] = column.Name
	}
	return names
}

// ColumnList reads an argument such as key='a, b', which names some of a rule's columns.
// It returns nil if the argument was not given.
func ColumnList(arguments map[string]epl.Value, name string, columns []string) ([]string, error) {
	value, given := arguments[name]
	if !given {
		return nil, nil
	}
	var list []string
	for item := range strings.SplitSeq(value.String(), ",") {
		item = strings.TrimSpace(item)
		switch {
		case !slices.Contains(columns, item):
			return nil, fmt.Errorf("%s: the rule has no column %q; it has %s", name, item, strings.Join(columns, ", "))
		case slices.Contains(list, item):
			return nil, fmt.Errorf("%s: %q is named twice", name, item)
		}
		list = append(list, item)
	}
	return list, nil
}
