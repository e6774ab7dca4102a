package journal

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"pgregory.net/rapid"
)

// disk is a storage client whose writes can be refused, watched or held up.
type disk struct {
	*Memory
	beforeWrite func(ops []*storage.Operation) error
}

func (d *disk) Batch(ctx context.Context, ops ...*storage.Operation) error {
	if d.beforeWrite != nil && len(ops) > 0 && ops[0].Type != storage.Get {
		if err := d.beforeWrite(ops); err != nil {
			return err
		}
	}
	return d.Memory.Batch(ctx, ops...)
}

func full([]*storage.Operation) error { return storage.ErrStorageFull }

func openLog(t require.TestingT, client storage.Client) (*Log, *[]Damage) {
	var damage []Damage
	log, err := Open(context.Background(), client, "log", func(d Damage) { damage = append(damage, d) })
	require.NoError(t, err)
	return log, &damage
}

func entriesOf(t require.TestingT, log *Log, from uint64) map[uint64]string {
	entries := map[uint64]string{}
	require.NoError(t, log.Read(context.Background(), from, func(number uint64, entry []byte) bool {
		entries[number] = string(entry)
		return true
	}))
	return entries
}

func keysOf(m *Memory, prefix string) (keys []string) {
	for key := range m.values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	return keys
}

func flipByte(m *Memory, key string) {
	damaged := []byte(string(m.values[key]))
	damaged[len(damaged)/2] ^= 1
	m.values[key] = damaged
}

func TestALogHoldsExactlyWhatWasCommitted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		client := &disk{Memory: &Memory{}}
		log, _ := openLog(t, client)
		var all []string
		var first, committedFirst, committed int
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				entry := rapid.StringN(0, 3, -1).Draw(t, "entry")
				require.EqualValues(t, len(all), log.Append([]byte(entry), []byte("!")))
				all = append(all, entry+"!")
			},
			"truncate": func(t *rapid.T) {
				first = rapid.IntRange(first, len(all)).Draw(t, "first")
				log.Truncate(uint64(first))
			},
			"commit": func(t *rapid.T) {
				require.NoError(t, log.Commit(context.Background()))
				committedFirst, committed = first, len(all)
				require.LessOrEqual(t, len(client.values), 1+committed-first, "truncated segments are deleted")
			},
			"commit to a full disk": func(t *rapid.T) {
				client.beforeWrite = full
				err := log.Commit(context.Background())
				require.Equal(t, committed < len(all) || committedFirst < first, err != nil)
				client.beforeWrite = nil
			},
			"crash": func(t *rapid.T) {
				log, _ = openLog(t, client)
				all, first = all[:committed], committedFirst
			},
			"": func(t *rapid.T) {
				from, want := rapid.IntRange(0, len(all)).Draw(t, "from"), map[uint64]string{}
				for number := max(from, first); number < committed; number++ {
					want[uint64(number)] = all[number]
				}
				require.Equal(t, want, entriesOf(t, log, uint64(from)))
			},
		})
	})
}

func TestWritersThatArriveDuringAWriteShareTheNext(t *testing.T) {
	const writers = 20
	var writes int
	var appended, done sync.WaitGroup
	client := &disk{Memory: &Memory{}}
	log, _ := openLog(t, client)
	client.beforeWrite = func([]*storage.Operation) error {
		if writes++; writes == 1 {
			appended.Add(writers)
			for range writers {
				done.Go(func() {
					log.Append([]byte("x"))
					appended.Done()
					require.NoError(t, log.Commit(t.Context()))
				})
			}
			appended.Wait()
		}
		return nil
	}
	log.Append([]byte("first"))
	require.NoError(t, log.Commit(t.Context()))
	done.Wait()

	require.Equal(t, 2, writes)
	require.Len(t, entriesOf(t, log, 0), 1+writers)
}

func TestTruncationLeavesOnlyTheHead(t *testing.T) {
	client := &Memory{}
	log, _ := openLog(t, client)
	log.Append(make([]byte, 2*largeSegmentBytes))
	require.NoError(t, log.Commit(t.Context()))

	log, _ = openLog(t, client)
	log.Truncate(1)
	require.NoError(t, log.Commit(t.Context()))
	require.Equal(t, []string{"log/head"}, keysOf(client, ""))
}

func threeSegments(t *testing.T) *Memory {
	client := &Memory{}
	log, _ := openLog(t, client)
	for i := range 3 {
		log.Append([]byte(strconv.Itoa(i)))
		require.NoError(t, log.Commit(t.Context()))
	}
	return client
}

func TestADamagedSegmentIsSetAsideAndTheRestAreRead(t *testing.T) {
	client, key := threeSegments(t), "log/0000000000000001"
	flipByte(client, key)
	damaged := client.values[key]

	log, damage := openLog(t, client)
	require.Equal(t, map[uint64]string{0: "0", 2: "2"}, entriesOf(t, log, 0))
	require.Len(t, *damage, 1)

	log.Truncate(3)
	require.NoError(t, log.Commit(t.Context()))
	require.Equal(t, damaged, client.values[(*damage)[0].SetAside], "truncation spares it")
}

func TestADamagedHeadLosesNoEntry(t *testing.T) {
	client := threeSegments(t)
	flipByte(client, "log/head")

	log, damage := openLog(t, client)
	require.Len(t, *damage, 1)
	require.Len(t, entriesOf(t, log, 0), 3)
	require.EqualValues(t, 3, log.Append(nil))
}

func TestALogFromANewerReleaseIsLeftAlone(t *testing.T) {
	client := threeSegments(t)
	newer := []byte{formatVersion + 1}
	client.values["log/head"] = binary.LittleEndian.AppendUint32(newer, crc32.Checksum(newer, castagnoli))
	before := client.Clone()

	_, err := Open(t.Context(), client, "log", func(Damage) { t.Error("it is not damaged") })
	require.ErrorIs(t, err, ErrNewerFormat)
	require.Equal(t, before.values, client.values)
}
