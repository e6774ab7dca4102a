//go:build unix

package speed

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// request is a record of a web shop's log, in whatever format.
type request struct {
	at                 time.Time
	route, user, agent string
	status, bytes      int
	ms                 float64
}

// requests gives n of them, a few milliseconds apart; with shuffled, in no order at all.
func requests(n int, shuffled bool, write func(i int, r request)) {
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2024, 5, 6, 9, 0, 0, 0, time.UTC)
	agents := []string{"Mozilla/5.0 (X11; Linux x86_64) Firefox/126.0", "curl/8.5.0", "Büro-App/2.1 (iPhone)"}
	for i := range n {
		r := request{
			route: fmt.Sprintf("/shop/%d", random.IntN(200)), user: fmt.Sprintf("u%x", random.IntN(50_000)), agent: agents[random.IntN(len(agents))],
			status: 200, bytes: random.IntN(90_000), ms: random.ExpFloat64() * 80,
		}
		if random.IntN(100) == 0 {
			r.status = 503
		}
		if shuffled {
			r.at = at.Add(time.Duration(random.IntN(5*n)) * time.Millisecond)
		} else {
			at = at.Add(time.Duration(random.IntN(10)) * time.Millisecond)
			r.at = at
		}
		write(i, r)
	}
}

const (
	schema = "create schema Request(route string, user string, status int, ms double);\n"
	rules  = `
select route, avg(ms) as mean from Request#tumble(1 min) group by route;
select user, count(*) as failures from Request(status >= 500)#time(1 min) group by user having count(*) >= 2;`

	rfc3339 = "2006-01-02T15:04:05.000Z07:00"
)

func jsonLine(w io.Writer, _ int, r request) {
	fmt.Fprintf(w, `{"@time":%d,"@event":"Request","route":%q,"user":%q,"status":%d,"bytes":%d,"ms":%.2f,"agent":%q}`+"\n",
		r.at.UnixMilli(), r.route, r.user, r.status, r.bytes, r.ms, r.agent)
}

func textLine(layout string) func(io.Writer, int, request) {
	return func(w io.Writer, _ int, r request) {
		fmt.Fprintf(w, "%s web-1 shop[812]: %s GET %s %d %d %.2f %q\n", r.at.Format(layout), r.user, r.route, r.status, r.bytes, r.ms, r.agent)
	}
}

const textRules = `@Parse('(?P<user>\w+) GET (?P<route>\S+) (?P<status>\d+) \d+ (?P<ms>\S+)') ` + schema + rules

type format struct {
	file       string
	head, tail string
	record     func(w io.Writer, i int, r request)
	rules      string // if not the usual ones
	shuffled   bool
}

var formats = []format{
	{file: "lines.jsonl", record: jsonLine},
	{file: "lines.jsonl.gz", record: jsonLine},
	{file: "shuffled.jsonl", record: jsonLine, shuffled: true},
	{file: "every-row.jsonl", record: jsonLine, rules: schema + "select * from Request;"},
	{
		file: "nested.jsonl", rules: "create schema Request(http.route string, user.id string, http.status int, ms double);" +
			strings.NewReplacer("route", "http.route", "user", "user.id", "status", "http.status").Replace(rules),
		record: func(w io.Writer, _ int, r request) {
			fmt.Fprintf(w, `{"level": "info", "timestamp": %q, "msg": "served \"%s\"", "event": {"name": "Request"}, "user": {"id": %q, "agent": %q}, `+
				`"http": {"route": %q, "status": %d, "bytes": %d}, "tags": ["eu", "web-1"], "ms": %v}`+"\n",
				r.at.Format(rfc3339), r.route, r.user, r.agent, r.route, r.status, r.bytes, r.ms)
		},
	},
	{file: "array.json", head: "[\n", tail: `  {"@time": 1714986000000}` + "\n]\n", record: func(w io.Writer, _ int, r request) {
		fmt.Fprintf(w, "  {\n    \"@time\": %d,\n    \"@event\": \"Request\",\n    \"route\": %q,\n    \"user\": %q,\n    \"status\": %d,\n    \"ms\": %.2f,\n    \"agent\": %q\n  },\n",
			r.at.UnixMilli(), r.route, r.user, r.status, r.ms, r.agent)
	}},
	{file: "otlp.json", record: func(w io.Writer, i int, r request) {
		const batch = 100
		before, after := ",", ""
		switch i % batch {
		case 0:
			before = `{"resourceLogs":[{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"web-1"}}]},"scopeLogs":[{"scope":{},"logRecords":[`
		case batch - 1:
			after = "]}]}]}\n"
		}
		fmt.Fprintf(w, `%s{"timeUnixNano":"%d","eventName":"Request","attributes":[{"key":"route","value":{"stringValue":%q}},{"key":"user","value":{"stringValue":%q}},`+
			`{"key":"status","value":{"intValue":"%d"}},{"key":"ms","value":{"doubleValue":%.2f}},{"key":"agent","value":{"stringValue":%q}}]}%s`,
			before, r.at.UnixNano(), r.route, r.user, r.status, r.ms, r.agent, after)
	}},
	{file: "plain.csv", head: "time,route,user,status,bytes,ms,agent\n", record: func(w io.Writer, _ int, r request) {
		fmt.Fprintf(w, "%s,%s,%s,%d,%d,%.2f,%s\n", r.at.Format(rfc3339), r.route, r.user, r.status, r.bytes, r.ms, r.agent)
	}},
	{file: "spreadsheet.csv", head: "\ufeffRequests, May\r\nDate;Time;Route;User;Status;Bytes;MS;Agent\r\n", record: func(w io.Writer, _ int, r request) {
		fmt.Fprintf(w, "%s;%s;%s;%d;%d;%d,%02d;%q\r\n", r.at.Format("02.01.2006;15:04:05"), r.route, r.user, r.status, r.bytes, int(r.ms), int(r.ms*100)%100, r.agent)
	}},
	{file: "parsed.log", record: textLine(rfc3339), rules: textRules},
	{file: "searched.log", record: textLine(time.Stamp), rules: `select count(*) as lines from Log(body regexp '(?i).*(error|fail| 503 ).*')#tumble(1 min);`},
}

// write saves n records, and the rules for them.
func (f format) write(b *testing.B, n int) (rulesPath, path string) {
	directory := b.TempDir()
	rulesPath, path = filepath.Join(directory, "rules.epl"), filepath.Join(directory, f.file)
	if f.rules == "" {
		f.rules = schema + rules
	}
	require.NoError(b, os.WriteFile(rulesPath, []byte(f.rules), 0o600))

	file, err := os.Create(path)
	require.NoError(b, err)
	defer file.Close()
	var sink io.Writer = file
	if strings.HasSuffix(path, ".gz") {
		packed, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
		require.NoError(b, err)
		defer packed.Close()
		sink = packed
	}
	out := bufio.NewWriterSize(sink, 1<<20)
	fmt.Fprint(out, f.head)
	requests(n, f.shuffled, func(i int, r request) { f.record(out, i, r) })
	fmt.Fprint(out, f.tail)
	require.NoError(b, out.Flush())
	return rulesPath, path
}
