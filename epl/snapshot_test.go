package epl_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func (r *rig) reload(rules string) epl.Changes {
	r.program = mustCompile(r.t, rules)
	changes, err := r.Reload(r.program)
	require.NoError(r.t, err)
	return changes
}

func TestReloadKeepsUnchangedRules(t *testing.T) {
	r := newRig(t, `@Name('same') select count(*) from A#time(1 hour);
		@Name('edited') @Alert select k from A#time(1 hour) group by k;
		@Name('removed') @Alert select k from A#time(2 hours) group by k`)
	r.send("A", "a", nil, nil).expect("same 0s [1]", "edited 0s firing [a]", "removed 0s firing [a]")
	changes := r.reload(`@Name('added') select count(*) from A; @Name('edited') @Alert select k from A#time(3 hours) group by k;
		@Severity('error') @Name('renamed') SELECT count( * ) /* all of them */ FROM A.win:time(1 hour)`)
	require.Equal(t, epl.Changes{Kept: []string{"renamed"}, Added: []string{"added"}, Edited: []string{"edited"}, Removed: []string{"removed"}}, changes)
	r.expect("edited 0s resolved edited [a]", "removed 0s resolved removed [a]")
	r.send("A", "a", nil, nil).expect("added 0s [1]", "edited 0s firing [a]", "renamed 0s [2]")
}

func TestReloadSeesWhatARuleDependsOn(t *testing.T) {
	const rule = "; @Name('r') select sum(v) from E(big(v), v < top)"
	base := "create schema E(v int); create expression big {v => v > 1}; create constant variable int top = 9"
	for declarations, kept := range map[string]bool{
		"create schema E(more string, v int); create expression big {v => v>1}; create constant variable int top = 9": true,
		"create schema E(v double); create expression big {v => v > 1}; create constant variable int top = 9":         false,
		"create schema E(v int); create expression big {v => v > 2}; create constant variable int top = 9":            false,
		"create schema E(v int); create expression big {v => v > 1}; create constant variable int top = 8":            false,
	} {
		assert.Equal(t, kept, len(newRig(t, base+rule).reload(declarations+rule).Kept) == 1, declarations)
	}
}

func TestNewRulesSeeWhatStoresHold(t *testing.T) {
	const stores = `create window W#keepall as A; insert into W select * from A;
		create table T(k string primary key, n int); insert into T select k, n from A;`
	r := newRig(t, stores)
	r.send("A", "a", 1, nil).send("A", "b", 2, nil)
	r.reload(stores + `@Name('count') select count(*) from W; @Name('by key') on B b select w.n from W w where w.k = b.k;
		@Name('by range') on B b select t.k from T t where t.n > b.n`)
	r.send("B", "a", 1, nil).send("A", "c", 3, nil).expect("by key 0s [1]", "by range 0s [b]", "count 0s [3]")
}

func TestDamagedSnapshotsAreRefused(t *testing.T) {
	r := newRig(t, "select window(k) from A#keepall")
	var stored bytes.Buffer
	_, err := r.send("A", "a", nil, nil).Snapshot().WriteTo(&stored)
	require.NoError(t, err)
	for i := range stored.Len() {
		damaged := bytes.Clone(stored.Bytes())
		damaged[i] ^= 4
		for _, data := range [][]byte{damaged, stored.Bytes()[:i]} {
			_, err := epl.ReadSnapshot(bytes.NewReader(data))
			require.ErrorIs(t, err, epl.ErrDamaged)
		}
	}
}

var addSnapshots = flag.Bool("add-snapshots", false, "store a snapshot for each shape that has none")

// testdata/snapshots holds each shape's state half way through its events, as an earlier build wrote it.
// A change that fails this test would make users' rules forget their state: it needs a migration, not new files.
func TestStoredSnapshotsStillOpen(t *testing.T) {
	for i, c := range ownCases(t, 1) {
		name, step := filepath.Join("testdata", "snapshots", fmt.Sprintf("v1-shape-%02d.gz", i+1)), 0
		fromFile := func(program *epl.Program, engine *epl.Engine) *epl.Engine {
			if step++; step != len(c.Events)/2 {
				return engine
			} else if _, err := os.Stat(name); err != nil && *addSnapshots {
				storeSnapshot(t, name, engine)
			}
			packed, err := os.ReadFile(name)
			require.NoError(t, err)
			unpacked, err := gzip.NewReader(bytes.NewReader(packed))
			require.NoError(t, err)
			snapshot, err := epl.ReadSnapshot(unpacked)
			require.NoError(t, err)
			restored, changes, err := program.Restore(snapshot)
			require.NoError(t, err)
			require.Len(t, changes.Kept, len(program.Rules()), name)
			return restored
		}
		assert.Equal(t, play{}.rows(t, c), play{between: fromFile}.rows(t, c), name)
	}
}

func storeSnapshot(t *testing.T, name string, engine *epl.Engine) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := engine.Snapshot().WriteTo(packer)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(name, packed.Bytes(), 0o600))
}

func BenchmarkSnapshotOfAMillionWaitingMatches(b *testing.B) {
	program, err := epl.Compile(testSchemas + "select a.k from pattern [every a=A -> timer:interval(1 day) and not B(k = a.k)]")
	require.NoError(b, err)
	engine := program.NewEngine(origin)
	for i := range 1_000_000 {
		require.NoError(b, engine.AdvanceTo(origin.Add(time.Duration(i)*time.Millisecond)))
		require.NoError(b, engine.Send("A", []any{fmt.Sprint(i), nil, nil}))
	}
	var stored bytes.Buffer
	_, err = engine.Snapshot().WriteTo(&stored)
	require.NoError(b, err)
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			engine.Snapshot()
		}
	})
	b.Run("restore", func(b *testing.B) {
		for b.Loop() {
			snapshot, err := epl.ReadSnapshot(bytes.NewReader(stored.Bytes()))
			require.NoError(b, err)
			_, _, err = program.Restore(snapshot)
			require.NoError(b, err)
		}
	})
}
