//go:build integration && unix

package pages

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/fleet"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/test/servers"
)

// shop sends a moment of a shop's traffic, in which checkout is failing.
func (s *site) shop(random *rand.Rand) {
	routes := [][2]string{{"checkout", "/cart/pay"}, {"catalog", "/products"}, {"catalog", "/search"}, {"accounts", "/profile"}}
	requests := make([]properties, 100+random.IntN(200))
	for i := range requests {
		route, status := routes[random.IntN(len(routes))], 200
		if route[0] == "checkout" && random.IntN(4) == 0 {
			status = 502
		}
		requests[i] = properties{"service": route[0], "route": route[1], "status": status, "ms": float64(int(170 * random.ExpFloat64()))}
	}
	s.send("Request", requests...)
}

// With SCREENSHOTS set to a folder, this test and the others save a picture of every page.
func TestIntegrationEveryPageOfABusySite(t *testing.T) {
	s, random := newSite(t), rand.New(rand.NewPCG(1, 2))
	s.agent("db-1")
	web, _ := s.agent("web-2")
	s.send("Order", properties{"id": "A-1042", "customer": "c-381", "total": 129.5}, properties{"id": "A-1043", "customer": "c-77", "total": 42.0})
	for i := range 40 {
		if s.shop(random); i%10 == 9 {
			s.send("Login", properties{"user": "deploy", "ip": "203.0.113.7", "ok": i == 39})
		}
		time.Sleep(500 * time.Millisecond) // the charts need a past
	}
	web.Kill()
	s.See("checkout is failing", "web-2 suspected", "webhook/oncall stuck")
	s.Look("overview")
	s.visit("/rules/guessed_password")
	s.Click("Why?")
	s.See("4 events behind it", "completed the match")
	s.Look("evidence")

	for _, page := range [][3]string{
		{"alerts", "/alerts", "checkout is failing"},
		{"rules", "/rules", "error_ratio 1 firing"},
		{"rule-plan", "/rules/error_ratio?tab=plan", "partition"},
		{"rule-rates", "/rules/error_ratio?tab=rates", "Change it there"},
		{"schemas", "/schemas", "meter.reading"},
		{"probe", "/nodes?node=db-1&probe=host_probe", "otelcol-reflex"},
		{"peers", "/peers", "Phi of web-2"},
		{"history", "/history?from=15m", "is slow"},
		{"history-table", "/history?from=all&table=node_stats&column=cpu&by=node", "web-2"},
		{"actions", "/actions", "503"},
		{"audit-empty", "/actions?tab=audit", "Nothing is on the record"},
	} {
		s.visit(page[1])
		s.See(page[2])
		s.Look(page[0])
	}

	s.visit("/history")
	s.Choose("Column", "total")
	s.Choose("Comparison", ">")
	s.Fill("Value", "100")
	s.Click("Add")
	s.See("1 match in", "A-1042")
	s.SeeNo("A-1043")

	s.visit("/actions?tab=dead")
	s.See("A-1042", "A-1043")
	s.Look("dead-letters")
	s.mended.Store(true)
	s.Click("Resend", "A-1042")
	s.SeeNo("A-1042")
	s.Click("Discard all")
	s.See("Are you sure?")
	s.Click("Discard all")
	s.See("No dead letters")
	s.Click("Audit trail")
	s.See("dead_letters.resend", "dead_letters.discard")
	s.Look("audit")
}

func TestIntegrationLongListsAreSearchedAndSorted(t *testing.T) {
	var rules, readings strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&rules, "@Name('meter_%d') select kwh from meter.reading(kwh = %d);\n", i, -i-1)
	}
	for i := range 10_000 {
		fmt.Fprintf(&readings, `{"serial": "m-%d", "kwh": 1}`+"\n", i)
	}
	path := filepath.Join(t.TempDir(), "meters.epl")
	require.NoError(t, os.WriteFile(path, []byte(rules.String()), 0o600))
	s := newSite(t, "yaml:processors::cep::rules: ["+path+"]")
	meters, err := net.Dial("tcp", s.devices)
	require.NoError(t, err)
	defer meters.Close()
	_, err = meters.Write([]byte(readings.String()))
	require.NoError(t, err)

	s.Click("Rules")
	s.Click("Next page")
	s.See("51–100 of 1,000")
	s.Press("/" + kb.Backspace + "meter_777") // chromedp sends the character even though the page took the key
	s.SeeNo("of 1,000")
	s.See("meter_777 running")

	s.visit("/nodes?probe=device")
	s.See("1–15 of 10,001") // with the connection itself
	s.Click("id")
	s.Click("id")
	s.See("m-9999", "m-9985")
	s.Look("devices")
	s.Fill("Search devices", "m-4321")
	s.See("1 row", "m-4321")

	// The agents are real connections, from this process.
	answer := func(_ context.Context, request probe.Request) probe.Result {
		if request.Operation == "describe" {
			return probe.ResultOf(registry.NodeDescription{Name: request.Node}, nil)
		}
		return probe.ResultOf([]probe.Description{{ID: "gauge_probe"}}, nil)
	}
	for i := range 2000 {
		agent, err := fleet.Dial(t.Context(), &fleet.UpstreamConfig{Endpoint: "ws://" + s.opamp, Token: "fleet"}, fmt.Sprint("edge-", i), answer, zap.NewNop())
		require.NoError(t, err)
		t.Cleanup(func() { _ = agent.Close(context.Background()) })
	}
	s.See("1–100 of 2,001")
	s.Fill("Search nodes", "edge-1999")
	s.SeeNo("of 2,001")
	s.Click("edge-1999")
	s.See("gauge_probe")
	s.Fill("Search nodes", "edge")
	s.See("of 2,000")
	s.Look("nodes-many")
}

func TestIntegrationTheClusterPage(t *testing.T) {
	s := newSite(t, "yaml:processors::cep::cluster: {brokers: ['"+servers.Kafka(t).Address+"'], group: shop, partitions: 6}")
	s.Click("Cluster")
	s.See("The group shop", "Partitions running 6 of 6", "this one alive")
	s.Look("cluster")
}
