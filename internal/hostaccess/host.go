// Package hostaccess reads the machine's figures and processes, and signals processes, on Linux, Windows and macOS.
package hostaccess

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v3/common"
	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/disk"
	"github.com/shirou/gopsutil/v3/load"
	"github.com/shirou/gopsutil/v3/mem"
	"github.com/shirou/gopsutil/v3/net"
)

// Host is a machine. The zero value is the one that this process sees.
type Host struct {
	// Root is where the machine's root file system is mounted, for a process in a container.
	Root string
}

func (h Host) path(parts ...string) string {
	return filepath.Join(append([]string{h.Root, "/"}, parts...)...)
}

func (h Host) context(ctx context.Context) context.Context {
	if h.Root == "" {
		return ctx
	}
	return context.WithValue(ctx, common.EnvKey, common.EnvMap{
		common.HostProcEnvKey: h.path("proc"), common.HostSysEnvKey: h.path("sys"), common.HostEtcEnvKey: h.path("etc"),
		common.HostVarEnvKey: h.path("var"), common.HostRunEnvKey: h.path("run"), common.HostDevEnvKey: h.path("dev"),
	})
}

// Share is a part of a whole. A whole of 0 means that it could not be read.
type Share struct{ Used, Total float64 }

// Counters are running totals, by device.
type Counters map[string]uint64

// Sample is the machine's state at one moment. What could not be read is left empty.
type Sample struct {
	// CPU is in seconds since some start. Under a container's quota it has no Total, and Cores is the quota.
	CPU          Share
	Cores        float64
	Memory, Swap Share // in bytes
	Load         *[3]float64

	DiskRead, DiskWritten, NetworkIn, NetworkOut Counters // in bytes
}

// Sample reads the machine, or the container that this process is limited to.
func (h Host) Sample(ctx context.Context) Sample {
	ctx = h.context(ctx)
	s := Sample{DiskRead: Counters{}, DiskWritten: Counters{}, NetworkIn: Counters{}, NetworkOut: Counters{}}
	if all, err := cpu.TimesWithContext(ctx, false); err == nil && len(all) == 1 {
		t := all[0]
		s.CPU.Used = t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		s.CPU.Total = s.CPU.Used + t.Idle + t.Iowait
	}
	if memory, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		s.Memory = Share{float64(memory.Total - memory.Available), float64(memory.Total)}
	}
	if swap, err := mem.SwapMemoryWithContext(ctx); err == nil {
		s.Swap = Share{float64(swap.Used), float64(swap.Total)}
	}
	if average, err := load.AvgWithContext(context.WithoutCancel(ctx)); err == nil { // Windows samples on with the first context
		s.Load = &[3]float64{average.Load1, average.Load5, average.Load15}
	}
	disks, _ := disk.IOCountersWithContext(ctx)
	for name, counters := range disks {
		if h.physicalDisk(name) {
			s.DiskRead[name], s.DiskWritten[name] = counters.ReadBytes, counters.WriteBytes
		}
	}
	interfaces, _ := h.interfaces(ctx)
	for _, counters := range interfaces {
		if name := counters.Name; name != "lo" && name != "lo0" && !strings.HasPrefix(name, "Loopback") {
			s.NetworkIn[name], s.NetworkOut[name] = counters.BytesRecv, counters.BytesSent
		}
	}
	if h.Root == "" {
		applyLimits("/sys/fs/cgroup", &s)
	}
	return s
}

func (h Host) interfaces(ctx context.Context) ([]net.IOCountersStat, error) {
	if h.Root != "" { // proc/net is the reader's own namespace
		return net.IOCountersByFileWithContext(ctx, true, h.path("proc/1/net/dev"))
	}
	return net.IOCountersWithContext(ctx, true)
}

// Filesystem is a mounted disk.
type Filesystem struct {
	Mount, Device, Type string
	Bytes, Inodes       Share // of what ordinary users can have, as df counts
}

// Filesystems lists the local disks that can fill up, each once.
func (h Host) Filesystems(ctx context.Context) (found []Filesystem) {
	partitions, _ := disk.PartitionsWithContext(h.context(ctx), false) // an error may concern one drive of several
	if top := h.path(); top != `\` {                                   // a container's root is on no disk of its own
		partitions = append(partitions, disk.PartitionStat{Mountpoint: "/", Device: "rootfs"})
	}
	seen := map[string]bool{}
	for _, p := range partitions {
		if seen[p.Device] || seen[p.Mountpoint] || p.Fstype == "squashfs" || p.Fstype == "iso9660" {
			continue
		}
		if usage, err := disk.UsageWithContext(ctx, h.Root+p.Mountpoint); err == nil && usage.Total > 0 {
			seen[p.Device], seen[p.Mountpoint] = true, true
			found = append(found, Filesystem{
				Mount: p.Mountpoint, Device: p.Device, Type: p.Fstype,
				Bytes:  Share{float64(usage.Used), float64(usage.Used + usage.Free)},
				Inodes: Share{float64(usage.InodesUsed), float64(usage.InodesTotal)},
			})
		}
	}
	return found
}
