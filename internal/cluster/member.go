// Package cluster runs the cep processor's state on several machines, with Kafka as its journal.
// docs/cluster.md describes it for users.
//
// Any member cuts a batch into a parcel for each partition, and appends those to the partitions' logs.
// A partition's state is a function of its log alone, times included, which the broker stamps. So whichever
// member replays it gets the same matches with the same uids, and a member that was replaced without knowing
// can at worst repeat some. Only actions need a single owner; they wait for the group's lease.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/pause"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// Processor is the part of the collector that a member works for. Its methods are called concurrently.
type Processor interface {
	// Deliver hands matches to the pipelines, and returns those with actions that no exporter took.
	// It gives up, with false, only if ctx ends or the processor is stopping.
	Deliver(ctx context.Context, matches []*match.Match) (untaken []*match.Match, delivered bool)
	// Obstacle says why this member's senders are not getting through, or returns "".
	Obstacle() string
	// Observe may set the hooks of a partition's state, which has just caught up with its earlier owners.
	// The caller of it, and of stop, holds the lock that guards the state.
	Observe(partition int, state *evaluator.Evaluator, lock sync.Locker) (stop func())
	// Show takes some of the matches that other members have delivered, for a console.
	Show(matches []*match.Match)
	// Announce tells of the cluster's latest rules.
	Announce(rules *evaluator.Rules)
}

// Member is this collector's part in a cluster.
type Member struct {
	config    Config
	id, host  string
	logger    *zap.Logger
	processor Processor

	client    *kafka.Client
	group     *kafka.Group
	exporters map[component.ID]registry.SharedExporter
	services  []registry.Withdraw

	life  context.Context
	end   context.CancelFunc
	loops sync.WaitGroup

	intake   intake
	sent     atomic.Int64 // bytes of parcels
	Document Document

	mu         sync.Mutex
	changed    chan struct{} // closed when anything that is awaited changes
	trouble    error         // the latest that kept it from joining
	hasTopics  bool
	seeded     bool // every partition's log has begun with an edition
	joined     bool
	editions   editions
	peers      peers
	questions  map[uint64]*question
	asked      uint64
	toShow     []*match.Match // for the next pulse
	partitions map[int]*partition
}

// New returns a member that has yet to Connect.
func New(config Config, processor Processor, logger *zap.Logger) *Member {
	host, _ := os.Hostname() // it is only shown
	m := &Member{
		config: config, id: strings.ToLower(rand.Text()[:8]), host: host, logger: logger, processor: processor,
		changed: make(chan struct{}), questions: map[uint64]*question{}, partitions: map[int]*partition{}, peers: peers{heard: map[string]*peer{}},
	}
	m.Document.member = m
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

// Connect begins to take input, as soon as Kafka answers and there are rules. Close must follow, unless it fails.
func (m *Member) Connect(ctx context.Context, host component.Host) (err error) {
	if m.client, err = kafka.Connect(ctx, m.config.Kafka, host); err != nil {
		return fmt.Errorf("cluster::%w", err)
	}
	m.exporters = registry.SharedExporters()
	m.services = []registry.Withdraw{
		registry.ServeCluster(statusService, func(context.Context, any) []registry.ClusterPartition { return m.ownPartitions() }),
		registry.ServeCluster(firingService, func(context.Context, any) []byte { return m.ownFiring() }),
	}
	m.group = m.client.NewGroup(m.config.Group, m.topic(eventsTopic), m.own)
	m.loops.Go(func() {
		if !m.persist(m.life, "prepare the cluster's topics", m.ensureTopics) {
			return
		}
		m.update(func() { m.hasTopics = true })
		m.loops.Go(func() { m.persist(m.life, "read the cluster's rules", m.watchEditions) })
		m.loops.Go(func() { m.persist(m.life, "read the console's rules", m.Document.watch) })
		m.loops.Go(func() { m.persist(m.life, "hear the other members", m.listen) })
		m.loops.Go(m.pulse)
		if m.persist(m.life, "begin the partitions' logs", m.seed) {
			m.update(func() { m.seeded = true })
			m.tick()
		}
	})
	return nil
}

// Work takes a share of the partitions until ctx ends, and then gives them up.
func (m *Member) Work(ctx context.Context) {
	if m.await(ctx, func() bool { return m.seeded }) != nil || !m.persist(ctx, "join the consumer group", func(context.Context) error { return m.group.Join() }) {
		return
	}
	m.logger.Info("Joining the cluster", zap.String("group", m.config.Group), zap.String("member", m.id))
	m.update(func() { m.joined = true })
	<-ctx.Done()
	leaving, cancel := context.WithTimeout(m.life, kafka.SessionTimeout)
	defer cancel()
	m.group.Leave(leaving)
}

// Close follows the end of Work.
func (m *Member) Close() {
	m.end()
	m.loops.Wait()
	m.client.Close()
	for _, withdraw := range m.services {
		withdraw()
	}
}

func (m *Member) topic(name string) string { return m.config.Group + "." + name }

func (m *Member) log(topic string, partition int) kafka.Log {
	return kafka.Log{Client: m.client, Topic: m.topic(topic), Partition: partition}
}

func (m *Member) ensureTopics(ctx context.Context) error {
	topics := []kafka.Topic{
		{Name: eventsTopic, Partitions: m.config.Partitions}, {Name: snapshotsTopic, Partitions: m.config.Partitions},
		{Name: rulesTopic, Partitions: 2}, {Name: membersTopic, Partitions: 1, Retention: 10 * time.Minute},
	}
	for id := range m.exporters {
		topics = append(topics, kafka.Topic{Name: exporterTopic(id), Partitions: 2})
	}
	for _, topic := range topics {
		topic.Name = m.topic(topic.Name)
		if err := m.client.Ensure(ctx, topic, func(warning string) { m.logger.Warn(warning) }); err != nil {
			return err
		}
	}
	return nil
}

// complaintPatience is how long something may keep failing before that is logged: a new topic takes a moment to serve.
const complaintPatience, complaintInterval = 3 * time.Second, 30 * time.Second

// persist repeats work until it succeeds, which it reports, or ctx ends.
func (m *Member) persist(ctx context.Context, what string, work func(context.Context) error) bool {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, 2*time.Second
	for complainAt := time.Now().Add(complaintPatience); ; {
		err := work(ctx)
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		m.update(func() { m.trouble = fmt.Errorf("cannot %s: %w", what, err) })
		if time.Now().After(complainAt) {
			complainAt = time.Now().Add(complaintInterval)
			m.logger.Error("Cannot "+what+", and will keep trying", zap.Error(err))
		}
		if !pause.For(ctx, delays.NextBackOff()) {
			return false
		}
	}
}

// update changes what mu guards, and wakes those that await it.
func (m *Member) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

var errStopped = errors.New("this member of the cluster has stopped")

// await returns once done, which is called under mu, is true.
func (m *Member) await(ctx context.Context, done func() bool) error {
	for {
		m.mu.Lock()
		finished, changed := done(), m.changed
		m.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-m.life.Done():
			return errStopped
		}
	}
}

// startPatience is how long a caller waits for a member that is still starting.
const startPatience = 10 * time.Second

// awaitStart is await for a step of Connect, and explains a failure.
func (m *Member) awaitStart(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	err := m.await(ctx, done)
	if err == nil || errors.Is(err, errStopped) {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.notStarted()
}

// notStarted is called under mu.
func (m *Member) notStarted() error {
	if m.trouble == nil {
		return errors.New("this member has yet to reach Kafka")
	}
	return fmt.Errorf("this member has yet to join its cluster: %s", m.trouble.Error())
}
