package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Log is one partition of a topic.
type Log struct {
	Client    *Client
	Topic     string
	Partition int
}

// Record returns a record for this log, to be given to Client.Append.
func (l Log) Record(value []byte) *Record {
	return &Record{Topic: l.Topic, Partition: int32(l.Partition), Value: value}
}

// Append writes one record, and returns its offset.
func (l Log) Append(ctx context.Context, value []byte) (int64, error) {
	record := l.Record(value)
	if err := l.Client.Append(ctx, record); err != nil {
		return 0, err
	}
	return record.Offset, nil
}

// Bounds returns the offset of the log's first record, and that of the next to be written.
func (l Log) Bounds(ctx context.Context) (start, end int64, err error) {
	if start, err = l.offset(l.Client.admin.ListStartOffsets(ctx, l.Topic)); err == nil {
		end, err = l.offset(l.Client.admin.ListEndOffsets(ctx, l.Topic))
	}
	return start, end, err
}

func (l Log) offset(listed kadm.ListedOffsets, err error) (int64, error) {
	found, exists := listed.Lookup(l.Topic, int32(l.Partition))
	if !exists {
		return 0, errors.Join(fmt.Errorf("%s did not answer", l), err)
	}
	return found.Offset, found.Err
}

// Unwritten returns the partitions of a topic to which nothing was ever written.
func (c *Client) Unwritten(ctx context.Context, topic string) (partitions []int, err error) {
	ends, err := c.admin.ListEndOffsets(ctx, topic)
	ends.Each(func(end kadm.ListedOffset) {
		if end.Offset == 0 {
			partitions = append(partitions, int(end.Partition))
		}
	})
	return partitions, errors.Join(err, ends.Error())
}

func (l Log) String() string { return fmt.Sprintf("partition %d of %s", l.Partition, l.Topic) }

var errEnd = errors.New("the end was reached")

// Follow hands visit the records from an offset on, some at a time, with the offset at which the log then ended.
// It waits out the brokers' absence, and returns only an error: among them that the offset was trimmed away.
func (l Log) Follow(ctx context.Context, from int64, visit func(records []*Record, end int64) error) error {
	reader, err := l.Client.newClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{l.Topic: {int32(l.Partition): kgo.NewOffset().At(from)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.FetchMaxWait(time.Second), kgo.FetchMaxPartitionBytes(4<<20),
	)
	if err != nil {
		return err
	}
	defer reader.Close()
	for err == nil {
		fetches := reader.PollFetches(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			switch {
			case err != nil:
			case len(fetched.Records) > 0 && fetched.Records[0].Offset != from:
				err = fmt.Errorf("%s has lost the records from offset %d to %d", l, from, fetched.Records[0].Offset)
			case len(fetched.Records) > 0:
				from = fetched.Records[len(fetched.Records)-1].Offset + 1
				err = visit(fetched.Records, fetched.HighWatermark)
			case fetched.Err != nil:
				err = fmt.Errorf("reading %s: %w", l, fetched.Err)
			}
		})
	}
	return err
}

// Read hands visit each record that the log holds now, and returns the offset after them.
func (l Log) Read(ctx context.Context, visit func(*Record) error) (next int64, err error) {
	next, end, err := l.Bounds(ctx)
	if err != nil || next == end {
		return next, err
	}
	err = l.Follow(ctx, next, func(records []*Record, _ int64) error {
		for _, record := range records {
			if err := visit(record); err != nil {
				return err
			}
			next = record.Offset + 1
		}
		if next >= end {
			return errEnd
		}
		return nil
	})
	if errors.Is(err, errEnd) {
		err = nil
	}
	return next, err
}

// Trim deletes the records before an offset.
func (l Log) Trim(ctx context.Context, before int64) error {
	var offsets kadm.Offsets
	offsets.AddOffset(l.Topic, int32(l.Partition), before, -1)
	responses, err := l.Client.admin.DeleteRecords(ctx, offsets)
	if err = errors.Join(err, responses.Error()); err != nil {
		return fmt.Errorf("trimming %s: %w", l, err)
	}
	return nil
}
