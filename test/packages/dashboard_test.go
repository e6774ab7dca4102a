//go:build packages && linux

package packages

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hasTheDashboardsSeries checks each query's metric, and the label that it groups by, against a running collector.
func hasTheDashboardsSeries(t *testing.T, address string) {
	response, err := http.Get("http://" + address + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	scraped, err := io.ReadAll(response.Body)
	require.NoError(t, err)

	var dashboard struct {
		Templating struct{ List []struct{ Query string } }
		Panels     []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, root, "deploy/grafana/reflex.json")), &dashboard))
	var queries []string
	for _, variable := range dashboard.Templating.List[1:] { // the first is the data source
		queries = append(queries, variable.Query)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	require.NotEmpty(t, queries)
	for _, query := range queries {
		name := regexp.MustCompile(`otelcol_\w+`).FindString(query)
		require.NotEmpty(t, name, query)
		series := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).Find(scraped)
		assert.NotEmpty(t, series, name)
		if by := regexp.MustCompile(`by \((\w+)\)`).FindStringSubmatch(query); by != nil && by[1] != "instance" { // Prometheus adds that one
			assert.True(t, strings.Contains(string(series), by[1]+`="`), "%s has no label %s", name, by[1])
		}
	}
}
