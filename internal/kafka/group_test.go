package kafka

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALeaseNeverPassesToAnOwnershipFromBeforeTheMemberWasDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var begun, running atomic.Int64
		g := new(Client).NewGroup("group", "topic", func(ctx context.Context, _ int) {
			begun.Add(1)
			running.Add(1)
			<-ctx.Done()
			running.Add(-1)
		})
		g.assign("first", []int32{0, 1})
		g.renew("first", time.Now())
		g.assign("first", nil) // a rebalance that changes nothing
		assert.True(t, g.Leased())

		time.Sleep(SessionTimeout)
		g.renew("second", time.Now())
		assert.False(t, g.Leased())

		g.assign("second", []int32{2})
		synctest.Wait()
		assert.EqualValues(t, 5, begun.Load())
		assert.EqualValues(t, 3, running.Load())
		g.renew("second", time.Now())
		assert.True(t, g.Leased())
		g.finish([]int32{0, 1, 2})
	})
}
