package cepprocessor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const keyedRules = `create schema Hit(id string);
@Name('count') insert into Counted select id, count(*) as n from Hit group by id;
@Name('third') select id from Counted(n = 3);
`

// hitEach sends one event for each of eight keys, and lets them run.
func (r *rig) hitEach() {
	for i := range 8 {
		r.sendNow("Hit", "id", fmt.Sprint("key-", i))
	}
	r.pass(20 * time.Second)
}

func TestThreadsKeepTheirStateThroughACrashAndAChangedSetting(t *testing.T) {
	simulate(t, keyedRules, func(r *rig) {
		r.config.Threads = 3
		r.start()
		r.hitEach()
		r.kill()
		r.config.Threads = 2
		r.start()
		require.Len(t, r.logged("threads is 2, but the saved state is divided among 3"), 1)
		r.hitEach()
		r.stop()
		r.start()
		r.hitEach()
		assert.Len(t, r.rows(), 8)

		r.writeRules("-- none")
		r.pass(time.Minute)
		r.writeRules(keyedRules)
		r.pass(time.Minute)
		r.stop()
		r.start()
		assert.Empty(t, r.logged("threads is 2"))
	})
}

func TestAReloadThatWouldMoveAnUnchangedRuleIsRefused(t *testing.T) {
	const total = "@Name('total') select sum(n) as n from Counted having sum(n) < 0;"
	simulate(t, keyedRules, func(r *rig) {
		r.config.Threads = 2
		r.start()
		r.hitEach()
		r.writeRules(keyedRules + total)
		r.pass(2 * time.Second)
		require.Len(t, r.logged("count has not changed, but would move to other partitions"), 1)
		r.hitEach()

		r.stop()
		r.start()
		require.Len(t, r.logged("count has not changed, but would move to other partitions"), 1)
		r.hitEach()
		assert.Len(t, r.rows(), 8)

		r.writeRules(strings.Replace(keyedRules, "'count'", "'recount'", 1) + total)
		r.pass(2 * time.Second)
		assert.Len(t, r.logged("Reloaded the rules"), 1)
	})
}
