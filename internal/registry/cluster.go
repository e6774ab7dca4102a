package registry

import (
	"time"

	"go.opentelemetry.io/collector/component"
)

// ClusterStatus is a cluster as one of its members sees it.
type ClusterStatus struct {
	Group      string             `json:"group"`
	Self       string             `json:"self"`              // this member's id
	Edition    int64              `json:"edition"`           // of the latest rules
	Problem    string             `json:"problem,omitempty"` // why the clock stands, if it does
	Members    []ClusterMember    `json:"members"`
	Partitions []ClusterPartition `json:"partitions"`
}

// ClusterMember is one collector.
type ClusterMember struct {
	ID       string    `json:"id"`
	Host     string    `json:"host"`
	LastSeen time.Time `json:"last_seen"`
	Silent   bool      `json:"silent"`
}

// ClusterPartition is a share of the keys.
type ClusterPartition struct {
	Partition  int     `json:"partition"`
	Owner      string  `json:"owner"` // a member's id, or "" between owners
	State      string  `json:"state"` // running, recovering or unowned
	Lag        int64   `json:"lag"`   // entries of its log that are yet to be run
	LagSeconds float64 `json:"lag_seconds"`
	Edition    int64   `json:"edition"` // of the rules that it runs
	StateBytes int64   `json:"state_bytes"`
}

var clusters table[func() ClusterStatus]

// PublishCluster offers the status of the cluster that the processor id belongs to.
func PublishCluster(id component.ID, read func() ClusterStatus) Withdraw {
	return clusters.publish(id, read)
}

// Clusters returns the readers of the clusters that this collector is a member of.
func Clusters() map[component.ID]func() ClusterStatus { return clusters.snapshot() }
