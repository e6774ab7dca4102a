package recent

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type item struct {
	topic  string
	number int
	size   int64
}

func (i item) Size() int64 { return i.size }

func topicOf(i item) string { return i.topic }

func TestEveryItemIsReadOnceOrCountedAsMissed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var feed Feed[item]
		cursor := &Cursor{Topic: rapid.SampledFrom([]string{"", "a"}).Draw(t, "topic")}
		feed.Read(cursor, 1)
		var numbers []int
		var added, wanted, accounted int
		for range 10 {
			for range rapid.IntRange(0, 150).Draw(t, "burst") {
				added++
				next := item{rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "of"), added, rapid.Int64Range(1, 2*bytesPerTopic).Draw(t, "size")}
				if feed.Add([]item{next}, topicOf); cursor.Topic == "" || next.topic == cursor.Topic {
					wanted++
				}
			}
			limit := rapid.IntRange(1, 200).Draw(t, "limit")
			items, missed := feed.Read(cursor, limit)
			require.LessOrEqual(t, len(items), limit)
			for _, read := range items {
				numbers = append(numbers, read.number)
			}
			accounted += len(items) + int(missed)
			require.Equal(t, wanted, accounted)
		}
		require.True(t, slices.IsSorted(numbers))
		require.Len(t, slices.Compact(slices.Clone(numbers)), len(numbers))
	})
}

func TestABusyTopicDoesNotCrowdOutAQuietOne(t *testing.T) {
	var feed Feed[item]
	feed.Add([]item{{topic: "quiet"}}, topicOf)
	feed.Add(slices.Repeat([]item{{topic: "busy"}}, 10_000), topicOf)
	items, missed := feed.Read(&Cursor{}, 10)
	require.Len(t, items, 10)
	require.Equal(t, "quiet", items[0].topic)
	require.Zero(t, missed)
}
