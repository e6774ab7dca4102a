//go:build integration && linux

package soak

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/retries"
)

const (
	sampleCount = 90
	// span is the samples of a sixth of the run. The last two spans are compared.
	span = sampleCount / 6
	// settled is when every bounded store is full. The last is the memory of retries.
	settled  = retries.Memory + time.Minute
	mebibyte = 1 << 20
)

// gauges are what must stay flat. The slack is how much the median may grow from one span to the next:
// buffers in use move the heap by a MiB or two, and RSS swings by as much as the heap between collections.
var gauges = [...]struct {
	name   string
	slack  float64
	memory bool
}{{"heap MiB", 2.5, true}, {"RSS MiB", 30, true}, {"goroutines", 5, false}, {"open files", 5, false}}

type sample struct {
	at     time.Duration
	gauges [len(gauges)]float64
	cpu    float64
	// counts has each rule's matches and each exporter's deliveries, and the troubles.
	counts map[string]float64
}

var (
	heapLine      = regexp.MustCompile(`# HeapAlloc = (\d+)`)
	goroutineLine = regexp.MustCompile(`goroutine profile: total (\d+)`)
	countLine     = regexp.MustCompile(`(?m)^otelcol_(cep_rule_matches|action_sent|action_failed|cep_failed_reloads)\{(?:.*?\b(?:rule|exporter)="([^"]*)")?.*\} (\S+)$`)
)

func (c *collector) takeSample(t *testing.T, at time.Duration) {
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		return value
	}
	read := func(address, path string) string {
		text, err := get("http://" + address + path)
		require.NoError(t, err, c.name)
		return text
	}
	heap, goroutines := read(c.pprof, "/debug/pprof/heap?gc=1&debug=1"), read(c.pprof, "/debug/pprof/goroutine?debug=1")
	p := &process.Process{Pid: int32(c.pid)}
	memory, err := p.MemoryInfo()
	require.NoError(t, err)
	files, err := p.NumFDs()
	require.NoError(t, err)
	times, err := p.Times()
	require.NoError(t, err)
	s := sample{at: at, cpu: times.User + times.System, counts: map[string]float64{}, gauges: [...]float64{
		number(heapLine.FindStringSubmatch(heap)[1]) / mebibyte, float64(memory.RSS) / mebibyte,
		number(goroutineLine.FindStringSubmatch(goroutines)[1]), float64(files),
	}}
	for _, found := range countLine.FindAllStringSubmatch(read(c.metrics, "/metrics"), -1) {
		s.counts[found[1]+" "+found[2]] += number(found[3])
	}
	c.samples = append(c.samples, s)

	if *report != "" {
		c.save(t, "samples.txt", c.table())
		c.save(t, "log.txt", c.Log())
		if n := len(c.samples); n%span == 0 {
			c.save(t, fmt.Sprintf("heap-%d.pprof", n/span), read(c.pprof, "/debug/pprof/heap?gc=1"))
			c.save(t, fmt.Sprintf("goroutines-%d.txt", n/span), goroutines)
		}
	}
}

func (c *collector) save(t *testing.T, name, content string) {
	require.NoError(t, os.MkdirAll(*report, 0o750))
	require.NoError(t, os.WriteFile(filepath.Join(*report, c.name+"-"+name), []byte(content), 0o600))
}

func (c *collector) table() string {
	var table strings.Builder
	for _, s := range c.samples {
		fmt.Fprintf(&table, "%7v", s.at.Round(time.Second))
		for i, gauge := range gauges {
			fmt.Fprintf(&table, "  %s %.1f", gauge.name, s.gauges[i])
		}
		fmt.Fprintf(&table, "  CPU s %.1f\n", s.cpu)
	}
	return table.String()
}

func (c *collector) checkFlat(t *testing.T) {
	for i, gauge := range gauges {
		var medians []float64
		for samples := range slices.Chunk(c.samples, span) {
			var values []float64
			for _, s := range samples {
				values = append(values, s.gauges[i])
			}
			medians = append(medians, slices.Sorted(slices.Values(values))[span/2])
		}
		t.Logf("%-8s %-10s in each sixth: %6.1f", c.name, gauge.name, medians)
		if !gauge.memory || *duration*2/3 >= settled {
			assert.LessOrEqual(t, medians[5]-medians[4], gauge.slack, "%s grows in %s", c.name, gauge.name)
		} else {
			t.Logf("%-8s %-10s is not judged, since the stores take %v to fill", c.name, gauge.name, settled)
		}
	}
	last := c.samples[sampleCount-1]
	t.Logf("%-8s used %.1f%% of a core", c.name, 100*last.cpu/last.at.Seconds())
}

// checkCarried demands that in the last span each rule matched and each exporter delivered, and that nothing ever failed.
func checkCarried(t *testing.T, collectors ...*collector) {
	total, lately := map[string]float64{}, map[string]float64{}
	for _, c := range collectors {
		for name, count := range c.samples[sampleCount-1].counts {
			total[name] += count
			lately[name] += count - c.samples[sampleCount-1-span].counts[name]
		}
	}
	t.Logf("%s counted %v", collectors[0].name, total)
	assert.Subset(t, slices.Collect(maps.Keys(total)), []string{"cep_rule_matches unpaid", "action_sent webhook"})
	for name, count := range total {
		switch {
		case strings.Contains(name, "failed"):
			assert.Zero(t, count, "%s: %s", collectors[0].name, name)
		case !strings.Contains(name, passing):
			assert.Positive(t, lately[name], "%s: %s, in the last sixth", collectors[0].name, name)
		}
	}
}
