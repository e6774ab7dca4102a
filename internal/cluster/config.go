package cluster

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/kafka"
)

// maxPartitions is within what an outbox tells apart, and above what ten million events a second need.
const maxPartitions = 1024

// Config is the cep processor's `cluster` setting.
type Config struct {
	Kafka kafka.Config `mapstructure:",squash"`
	// Group names the cluster: it is the consumer group, and begins each topic's name.
	Group string `mapstructure:"group"`
	// Partitions is fixed when the cluster first starts.
	Partitions int `mapstructure:"partitions"`
}

// DefaultConfig has a number of partitions that 1, 2, 3, 4 or 6 members share evenly.
func DefaultConfig() Config {
	return Config{Kafka: kafka.Config{ClientID: "reflex"}, Group: "reflex", Partitions: 12}
}

var groupName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$`)

// Validate implements confmap's Validator.
func (c Config) Validate() error {
	var errs []error
	if !groupName.MatchString(c.Group) {
		errs = append(errs, errors.New("group begins the names of topics, so it must be up to 100 letters, digits, hyphens and underscores"))
	}
	if c.Partitions < 1 || c.Partitions > maxPartitions {
		errs = append(errs, fmt.Errorf("partitions must be between 1 and %d", maxPartitions))
	}
	return errors.Join(errs...)
}

// The cluster's topics, after its group's name and a dot.
const (
	eventsTopic    = "events"    // the journal, a log for each partition
	snapshotsTopic = "snapshots" // likewise
	rulesTopic     = "rules"     // two logs
	membersTopic   = "members"   // pulses, questions and answers
)

// The logs of rulesTopic, and of an exporter's topic.
const (
	editionsLog, documentLog = 0, 1
	queueLog, storeLog       = 0, 1
)

// exporterTopic spells an id in the characters that a topic's name may have, and no two ids alike.
func exporterTopic(id component.ID) string {
	var name strings.Builder
	for _, c := range []byte(id.Name()) {
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "-%02x", c)
		}
	}
	return strings.TrimSuffix("actions."+id.Type().String()+"."+name.String(), ".")
}
