package commandprobe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-reflex/reflex/probe"
)

type row = map[string]any

// fields returns the properties that the format gives, then those that are declared.
func (e Event) fields() []probe.Field {
	fields, declared := []probe.Field{}, map[string]probe.Type{}
	switch e.Format {
	case formatNagios:
		fields = []probe.Field{
			{Name: "status", Type: probe.String, Doc: "ok, warning, critical or unknown"}, {Name: "code", Type: probe.Int},
			{Name: "message", Type: probe.String}, {Name: "perfdata", Type: probe.Map, Doc: "Each label's number"},
		}
	case formatLines:
		fields = []probe.Field{{Name: "line", Type: probe.String}}
		for _, group := range regexp.MustCompile(e.Pattern).SubexpNames() { // check has passed it
			if group != "" {
				declared[group] = probe.String
			}
		}
	}
	maps.Copy(declared, e.Properties)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		fields = append(fields, probe.Field{Name: name, Type: orString(declared[name])})
	}
	return fields
}

// read returns the events of one run. It may return some beside an error.
func (e Event) read(o outcome, failed error) (rows []row, err error) {
	switch {
	case e.Format == formatNagios:
		rows = []row{readNagios(o, failed)}
	case failed != nil || o.failure() != nil:
		return nil, errors.Join(failed, o.failure())
	case e.Format == formatLines:
		rows = readLines(o.output, regexp.MustCompile(e.Pattern))
	default:
		rows, err = readJSON(o.output)
	}
	fields := e.fields()
	for i, raw := range rows {
		rows[i] = row{}
		for _, field := range fields {
			if raw[field.Name] == nil {
				continue
			}
			if value, misfit := field.Type.Convert(raw[field.Name]); misfit == nil {
				rows[i][field.Name] = value
			} else {
				err = cmp.Or(err, fmt.Errorf("%s: %w", field.Name, misfit))
			}
		}
	}
	return rows, err
}

func readLines(output string, pattern *regexp.Regexp) (rows []row) {
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if parts := pattern.FindStringSubmatch(line); parts != nil && strings.TrimSpace(line) != "" {
			r := row{"line": line}
			for i, name := range pattern.SubexpNames() {
				if parts[i] != "" {
					r[name] = parts[i]
				}
			}
			rows = append(rows, r)
		}
	}
	return rows
}

// readJSON takes objects, and lists of objects, one after another.
func readJSON(output string) (rows []row, err error) {
	for decoder := json.NewDecoder(strings.NewReader(output)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, fmt.Errorf("the output is not JSON: %w", err)
		}
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			object, ok := item.(row)
			if !ok {
				return rows, errors.New("the output must be JSON objects, or lists of them")
			}
			rows = append(rows, object)
		}
	}
}

var (
	nagiosStatuses = []string{"ok", "warning", "critical", "unknown"}
	// measurement is 'label'=value, before its unit and thresholds.
	measurement = regexp.MustCompile(`(?:^|\s)(?:'((?:[^']|'')+)'|([^\s'=]+))=(-?[\d.,]+(?:[eE][-+]?\d+)?)`)
)

// readNagios follows the Monitoring Plugins guidelines: performance data come after a bar on the first line,
// and after the next bar to the end. A plugin that cannot run, or runs too long, is unknown.
func readNagios(o outcome, failed error) row {
	if failed != nil {
		o = outcome{output: strings.ReplaceAll(failed.Error(), "|", " "), exitCode: 3}
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(cmp.Or(o.output, o.complaint)), "\n")
	message, data, _ := strings.Cut(first, "|")
	_, moreData, _ := strings.Cut(rest, "|")
	numbers := row{}
	for _, parts := range measurement.FindAllStringSubmatch(data+" "+moreData, -1) {
		if number, err := strconv.ParseFloat(strings.Replace(parts[3], ",", ".", 1), 64); err == nil { // some follow the locale
			numbers[strings.ReplaceAll(parts[1], "''", "'")+parts[2]] = number
		}
	}
	r := maps.Clone(numbers)
	r["status"] = nagiosStatuses[min(uint(o.exitCode), 3)]
	r["code"], r["message"], r["perfdata"] = o.exitCode, strings.TrimSpace(message), numbers
	return r
}
