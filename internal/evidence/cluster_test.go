package evidence

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

// members is a cluster in one process.
type members struct {
	registry.Cluster
	services map[string][]func(context.Context, json.RawMessage) any
}

func (c *members) Status() registry.ClusterStatus { return registry.ClusterStatus{} }

func (c *members) Ask(ctx context.Context, _, service string, question any) (map[string]json.RawMessage, error) {
	body, err := json.Marshal(question)
	answers := map[string]json.RawMessage{}
	for i, serve := range c.services[service] {
		if err == nil {
			answers[string(rune('a'+i))], err = json.Marshal(serve(ctx, body))
		}
	}
	return answers, err
}

func TestAMemberAsksTheOthers(t *testing.T) {
	id, cluster := component.MustNewIDWithName("cep", "a"), &members{services: map[string][]func(context.Context, json.RawMessage) any{}}
	there, here := newWorld(t, New(patient), waits), newWorld(t, New(patient), waits)
	for _, w := range []*world{there, here} { // the later takes the earlier's place in the registry
		defer w.Publish(id)()
		for _, service := range []string{"why-cep/a", "waiting-cep/a"} {
			cluster.services[service] = append(cluster.services[service], registry.ClusterService(service))
		}
	}
	defer registry.PublishCluster(id, cluster)()
	there.play("1s A k=overdue, 50s A k=there, 110s")
	here.play("40s A k=here, 110s")
	evidence := registry.PublishedEvidence()[id]

	why, err := evidence.Why(t.Context(), there.matches[0].UID)
	require.NoError(t, err)
	require.JSONEq(t, `{"k": "overdue"}`, string(why.Events[0].Properties))
	_, err = evidence.Why(t.Context(), "no such uid")
	require.ErrorIs(t, err, registry.ErrMatchNotKept)

	waiting, err := evidence.Waiting(t.Context(), registry.WaitingQuery{Rule: "r", Limit: 1})
	require.NoError(t, err)
	require.JSONEq(t, `{"a.k": "here"}`, string(waiting.Items[0].Key))
	require.True(t, waiting.More)

	trial, err := evidence.Try(t.Context(), registry.Draft{Text: "select k from A"})
	require.NoError(t, err)
	require.Contains(t, trial.Notes[0], "this member")
}
