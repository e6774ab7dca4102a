//go:build integration && unix

package devices

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/tcplogreceiver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-reflex/reflex/receiver/devicereceiver"
	"github.com/otelcol-reflex/reflex/test/servers"
)

// cycle is what a GPS receiver sends each second.
var cycle = summed("$GPGGA,101530.000,5130.4432,N,00007.6613,W,1,9,0.92,14.5,M,47.0,M,,") +
	summed("$GPGSA,A,3,04,05,09,12,17,24,25,29,31,,,,1.61,0.92,1.32") +
	summed("$GPGSV,3,1,11,04,62,281,43,05,18,044,37,09,33,190,41,12,71,102,45") +
	summed("$GPRMC,101530.000,A,5130.4432,N,00007.6613,W,6.21,84.40,060524,,,A") +
	summed("$GPVTG,84.40,T,,M,6.21,N,11.50,K,A")

func regexParser(fields string) string {
	return `{listen_address: %q, operators: [{type: regex_parser, regex: '^\$(?P<talker>..)(?P<type>...)` + fields + `\*(?P<checksum>..)'}]}`
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSentences times sentences from a loopback socket to the pipeline. The senders share the process.
func BenchmarkSentences(b *testing.B) {
	const sentences = 1_000_000
	for _, c := range []struct {
		name, settings string
		factory        receiver.Factory
	}{
		{"device", `listen: [{tcp: %q, identify: port, decoder: nmea}]`, devicereceiver.NewFactory()},
		// Neither of these checks the sum, or converts a field. The second does not even tell the fields apart.
		{"tcp_log", regexParser(`,(?P<a>[^,]*),(?P<b>[^,]*),(?P<c>[^,]*),(?P<d>[^,]*),(?P<e>[^,]*),(?P<f>[^,]*),(?P<g>[^,]*),[^*]*`), tcplogreceiver.NewFactory()},
		{"tcp_log_unsplit", regexParser(`,(?P<fields>[^*]*)`), tcplogreceiver.NewFactory()},
	} {
		for _, connections := range []int{1, 100} {
			b.Run(fmt.Sprintf("%s/connections=%d", c.name, connections), func(b *testing.B) {
				var received atomic.Int64
				address, all := servers.FreeAddress(b), make(chan struct{})
				done := sync.OnceFunc(func() { close(all) })
				r := start(b, c.factory, fmt.Sprintf(c.settings, address), func(logs plog.Logs) {
					if received.Add(decoded(logs)) >= sentences {
						done()
					}
				})
				block := []byte(strings.Repeat(cycle, 200))
				began, spent := time.Now(), cpuTime(b)
				for range connections {
					conn, err := net.Dial("tcp", address)
					require.NoError(b, err)
					go func() {
						defer conn.Close()
						for range sentences / connections / 1000 {
							_, err := conn.Write(block)
							assert.NoError(b, err)
						}
					}()
				}
				<-all
				b.ReportMetric(sentences/time.Since(began).Seconds(), "sentences/s")
				b.ReportMetric(float64(cpuTime(b)-spent)/sentences, "cpu-ns/sentence")
				require.NoError(b, r.Shutdown(b.Context()))
			})
		}
	}
}

// decoded counts the records that were taken apart.
func decoded(logs plog.Logs) (count int64) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if _, ok := record.Attributes().Get("talker"); ok {
					count++
				}
			}
		}
	}
	return count
}
