package hostprobe

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/internal/hostaccess"
	"github.com/otelcol-reflex/reflex/probe"
)

type host struct {
	probe.Env
	Interval          probe.Var[time.Duration]   `attribute:"interval,writable" doc:"The time between samples"`
	HeartbeatInterval probe.Var[time.Duration]   `attribute:"heartbeat_interval,writable" doc:"The time between heartbeats"`
	Names             probe.Var[[]string]        `attribute:"processes,writable" doc:"Regular expressions for the names of the processes to report on; with none, all"`
	Latest            probe.Var[stats]           `attribute:"stats" doc:"The latest sample"`
	Disks             probe.Getter[[]filesystem] `attribute:"filesystems" doc:"The local disks"`
	Table             probe.Getter[[]usage]      `attribute:"process_table" doc:"Every process, the busiest first"`

	Stats        probe.Event[stats]      `event:"host.stats" doc:"A sample of the machine"`
	Filesystem   probe.Event[filesystem] `event:"host.filesystem" doc:"A sample of one disk"`
	Heartbeat    probe.Event[heartbeat]  `event:"heartbeat" doc:"The node is alive"`
	ProcessStart probe.Event[process]    `event:"process.start" doc:"A process has appeared"`
	ProcessExit  probe.Event[exit]       `event:"process.exit" doc:"A process has gone"`
	ProcessStats probe.Event[usage]      `event:"process.stats" doc:"A sample of one process"`

	config  *Config
	machine hostaccess.Host

	sample    hostaccess.Sample
	sampledAt time.Time

	mu        sync.Mutex
	processes map[hostaccess.Identity]seen // replaced whole, at each scan
	scannedAt time.Time
}

type stats struct {
	CPU          *float64 `json:"cpu" doc:"Percent of all cores, or of a container's quota"`
	Memory       *float64 `json:"memory" doc:"Percent that is not available, of the machine's or of a container's limit"`
	Swap         float64  `json:"swap" doc:"Percent in use"`
	Load1        *float64 `json:"load1"`
	Load5        *float64 `json:"load5"`
	Load15       *float64 `json:"load15"`
	MemoryBytes  int64    `json:"memory_bytes" doc:"In use"`
	DiskRead     *float64 `json:"disk_read" doc:"Bytes a second"`
	DiskWrite    *float64 `json:"disk_write" doc:"Bytes a second"`
	NetworkIn    *float64 `json:"network_in" doc:"Bytes a second"`
	NetworkOut   *float64 `json:"network_out" doc:"Bytes a second"`
	ProcessCount int      `json:"processes"`
}

type filesystem struct {
	Mount      string   `json:"mount"`
	Device     string   `json:"device"`
	Type       string   `json:"type"`
	Used       *float64 `json:"used" doc:"Percent, as df counts it"`
	InodesUsed *float64 `json:"inodes_used" doc:"Percent"`
	FreeBytes  int64    `json:"free_bytes"`
	TotalBytes int64    `json:"total_bytes"`
}

type heartbeat struct {
	Source  string `json:"source" doc:"The node's name"`
	Leaving bool   `json:"leaving" doc:"It is the last beat of a clean stop"`
	// With this, the failure detector needs no second beat to know the period.
	Interval float64 `json:"interval_seconds" doc:"The time until the next beat"`
}

func newHost(config *Config) (*host, error) {
	h := &host{config: config, machine: hostaccess.Host{Root: config.RootPath}}
	h.Interval.Check, h.HeartbeatInterval.Check, h.Names.Check = checkInterval, checkInterval, checkNames
	h.Interval.Set(config.Interval)
	h.HeartbeatInterval.Set(cmp.Or(config.HeartbeatInterval, config.Interval))
	h.Names.Set(append([]string{}, config.Processes...))
	h.Disks, h.Table = h.filesystems, h.table
	return h, nil
}

// Run implements probe.Runner. The heartbeat has its own goroutine, so that a slow disk cannot delay it.
func (h *host) Run(ctx context.Context) {
	var sampling sync.WaitGroup
	defer sampling.Wait()
	sampling.Go(func() { h.Every(ctx, &h.Interval, func() { h.report(ctx) }) })

	// Only the node's own probe speaks for it: unloading a second one must not say that the node is leaving.
	source := h.Node
	if h.ID.Name() != "" {
		source += "/" + h.ID.Name()
	}
	h.Every(ctx, &h.HeartbeatInterval, func() {
		h.Heartbeat.Emit(heartbeat{Source: source, Interval: h.HeartbeatInterval.Get().Seconds()})
	})
	h.Heartbeat.Emit(heartbeat{Source: source, Leaving: true})
}

// leastSpan is the shortest time over which rates mean something: the kernel counts in hundredths of a second.
const leastSpan = 90 * time.Millisecond

func (h *host) report(ctx context.Context) {
	if h.sampledAt.IsZero() {
		h.sample, h.sampledAt = h.machine.Sample(ctx), h.Clock.Now()
		h.scan(ctx)
	}
	select {
	case <-ctx.Done():
		return
	case <-h.Clock.After(leastSpan - h.Clock.Since(h.sampledAt)):
	}
	sample, now := h.machine.Sample(ctx), h.Clock.Now()
	latest := statsBetween(h.sample, sample, now.Sub(h.sampledAt).Seconds())
	h.sample, h.sampledAt = sample, now
	latest.ProcessCount = h.scan(ctx)
	h.Latest.Set(latest)
	h.Stats.Emit(latest)
	disks, _ := h.filesystems(ctx)
	for _, disk := range disks {
		h.Filesystem.Emit(disk)
	}
}

func statsBetween(before, now hostaccess.Sample, seconds float64) stats {
	cpu := hostaccess.Share{Used: now.CPU.Used - before.CPU.Used, Total: now.CPU.Total - before.CPU.Total}
	if now.Cores > 0 {
		cpu.Total = now.Cores * seconds
	}
	s := stats{
		Memory: percent(now.Memory), MemoryBytes: int64(now.Memory.Used), Swap: *cmp.Or(percent(now.Swap), new(0.0)),
		DiskRead: rate(before.DiskRead, now.DiskRead, seconds), DiskWrite: rate(before.DiskWritten, now.DiskWritten, seconds),
		NetworkIn: rate(before.NetworkIn, now.NetworkIn, seconds), NetworkOut: rate(before.NetworkOut, now.NetworkOut, seconds),
	}
	if before.CPU.Used > 0 && (before.Cores > 0) == (now.Cores > 0) { // else the two counters are not the same one
		s.CPU = percent(cpu)
	}
	if now.Load != nil {
		s.Load1, s.Load5, s.Load15 = &now.Load[0], &now.Load[1], &now.Load[2]
	}
	return s
}

func percent(share hostaccess.Share) *float64 {
	if share.Total <= 0 {
		return nil
	}
	return new(hundredths(min(max(100*share.Used/share.Total, 0), 100)))
}

// rate leaves out the devices that came, went or were reset between the samples.
func rate(before, now hostaccess.Counters, seconds float64) *float64 {
	if len(now) == 0 {
		return nil
	}
	var sum uint64
	for device, count := range now {
		if earlier, known := before[device]; known && count >= earlier {
			sum += count - earlier
		}
	}
	return new(hundredths(float64(sum) / seconds))
}

func hundredths(x float64) float64 { return math.Round(100*x) / 100 }

func (h *host) filesystems(ctx context.Context) ([]filesystem, error) {
	disks := []filesystem{}
	for _, f := range h.machine.Filesystems(ctx) {
		disks = append(disks, filesystem{
			Mount: f.Mount, Device: f.Device, Type: f.Type, Used: percent(f.Bytes), InodesUsed: percent(f.Inodes),
			FreeBytes: int64(f.Bytes.Total - f.Bytes.Used), TotalBytes: int64(f.Bytes.Total),
		})
	}
	return disks, nil
}
