//go:build integration && unix

package collector

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/programs"
)

func TestIntegrationFailedLoginsFromAFile(t *testing.T) {
	path, err := filepath.Abs(root + "/../shared/data/loghub/OpenSSH_2k.log")
	require.NoError(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Skip("it needs Loghub's OpenSSH sample:", err)
	}
	// The pattern begins with the process, so it leaves out syslog's two "message repeated 5 times: [ Failed ...]".
	c := newCollector(t, `@Parse('sshd\[\d+\]: Failed password for (?:invalid user )?(?P<user>.*) from (?P<ip>\S+) port')
create schema FailedLogin(user string, ip string);
@Name('failed') select user, ip from FailedLogin where ip is not null;
@Name('end') select count(*) as lines from Log having count(*) = 2000;`,
		fmt.Sprintf("receivers::file_log: {include: [%q], start_at: beginning, retry_on_failure: {enabled: true}}", path),
		"service::pipelines::logs::receivers: [otlp, file_log]")
	c.start()
	c.await("every line has run", func() bool { return len(c.backend.found("end ")) > 0 })

	failures := c.backend.found("failed ")
	require.Len(t, failures, 518)
	byAddress := map[string]int{}
	for _, row := range failures {
		byAddress[row[strings.LastIndex(row, " ip="):]]++
	}
	require.Len(t, byAddress, 23)
}

func TestIntegrationStateOutlivesSIGHUPAndIsShown(t *testing.T) {
	for _, storage := range []string{"memory", "file_storage"} {
		t.Run(storage, func(t *testing.T) {
			c := newCollector(t, "create schema Hit(n int); @Name('hits') select sum(n) as total from Hit#time(1 hour);",
				"processors::cep: {min_delay: 100ms, max_delay: 2s, storage: "+storage+"}")
			hit := func(total int) {
				b := newBatch()
				b.add("Hit", time.Now()).PutInt("n", 1)
				c.await("it takes a batch", func() bool { return c.post(b.bytes(), "") == nil })
				c.await("the match comes", func() bool { return len(c.backend.found("hits ")) == total })
				require.True(t, strings.HasSuffix(c.backend.found("hits ")[total-1], fmt.Sprint(" total=", total)))
			}
			c.start()
			hit(1)
			require.NoError(t, c.process.Process.Signal(syscall.SIGHUP))
			c.await("it has started again", func() bool { return strings.Count(c.log(), "Everything is ready") == 2 })
			hit(2)
			if storage == "memory" {
				return
			}

			output, err := exec.Command(programs.Path(t, root, "reflex"), "state", "--output", "json", filepath.Join(c.dir, "state")).Output()
			require.NoError(t, err)
			var state struct {
				Processor string
				Rules     []struct {
					Name    string
					Matches int
				}
			}
			require.NoError(t, json.Unmarshal(output, &state))
			require.Equal(t, "{cep [{hits 2}]}", fmt.Sprint(state))
		})
	}
}
