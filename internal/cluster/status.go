package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

const statusService = "status"

// Status asks every member what it runs.
func (m *Member) Status() registry.ClusterStatus {
	status := registry.ClusterStatus{
		Group: m.config.Group, Self: m.id, Edition: m.latestEdition().number, Problem: m.obstacle(), Members: []registry.ClusterMember{},
	}
	for number := range m.config.Partitions {
		status.Partitions = append(status.Partitions, registry.ClusterPartition{Partition: number, State: "unowned"})
	}
	for _, owned := range registry.AskAll[[]registry.ClusterPartition](context.Background(), m, statusService, nil) {
		for _, p := range owned {
			if p.Partition < len(status.Partitions) {
				status.Partitions[p.Partition] = p
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.joined && m.trouble != nil {
		status.Problem = m.trouble.Error()
	}
	for id, p := range m.peers.heard {
		status.Members = append(status.Members, registry.ClusterMember{ID: id, Host: p.host, LastSeen: p.at.UTC(), Silent: p.silent()})
	}
	slices.SortFunc(status.Members, func(a, b registry.ClusterMember) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID))
	})
	return status
}

func (m *Member) ownPartitions() (all []registry.ClusterPartition) {
	for _, p := range m.owned() {
		status := registry.ClusterPartition{Partition: p.number, Owner: m.id, State: "recovering", Lag: p.lag.Load()}
		if p.running.Load() {
			status.State = "running"
		}
		if status.Lag > 0 {
			status.LagSeconds = max(0, time.Since(time.Unix(0, p.stamp.Load())).Seconds())
		}
		p.mu.Lock()
		if status.Edition = p.replica.edition; p.replica.state != nil {
			for _, rule := range p.replica.state.Stats() {
				status.StateBytes += rule.StateBytes
			}
		}
		p.mu.Unlock()
		all = append(all, status)
	}
	return all
}

// Load is one member's share of the work.
type Load struct {
	Partitions int   // that it has caught up with
	Lag        int64 // entries of its partitions' logs that are yet to run
	SentBytes  int64 // of its input, as it went to Kafka before compression
}

// Load returns this member's.
func (m *Member) Load() Load {
	load := Load{SentBytes: m.sent.Load()}
	for _, p := range m.owned() {
		if load.Lag += p.lag.Load(); p.running.Load() {
			load.Partitions++
		}
	}
	return load
}
