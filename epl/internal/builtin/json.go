package builtin

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// maxJSONDepth bounds the steps of a path, and the nesting of what json returns, where each level reads its text again.
const maxJSONDepth = 32

var jsonStep = regexp.MustCompile(`^(?:\.([^.\[\]]+)|\[(\d+)\]|\['([^']+)'\]|\["([^"]+)"\])`)

// parseJSONPath turns a path such as $.a.b[0]['c.d'] into gjson's, in which none of its names is syntax.
func parseJSONPath(path string) (string, error) {
	rest := path
	if path == "$" {
		return "@this", nil
	} else if strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$[") {
		rest = path[1:]
	} else if !strings.HasPrefix(path, "[") {
		rest = "." + path
	}
	var steps []string
	for rest != "" {
		step := jsonStep.FindStringSubmatch(rest)
		if step == nil {
			return "", fmt.Errorf("%q is not a JSON path such as a.b[0].c or $['a.b']", path)
		}
		if len(steps) == maxJSONDepth {
			return "", fmt.Errorf("the JSON path has more than %d steps", maxJSONDepth)
		}
		steps, rest = append(steps, gjson.Escape(strings.Join(step[1:], ""))), rest[len(step[0]):]
	}
	return strings.Join(steps, "."), nil
}

func jsonAt(document, path string) val { return fromJSON(gjson.Get(document, path), 0) }

func fromJSON(r gjson.Result, depth int) val {
	switch r.Type {
	case gjson.True, gjson.False:
		return value.Bool(r.Bool())
	case gjson.String:
		return value.String(r.Str)
	case gjson.Number:
		if n, err := strconv.ParseInt(r.Raw, 10, 64); err == nil {
			return value.Int(n)
		}
		return parseDouble(value.String(r.Raw))
	default:
	}
	if r.Type == gjson.Null || depth >= maxJSONDepth {
		return value.Null
	}
	var items []val
	object := r.IsObject()
	r.ForEach(func(key, item gjson.Result) bool {
		if object {
			items = append(items, value.String(key.Str))
		}
		items = append(items, fromJSON(item, depth+1))
		return true
	})
	if object {
		return value.Map(items)
	}
	return value.List(items)
}
