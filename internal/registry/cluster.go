package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/outbox"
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

// Cluster is this collector's way to the other members.
type Cluster interface {
	Status() ClusterStatus
	// Ask puts a question to a service of one member, or with "" of all that are heard, this one included.
	// It returns the answers by member: after an error, those that came.
	Ask(ctx context.Context, member, service string, question any) (map[string]json.RawMessage, error)
	// Post returns once Kafka has deliveries for whichever member leads an exporter.
	Post(ctx context.Context, exporter component.ID, deliveries []match.Delivery) error
}

var clusters table[Cluster]

// PublishCluster says that the processor id is a member of a cluster.
func PublishCluster(id component.ID, cluster Cluster) Withdraw { return clusters.publish(id, cluster) }

// TheCluster returns the cluster that this collector is a member of, or nil. There can be only one.
func TheCluster() Cluster {
	for _, cluster := range clusters.snapshot() {
		return cluster
	}
	return nil
}

// Clusters returns the readers of the clusters' status, by processor.
func Clusters() map[component.ID]func() ClusterStatus {
	readers := map[component.ID]func() ClusterStatus{}
	for id, cluster := range clusters.snapshot() {
		readers[id] = cluster.Status
	}
	return readers
}

// askPatience keeps a member that has just frozen from holding up a page.
const askPatience = 3 * time.Second

// AskAll returns, by member, the answers that come in good time and are not null.
func AskAll[A any](ctx context.Context, cluster Cluster, service string, question any) map[string]A {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	encoded, _ := cluster.Ask(ctx, "", service, question)
	answers := map[string]A{}
	for member, body := range encoded {
		var answer *A
		if json.Unmarshal(body, &answer) == nil && answer != nil {
			answers[member] = *answer
		}
	}
	return answers
}

var clusterServices table[func(context.Context, json.RawMessage) any]

// ServeCluster has this collector answer the questions that members ask of a service. Both travel as JSON.
func ServeCluster[Q, A any](service string, serve func(context.Context, Q) A) Withdraw {
	return clusterServices.publish(serviceID(service), func(ctx context.Context, body json.RawMessage) any {
		var question Q
		decoder := json.NewDecoder(bytes.NewReader(body))
		if decoder.UseNumber(); decoder.Decode(&question) != nil {
			return nil
		}
		return serve(ctx, question)
	})
}

// ClusterService returns what answers a service's questions here, or nil.
func ClusterService(name string) func(context.Context, json.RawMessage) any {
	return clusterServices.snapshot()[serviceID(name)]
}

func serviceID(name string) component.ID { return component.MustNewIDWithName("service", name) }

// SharedExporter is an action exporter that the members of a cluster run in turn.
type SharedExporter interface {
	// Lead opens its target and outbox on a storage, until resign is called.
	Lead(ctx context.Context, state storage.Client) (box *outbox.Outbox, resign func(), err error)
}

var sharedExporters table[SharedExporter]

// PublishSharedExporter offers the exporter id to a cluster, if there is one.
func PublishSharedExporter(id component.ID, exporter SharedExporter) Withdraw {
	return sharedExporters.publish(id, exporter)
}

// SharedExporters returns the action exporters of the running collector.
func SharedExporters() map[component.ID]SharedExporter { return sharedExporters.snapshot() }
