package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
)

// Check returns every reason why the matches and actions of these rules cannot reach these targets.
func (t Targets) Check(rules []*epl.Rule) epl.Diagnostics {
	byName := make(map[string]Target, len(t))
	names := make([]string, 0, len(t))
	for id, target := range t {
		byName[id.String()] = target
		names = append(names, id.String())
	}
	slices.Sort(names)

	var found epl.Diagnostics
	for _, rule := range rules {
		found = append(found, checkColumns(rule)...)
		for i := range rule.Actions {
			action := &rule.Actions[i]
			if target, ok := byName[action.To]; ok {
				found = append(found, checkAction(action, target, rule.Columns)...)
				continue
			}
			unknown := action.Errorf("the matches reach no action exporter called %q", action.To)
			unknown.Hint = choices("the action exporters are", names, "add one (sql, webhook, log, operation, amqp, amqp1, mqtt) to the pipeline that has the cep processor")
			found = append(found, unknown)
		}
	}
	return found
}

// checkColumns finds the columns that a match's record would have no place for.
func checkColumns(rule *epl.Rule) (found epl.Diagnostics) {
	for _, column := range rule.Columns {
		if rule.Emits && match.Reserved(column.Name) {
			found = append(found, &epl.Diagnostic{
				File: rule.File, Line: rule.Line, Column: 1,
				Message: fmt.Sprintf("%s has a column %q, a name that its matches need for themselves", rule.Name, column.Name),
				Hint:    "give it another with `as`",
			})
		}
	}
	return found
}

func checkAction(action *epl.Action, target Target, columns []epl.Column) epl.Diagnostics {
	arguments := make(map[string]epl.Value, len(action.Params))
	for _, argument := range action.Params {
		arguments[argument.Name] = argument.Value
	}
	columnNames := make([]string, len(columns))
	for i, column := range columns {
		columnNames[i] = column.Name
	}
	parameters, err := target.Parameters(arguments, columnNames)
	if err != nil {
		return epl.Diagnostics{action.Errorf("%s: %v", action.To, err)}
	}

	var found epl.Diagnostics
	names := make([]string, len(parameters))
	for i, parameter := range parameters {
		names[i] = parameter.Name
		if fault := checkParameter(parameter, arguments, columns); fault != "" {
			found = append(found, action.Errorf("%s: %s", action.To, fault))
		}
	}
	for _, argument := range action.Params {
		if !slices.Contains(names, argument.Name) {
			unknown := action.Errorf("%s has no parameter %q", action.To, argument.Name)
			unknown.Hint = choices("it takes", names, "it takes none")
			found = append(found, unknown)
		}
	}
	return found
}

// checkParameter says why nothing of the right type fills p, or returns "".
func checkParameter(p Parameter, arguments map[string]epl.Value, columns []epl.Column) string {
	if value, given := arguments[p.Name]; given {
		if _, ok := p.Type.Convert(value); !ok {
			return fmt.Sprintf("%s must be of type %s, and %q is not", p.Name, p.Type, value)
		}
		return ""
	}
	at := slices.IndexFunc(columns, func(c epl.Column) bool { return c.Name == p.Name })
	switch {
	case at >= 0 && !p.Fixed:
		if column := columns[at].Type; !mayConvert(column, p.Type) {
			return fmt.Sprintf("%s must be of type %s, but the column of that name is of type %s", p.Name, p.Type, column)
		}
	case p.Required && p.Fixed:
		return fmt.Sprintf("%s is missing from the annotation", p.Name)
	case p.Required:
		return fmt.Sprintf("%s is missing: give it in the annotation, or select a column of that name", p.Name)
	}
	return ""
}

// mayConvert reports whether some values of one type are valid as the other. The rest fail as they are sent.
func mayConvert(from, to *epl.Type) bool {
	if from.Kind == epl.TypeAny || from.Kind == epl.TypeNull || to.Kind == epl.TypeAny {
		return true
	}
	return from.Scalar() == to.Scalar()
}

func choices(lead string, names []string, none string) string {
	if len(names) == 0 {
		return none
	}
	return lead + " " + strings.Join(names, ", ")
}
