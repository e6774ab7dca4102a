package webhookexporter

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// Alertmanager keeps every alert in memory, and passes labels on to receivers that limit their size.
const (
	maxLabel      = 1024
	maxAnnotation = 8192
)

// alert is an item of Alertmanager's POST /api/v2/alerts. Its labels are its identity there.
type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

// newAlert describes d, and leaves EndsAt to its caller.
func newAlert(d match.Delivery, common map[string]string) alert {
	a := alert{Labels: map[string]string{}, Annotations: map[string]string{}, StartsAt: d.Time.UTC()}
	// The list was checked when the rule loaded. If a processor has since removed a column, the default serves.
	chosen, _ := action.ColumnList(action.Arguments(d), labelsParameter, action.ColumnNames(d))
	for _, column := range d.Columns {
		name, text := labelName(column.Name), matchtext.Text(column.Value)
		switch {
		case column.Value.IsNull():
		case slices.Contains(chosen, column.Name) || chosen == nil && identifies(column.Value, d.State != ""):
			a.Labels[name] = matchtext.Truncate(text, maxLabel)
		default:
			a.Annotations[name] = matchtext.Truncate(text, maxAnnotation)
		}
	}
	maps.Copy(a.Labels, common)
	a.Labels["alertname"] = matchtext.Truncate(cmp.Or(d.Name, "log"), maxLabel)
	if d.Severity != "" {
		a.Labels["severity"] = d.Severity
	}
	if d.State != "" {
		// Two groups must be two alerts even if their labels agree, or one's end would silence the other.
		a.Labels["reflex_group"] = digest([]byte(d.Group))[:16]
	}
	if d.Message != "" || a.Annotations["summary"] == "" {
		a.Annotations["summary"] = matchtext.Truncate(summaryOf(d.Match), maxAnnotation)
	}
	if d.Reason != "" {
		a.Annotations["reason"] = d.Reason
	}
	return a
}

// identifies guesses whether a value says what a match is about, or is a measurement. An integer may be
// either. An @Alert's group tells its alerts apart anyway; other matches, as for two job ids, must not merge.
func identifies(v epl.Value, isAlert bool) bool {
	return v.Kind() == epl.KindString || v.Kind() == epl.KindBool || v.Kind() == epl.KindInt && !isAlert
}

var notInLabelNames = regexp.MustCompile(`[^a-zA-Z0-9_]`)

// labelName returns a name that every version of Alertmanager accepts.
func labelName(name string) string {
	if name == "" || name[0] >= '0' && name[0] <= '9' {
		name = "_" + name
	}
	return notInLabelNames.ReplaceAllString(name, "_")
}
