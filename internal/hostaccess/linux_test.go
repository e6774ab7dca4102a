//go:build linux

package hostaccess

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProcessReadsAsGopsutilReadsIt(t *testing.T) {
	ours, err := Host{}.Process(t.Context(), int32(os.Getpid()))
	require.NoError(t, err)
	theirs := &process.Process{Pid: ours.PID}
	name, _ := theirs.Name()
	started, _ := theirs.CreateTime()
	memory, _ := theirs.MemoryInfo()
	assert.Equal(t, name, ours.Name)
	assert.EqualValues(t, os.Getppid(), ours.Parent)
	assert.InDelta(t, started, ours.Started, 3000)
	assert.InEpsilon(t, memory.RSS, ours.Resident, 0.5)
}

func FuzzParseStat(f *testing.F) {
	f.Add("a) Z 9 (b")
	f.Add("\n")
	f.Fuzz(func(t *testing.T, name string) {
		parseStat([]byte(name))
		p, ok := parseStat([]byte("42 (" + name + ") S 7 0 0 0 -1 0 0 0 0 0 150 50 0 0 20 0 3 0 1234 0 2 0\n"))
		require.True(t, ok)
		assert.Equal(t, Process{Identity{42, bootTime()*1000 + 12340}, 7, name, 2, 2 * uint64(os.Getpagesize()), 3}, p)
	})
}

func TestAContainersLimitsReplaceTheMachines(t *testing.T) {
	machine := Sample{Memory: Share{1000, 8000}, CPU: Share{5, 10}}
	limited := Sample{Memory: Share{300, 1000}, CPU: Share{Used: 2}, Cores: 0.5}
	for name, test := range map[string]struct {
		files map[string]string
		want  Sample
	}{
		"version 2": {map[string]string{
			"memory.max": "1000\n", "memory.current": "500", "memory.stat": "anon 1\ninactive_file 200\n", "cpu.max": "50000 100000", "cpu.stat": "usage_usec 2000000\n",
		}, limited},
		"version 1": {map[string]string{
			"memory/memory.limit_in_bytes": "1000", "memory/memory.usage_in_bytes": "500", "memory/memory.stat": "inactive_file 9\ntotal_inactive_file 200",
			"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000", "cpuacct/cpuacct.usage": "2000000000",
		}, limited},
		"version 2, no limit": {map[string]string{"memory.max": "max", "cpu.max": "max 100000"}, machine},
		"version 1, no limit": {map[string]string{"memory/memory.limit_in_bytes": "9223372036854771712", "cpu/cpu.cfs_quota_us": "-1"}, machine},
	} {
		directory, got := t.TempDir(), machine
		for file, text := range test.files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(directory, file)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(directory, file), []byte(text), 0o600))
		}
		applyLimits(directory, &got)
		assert.Equal(t, test.want, got, name)
	}
}
