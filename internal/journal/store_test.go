package journal

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// tape is a state that is its entries, end to end.
type tape struct {
	text               string
	store              *Store
	entries, snapshots *disk
	recovery           Recovery
}

func (p *tape) Restore(snapshot []byte) error { p.text = string(snapshot); return nil }
func (p *tape) Replay(entry []byte) error     { p.text += string(entry); return nil }

func openTape(t *testing.T, entries, snapshots *Memory) *tape {
	p := &tape{entries: &disk{Memory: entries}, snapshots: &disk{Memory: snapshots}}
	p.store = NewStore(p.entries, p.snapshots)
	var err error
	p.recovery, err = p.store.Recover(t.Context(), p)
	require.NoError(t, err)
	if p.recovery.Lost || !p.recovery.Restored {
		require.NoError(t, p.checkpoint())
	}
	return p
}

func (p *tape) crash(t *testing.T) *tape { return openTape(t, p.entries.Clone(), p.snapshots.Clone()) }

func (p *tape) write(entry string) error {
	p.text += entry
	p.store.Append([]byte(entry))
	return p.store.Commit(context.Background())
}

func (p *tape) checkpoint() error {
	_, err := p.store.Checkpoint(context.Background(), p.store.Position(), strings.NewReader(p.text))
	return err
}

// abcd has "a" in snapshot 0, "ab" in snapshot 1, and the log from "b" on.
func abcd(t *testing.T) *tape {
	p := openTape(t, &Memory{}, &Memory{})
	for _, entry := range []string{"a", "b", "c", "d"} {
		require.NoError(t, p.write(entry))
		if entry < "c" {
			require.NoError(t, p.checkpoint())
		}
	}
	return p
}

func TestACrashBeforeAnyWriteLosesNothingCommitted(t *testing.T) {
	p := openTape(t, &Memory{}, &Memory{})
	committed, crashes := "", 0
	crashHere := func([]*storage.Operation) error {
		after := p.crash(t)
		require.True(t, after.text == committed || after.text == p.text, "crash %d", crashes)
		require.Empty(t, after.recovery.Damage)
		require.False(t, after.recovery.Lost)
		require.NoError(t, after.write("+"))
		require.True(t, after.text == after.crash(t).text, "it goes on from there")
		crashes++
		return nil
	}
	p.entries.beforeWrite, p.snapshots.beforeWrite = crashHere, crashHere
	for _, entry := range []string{"a", strings.Repeat("b", 3*partSize), "c"} {
		require.NoError(t, p.write(entry))
		committed = p.text
		p.text += "uncommitted"
		p.store.Append([]byte("uncommitted"))
		require.NoError(t, p.checkpoint())
		committed = p.text
	}
	require.Greater(t, crashes, 10)
}

func TestASnapshotLargerThanOneWrite(t *testing.T) {
	p := openTape(t, &Memory{}, &Memory{})
	p.text = strings.Repeat("0123456", partSize*partsPerWrite/6)
	require.NoError(t, p.checkpoint())
	require.True(t, p.text == p.crash(t).text)

	p.text = "small"
	require.NoError(t, p.checkpoint())
	require.NoError(t, p.checkpoint())
	require.Len(t, keysOf(p.snapshots.Memory, "snapshot/"), 4, "its parts are deleted")
}

func TestDamageIsReportedAndCostsAsLittleAsItCan(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(entries, snapshots *Memory)
		text string
		lost bool
	}{
		"the newer snapshot":  {func(_, s *Memory) { flipByte(s, partKey(1, 0)) }, "abcd", false},
		"its manifest":        {func(_, s *Memory) { flipByte(s, manifestKey(1)) }, "abcd", false},
		"a missing part":      {func(_, s *Memory) { delete(s.values, partKey(1, 0)) }, "abcd", false},
		"both snapshots":      {func(_, s *Memory) { flipByte(s, partKey(0, 0)); flipByte(s, partKey(1, 0)) }, "", true},
		"no snapshot file":    {func(_, s *Memory) { s.values = nil }, "", true},
		"no journal file":     {func(e, _ *Memory) { e.values = nil }, "ab", true},
		"an entry not needed": {func(e, _ *Memory) { flipByte(e, "log/0000000000000001") }, "abcd", false},
		"an entry":            {func(e, _ *Memory) { flipByte(e, "log/0000000000000002") }, "abd", true},
		"the last entry":      {func(e, _ *Memory) { flipByte(e, "log/0000000000000003") }, "abc", true},
	} {
		t.Run(name, func(t *testing.T) {
			p := abcd(t)
			c.harm(p.entries.Memory, p.snapshots.Memory)

			p = p.crash(t)
			require.Equal(t, c.text, p.text)
			require.Equal(t, c.lost, p.recovery.Lost)
			require.NotEmpty(t, p.recovery.Damage)
			if p.recovery.Damage[0].SetAside != "" && name != "a missing part" {
				require.NotEmpty(t, append(keysOf(p.entries.Memory, DamagedPrefix), keysOf(p.snapshots.Memory, DamagedPrefix)...))
			}

			require.NoError(t, p.write("e"))
			p = p.crash(t)
			require.Equal(t, c.text+"e", p.text)
			require.False(t, p.recovery.Lost)
		})
	}
}

func TestASnapshotFreesALogThatHasFilledItsStorage(t *testing.T) {
	p := abcd(t)
	p.entries.beforeWrite = func(ops []*storage.Operation) error {
		if ops[0].Key != "log/head" {
			return storage.ErrStorageFull
		}
		return nil
	}
	require.ErrorIs(t, p.write("e"), storage.ErrStorageFull)

	require.NoError(t, p.checkpoint())
	require.Equal(t, []string{"log/head"}, keysOf(p.entries.Memory, "log/"))
	require.Equal(t, "abcde", p.crash(t).text)
}

func TestAFailedSnapshotLeavesTheStateRecoverable(t *testing.T) {
	p := abcd(t)
	p.snapshots.beforeWrite = func(ops []*storage.Operation) error {
		if ops[0].Type == storage.Set {
			return storage.ErrStorageFull
		}
		return nil
	}
	require.ErrorIs(t, p.checkpoint(), storage.ErrStorageFull)
	require.Equal(t, "abcd", p.crash(t).text)
}
