package cepprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

const overdueJobs = `@Name('overdue') select s.job_id as id
from pattern [every s=job.start -> timer:interval(s.estimate_seconds sec) and not job.complete(job_id = s.job_id)];`

func TestNoEvidenceIsKeptUnlessItIsWanted(t *testing.T) {
	running(t, overdueJobs, func(r *rig) {
		require.NotContains(t, registry.PublishedEvidence(), r.id)
		require.Nil(t, r.processor.(*instance).group.service.state.Hooks.Witness)
	})
}

func TestEvidenceFollowsAJob(t *testing.T) {
	defer registry.WantEvidence(component.MustNewID("console"))()
	running(t, overdueJobs, func(r *rig) {
		ctx, evidence := r.t.Context(), registry.PublishedEvidence()[r.id]
		r.pass(time.Millisecond)
		start := event("job.start", time.Now(), "job_id", "a", "name", "backup", "estimate_seconds", 60)
		r.send(start)
		r.send(start) // a retry
		r.pass(10 * time.Second)

		waiting, err := evidence.Waiting(ctx, registry.WaitingQuery{Rule: "overdue"})
		require.NoError(r.t, err)
		require.Len(r.t, waiting.Items, 1)
		require.Equal(r.t, time.Minute+time.Millisecond, waiting.Items[0].Until.Sub(r.began))

		trial, err := evidence.Try(ctx, registry.Draft{Text: "select name from job.start"})
		require.NoError(r.t, err)
		require.Len(r.t, trial.Rows, 1)
		require.JSONEq(r.t, `{"name": "backup"}`, string(trial.Rows[0].Row))

		r.pass(time.Minute)
		r.expect("overdue id=a @1m0.001s")
		why, err := evidence.Why(ctx, r.pipeline.all()[0].UID)
		require.NoError(r.t, err)
		require.True(r.t, why.Complete)
		require.Len(r.t, why.Events, 1)

		r.stop()
		require.NotContains(r.t, registry.PublishedEvidence(), r.id)
	})
}

func TestEvidenceSaysWhenARestartHasLostTheEvents(t *testing.T) {
	defer registry.WantEvidence(component.MustNewID("console"))()
	bothWaysOfStopping(t, overdueJobs, func(r *rig, stop func()) {
		r.sendNow("job.start", "job_id", "a", "estimate_seconds", 60)
		r.pass(10 * time.Second)
		stop()
		r.start()
		r.pass(2 * time.Minute)

		why, err := registry.PublishedEvidence()[r.id].Why(r.t.Context(), r.pipeline.all()[0].UID)
		require.NoError(r.t, err)
		require.False(r.t, why.Complete)
		require.Empty(r.t, why.Events)
		require.Contains(r.t, why.Notes[0], "before the collector last started")
	})
}
