package cepprocessor

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/journal"
)

func TestStorageMustBeChosen(t *testing.T) {
	simulate(t, timeoutRule, func(r *rig) {
		r.host = host{}
		require.ErrorContains(t, r.tryStart(), "file_storage: {directory: ./state, create_directory: true, fsync: true}")

		r.host = host{component.MustNewID("a"): r.disk, component.MustNewID("b"): r.disk}
		require.ErrorContains(t, r.tryStart(), "choose from a, b, memory")
		r.config.Storage = "c"
		require.ErrorContains(t, r.tryStart(), `"c" is not a storage extension`)
		r.config.Storage = "b"
		r.start()
	})
}

func TestStateInMemoryOutlivesASIGHUP(t *testing.T) {
	simulate(t, timeoutRule, func(r *rig) {
		r.host, r.config.Storage = host{}, "memory"
		r.start()
		r.sendNow("Start", "id", "a")
		r.stop()
		fresh := *r.config
		r.config = &fresh
		r.start()
		r.pass(10 * second)
		r.expect("timeout id=a @5s")
	})
}

func TestARecordIsKnownByItsUID(t *testing.T) {
	bothWaysOfStopping(t, hitSchema+countRule, func(r *rig, stop func()) {
		send := func(uids ...string) {
			logs := plog.NewLogs()
			for _, uid := range uids {
				addEvent(logs, "Hit", time.Now(), "log.record.uid", uid)
			}
			r.send(logs)
			r.pass(5 * second)
		}
		send("a", "b", "a")
		stop()
		r.start()
		send("b", "c")
		r.expect("count hits=1 @0s", "count hits=2 @0s", "count hits=3 @5s")
	})
}

func TestAFullDiskRefusesBatchesUntilThereIsRoom(t *testing.T) {
	running(t, hitSchema+countRule+silenceRule, func(r *rig) {
		r.sendNow("Beat", "host", "healthy")
		r.disk.full.Store(true)
		hit := event("Hit", time.Now())
		for range 10 {
			err := r.try(hit)
			require.ErrorIs(t, err, storage.ErrStorageFull)
			require.False(t, consumererror.IsPermanent(err))
			r.pass(10 * second)
		}
		r.expect()
		require.Zero(t, r.pipeline.passed-1)

		r.disk.full.Store(false)
		r.pass(2 * second)
		r.send(hit)
		for range 10 {
			r.sendNow("Beat", "host", "healthy")
			r.pass(10 * second)
		}
		r.expect("count hits=1 @0s")
	})
}

func TestDamagedStateIsReported(t *testing.T) {
	for name, c := range map[string]struct{ prefix, outcome, row string }{
		"one snapshot":   {"snapshot/0/", "nothing was lost", "count hits=2 @5s"},
		"both snapshots": {"snapshot/", "every rule starts empty", "count hits=1 @5s"},
	} {
		t.Run(name, func(t *testing.T) {
			running(t, hitSchema+countRule, func(r *rig) {
				r.sendNow("Hit")
				r.pass(5 * second)
				r.stop()
				require.NoError(t, r.disk.clients[journal.SnapshotStorage].Walk(t.Context(), func(key string, value []byte) ([]*storage.Operation, error) {
					if strings.HasPrefix(key, c.prefix) {
						return []*storage.Operation{storage.SetOperation(key, value[1:])}, nil
					}
					return nil, nil
				}))
				r.start()
				r.sendNow("Hit")
				r.pass(5 * second)

				r.expect("count hits=1 @0s", c.row)
				require.Equal(t, []string{"reflex.warning damaged_state"}, r.reports())
				require.Len(t, r.logged(c.outcome), 1)
			})
		})
	}
}
