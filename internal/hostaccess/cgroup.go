package hostaccess

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// applyLimits replaces the machine's figures with a container's, where that has a limit.
// A container sees its own control group, of version 2 or 1, at the top of the directory.
func applyLimits(directory string, s *Sample) {
	words := func(file string) []string {
		text, _ := os.ReadFile(filepath.Join(directory, file)) // a missing file sets no limit
		return strings.Fields(string(text))
	}
	at := func(words []string, i int) float64 {
		if i >= len(words) {
			return 0
		}
		number, _ := strconv.ParseFloat(words[i], 64) // nor does "max"
		return number
	}
	first := func(file string) float64 { return at(words(file), 0) }
	entry := func(file, key string) float64 {
		all := words(file)
		return at(all, slices.Index(all, key)+1)
	}

	if limit := first("memory.max"); limit > 0 && limit < s.Memory.Total {
		s.Memory = Share{first("memory.current") - entry("memory.stat", "inactive_file"), limit}
	} else if limit := first("memory/memory.limit_in_bytes"); limit > 0 && limit < s.Memory.Total {
		s.Memory = Share{first("memory/memory.usage_in_bytes") - entry("memory/memory.stat", "total_inactive_file"), limit}
	}
	if quota := words("cpu.max"); at(quota, 0) > 0 {
		s.CPU, s.Cores = Share{Used: entry("cpu.stat", "usage_usec") / 1e6}, at(quota, 0)/at(quota, 1)
	} else if quota := first("cpu/cpu.cfs_quota_us"); quota > 0 {
		s.CPU, s.Cores = Share{Used: first("cpuacct/cpuacct.usage") / 1e9}, quota/first("cpu/cpu.cfs_period_us")
	}
}
