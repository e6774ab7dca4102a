package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// SessionTimeout is how long a silent member keeps its partitions: the least that brokers allow by default.
	SessionTimeout = 6 * time.Second
	// leaseTime after an accepted commit, a member is sure that its partitions are still its own.
	leaseTime      = SessionTimeout / 2
	commitInterval = 500 * time.Millisecond
)

// Group is a consumer group that only shares out a topic's partitions. Their owners read them as logs,
// each at its own pace.
type Group struct {
	name, topic string
	client      *kgo.Client
	admin       *Client
	own         func(ctx context.Context, partition int)
	end         context.CancelFunc
	committing  sync.WaitGroup

	mu       sync.Mutex
	owned    map[int32]*ownership
	progress map[int32]int64
	memberID string        // under which every ownership began
	leasedAt time.Time     // when the latest accepted commit was sent
	renewed  chan struct{} // closed at each of those
}

type ownership struct {
	end  context.CancelFunc
	done chan struct{}
}

// NewGroup prepares a member of a group. For each partition that it is given, own runs until its context ends.
func (c *Client) NewGroup(name, topic string, own func(ctx context.Context, partition int)) *Group {
	return &Group{
		name: name, topic: topic, admin: c, own: own,
		owned: map[int32]*ownership{}, progress: map[int32]int64{}, renewed: make(chan struct{}),
	}
}

// Join enters the group. Leave must follow, unless it fails.
func (g *Group) Join() error {
	created := make(chan struct{})
	defer close(created)
	client, err := g.admin.newClient(
		kgo.ConsumerGroup(g.name), kgo.ConsumeTopics(g.topic), kgo.DisableAutoCommit(), kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()),
		kgo.SessionTimeout(SessionTimeout), kgo.HeartbeatInterval(300*time.Millisecond),
		kgo.OnPartitionsAssigned(func(_ context.Context, client *kgo.Client, given map[string][]int32) {
			<-created
			memberID, _ := client.GroupMetadata()
			g.assign(memberID, given[g.topic])
		}),
		kgo.OnPartitionsRevoked(func(ctx context.Context, _ *kgo.Client, taken map[string][]int32) {
			if partitions := taken[g.topic]; len(partitions) > 0 {
				g.finish(partitions)
				g.commit(ctx) // so that the next owner repeats as little as it can
				g.forget(partitions)
			}
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			g.become("")
			g.finish(lost[g.topic])
			g.forget(lost[g.topic])
		}),
	)
	if err != nil {
		return err
	}
	client.PauseFetchTopics(g.topic)
	var ctx context.Context
	g.client = client
	ctx, g.end = context.WithCancel(context.Background())
	g.committing.Go(func() {
		for ticks := time.Tick(commitInterval); ctx.Err() == nil; {
			select {
			case <-ticks:
				client.PollFetches(nil) //nolint:staticcheck // nil means "do not wait"; the client's errors would pile up unread
				g.commit(ctx)
			case <-ctx.Done():
			}
		}
	})
	return nil
}

// Leave gives the partitions up.
func (g *Group) Leave(ctx context.Context) {
	_ = g.client.LeaveGroupContext(ctx) // else the session runs out
	g.end()
	g.committing.Wait()
	g.client.Close()
}

// assign follows every rebalance. A member that was dropped may join again under a new id without being told that
// it lost anything. Others have owned its partitions meanwhile, so any that it still has must begin again.
func (g *Group) assign(memberID string, given []int32) {
	g.mu.Lock()
	same, kept := memberID == g.memberID, slices.Collect(maps.Keys(g.owned))
	g.mu.Unlock()
	if !same {
		g.become("")
		g.finish(kept)
		g.forget(kept)
		g.become(memberID)
		given = slices.Compact(slices.Sorted(slices.Values(append(kept, given...))))
	}
	g.begin(given)
}

// become ends the lease. Only commits made under the id can renew it.
func (g *Group) become(memberID string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.memberID, g.leasedAt = memberID, time.Time{}
}

func (g *Group) begin(partitions []int32) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, partition := range partitions {
		ctx, end := context.WithCancel(context.Background())
		o := &ownership{end: end, done: make(chan struct{})}
		g.owned[partition] = o
		go func() {
			defer close(o.done)
			g.own(ctx, int(partition))
		}()
	}
}

func (g *Group) finish(partitions []int32) {
	g.mu.Lock()
	var ending []*ownership
	for _, partition := range partitions {
		if o := g.owned[partition]; o != nil {
			o.end()
			ending = append(ending, o)
		}
	}
	g.mu.Unlock()
	for _, o := range ending {
		<-o.done
	}
}

func (g *Group) forget(partitions []int32) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, partition := range partitions {
		delete(g.owned, partition)
		delete(g.progress, partition)
	}
}

// Resume returns the offset that a partition's earlier owners reached, from which this one's Progress goes on.
func (g *Group) Resume(ctx context.Context, partition int) (int64, error) {
	all, err := g.admin.admin.FetchOffsets(ctx, g.name)
	committed, _ := all.Lookup(g.topic, int32(partition))
	if err = errors.Join(err, committed.Err); err != nil {
		return 0, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.progress[int32(partition)] = max(g.progress[int32(partition)], committed.At)
	return g.progress[int32(partition)], nil
}

// Progress notes that all before an offset has been dealt with.
func (g *Group) Progress(partition int, offset int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.progress[int32(partition)] = max(g.progress[int32(partition)], offset)
}

// commit also renews the lease: the coordinator accepts it only from a member, and counts it as a heartbeat.
func (g *Group) commit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, leaseTime)
	defer cancel()
	offsets, sent := map[int32]kgo.EpochOffset{}, time.Now()
	g.mu.Lock()
	for partition, offset := range g.progress {
		offsets[partition] = kgo.EpochOffset{Epoch: -1, Offset: offset}
	}
	g.mu.Unlock()
	if len(offsets) == 0 {
		return
	}
	g.client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{g.topic: offsets},
		func(_ *kgo.Client, request *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
			refused := func(p kmsg.OffsetCommitResponseTopicPartition) bool { return p.ErrorCode != 0 }
			if err != nil || len(response.Topics) == 0 || slices.ContainsFunc(response.Topics[0].Partitions, refused) {
				return
			}
			g.renew(request.MemberID, sent)
		})
}

func (g *Group) renew(memberID string, sent time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if memberID == g.memberID {
		g.leasedAt = sent
		close(g.renewed)
		g.renewed = make(chan struct{})
	}
}

// Leased reports whether it is sure that no other member has been given this one's partitions.
// Only an owner may ask, since every ownership ends before a member that was dropped has a lease again.
func (g *Group) Leased() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now() // the monotonic clock misses a suspend, and the wall clock can be set back
	return max(now.Sub(g.leasedAt), now.Round(0).Sub(g.leasedAt.Round(0))) < leaseTime
}

// AwaitLease waits until Leased, or returns the context's error.
func (g *Group) AwaitLease(ctx context.Context) error {
	for {
		g.mu.Lock()
		renewed := g.renewed
		g.mu.Unlock()
		if ctx.Err() != nil || g.Leased() {
			return ctx.Err()
		}
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
}
