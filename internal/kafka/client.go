package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/component"
)

const (
	// MaxRecordBytes is what the common hosted services allow a topic, less room for a batch's header.
	MaxRecordBytes = 8<<20 - 4096
	// deliveryTimeout is how long a record is tried before its writer is told to try again.
	deliveryTimeout = 10 * time.Second
	// maxBufferedBytes of records may await the brokers. More are refused.
	maxBufferedBytes = 128 << 20
)

// ErrTooLarge is returned for a record above MaxRecordBytes.
var ErrTooLarge = fmt.Errorf("it is over the %d MiB that one Kafka record may hold", (MaxRecordBytes+4096)>>20)

// Client writes to logs, and makes the clients that read them.
type Client struct {
	options []kgo.Opt
	writer  *kgo.Client
	admin   *kadm.Client
}

// Connect returns a client. It reaches no broker until it is used.
func Connect(ctx context.Context, config Config, host component.Host) (*Client, error) {
	options, err := config.options(ctx, host)
	if err != nil {
		return nil, err
	}
	return connect(append(options,
		kgo.DisableClientMetrics(),
		// The defaults wait up to 5 s each, which would add to every failover.
		kgo.MetadataMinAge(250*time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return time.Duration(min(tries, 5)) * 100 * time.Millisecond }),
	))
}

func connect(options []kgo.Opt) (*Client, error) {
	c := &Client{options: slices.Clip(options)}
	var err error
	c.writer, err = c.newClient(
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.ProducerBatchMaxBytes(MaxRecordBytes+2048),
		kgo.RecordDeliveryTimeout(deliveryTimeout), kgo.MaxBufferedBytes(maxBufferedBytes), kgo.MaxBufferedRecords(1<<20),
	)
	if err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.writer)
	return c, nil
}

// Another returns a client with connections of its own, for writes that must not hold up this one's.
func (c *Client) Another() (*Client, error) { return connect(c.options) }

func (c *Client) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(c.options, more...)...)
}

// Close abandons what is not yet written.
func (c *Client) Close() { c.writer.Close() }

// Record is an entry of a log.
type Record = kgo.Record

// Append returns once every in-sync replica has the records, whose offsets it sets.
// After an error any of them may have been written, or may yet be.
func (c *Client) Append(ctx context.Context, records ...*Record) error {
	if slices.ContainsFunc(records, func(r *Record) bool { return len(r.Key)+len(r.Value) > MaxRecordBytes }) {
		return ErrTooLarge
	}
	outcomes := make(chan error, len(records))
	for _, record := range records {
		// Not under ctx, since one cancelled record would fail all others of its partition.
		c.writer.TryProduce(context.Background(), record, func(_ *Record, err error) { outcomes <- err })
	}
	for range records {
		select {
		case err := <-outcomes:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Topic describes a topic that Reflex alone writes.
type Topic struct {
	Name       string
	Partitions int
	// Retention is how long records are kept, or 0 to keep them until they are trimmed.
	Retention time.Duration
}

// Ensure creates a topic if there is none, with up to three replicas, and otherwise checks that it will serve.
// It warns of one that has fewer replicas than it could.
func (c *Client) Ensure(ctx context.Context, topic Topic, warn func(string)) error {
	needed := map[string]string{"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime", "unclean.leader.election.enable": "false"}
	if topic.Retention == 0 {
		needed["retention.ms"], needed["retention.bytes"] = "-1", "-1"
	}
	metadata, err := c.admin.Metadata(ctx, topic.Name)
	if err != nil {
		return err
	}
	found := metadata.Topics[topic.Name]
	switch {
	case errors.Is(found.Err, kerr.UnknownTopicOrPartition):
		return c.create(ctx, topic, needed, min(3, len(metadata.Brokers)))
	case found.Err != nil:
		return fmt.Errorf("the topic %s: %w", topic.Name, found.Err)
	case len(found.Partitions) != topic.Partitions:
		return fmt.Errorf("the topic %s has %d partitions, not %d: their number is fixed when a cluster first starts", topic.Name, len(found.Partitions), topic.Partitions)
	}
	replicas := len(found.Partitions[0].Replicas)
	if replicas < min(3, len(metadata.Brokers)) {
		warn(fmt.Sprintf("The topic %s has %d replicas, on %d brokers", topic.Name, replicas, len(metadata.Brokers)))
	}
	least := leastSettings(replicas)
	described, err := c.admin.DescribeTopicConfigs(ctx, topic.Name)
	if err != nil {
		return err
	}
	for _, resource := range described {
		if resource.Err != nil {
			return fmt.Errorf("the settings of the topic %s: %w", topic.Name, resource.Err)
		}
		for _, setting := range resource.Configs {
			if want, matters := needed[setting.Key]; matters && setting.MaybeValue() != want {
				return fmt.Errorf("the topic %s needs %s=%s, not %s", topic.Name, setting.Key, want, setting.MaybeValue())
			}
			if n, _ := strconv.Atoi(setting.MaybeValue()); n < least[setting.Key] && least[setting.Key] > 0 {
				return fmt.Errorf("the topic %s needs %s of at least %d, not %d", topic.Name, setting.Key, least[setting.Key], n)
			}
		}
	}
	return nil
}

func leastSettings(replicas int) map[string]int {
	return map[string]int{"max.message.bytes": MaxRecordBytes + 4096, "min.insync.replicas": min(2, max(1, replicas-1))}
}

func (c *Client) create(ctx context.Context, topic Topic, needed map[string]string, replicas int) error {
	settings := map[string]*string{"segment.bytes": new(strconv.Itoa(64 << 20))} // a trimmed log frees whole segments only
	for key, value := range leastSettings(replicas) {
		settings[key] = new(strconv.Itoa(value))
	}
	for key, value := range needed {
		settings[key] = &value
	}
	if topic.Retention > 0 {
		settings["retention.ms"] = new(fmt.Sprint(topic.Retention.Milliseconds()))
		settings["segment.ms"] = settings["retention.ms"]
	}
	_, err := c.admin.CreateTopic(ctx, int32(topic.Partitions), int16(replicas), settings, topic.Name)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("creating the topic %s: %w", topic.Name, err)
	}
	return nil
}
