package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

// replyMargin is the time, beyond a keeper's patience, that another member has to answer.
const replyMargin = 3 * time.Second

// Publish offers the keeper as the evidence of the processor id. While that is a member of a cluster,
// whose keys are spread over the members, Why and Waiting ask them all.
func (k *Keeper) Publish(id component.ID) registry.Withdraw {
	m := &member{keeper: k, id: id, why: "why-" + id.String(), waiting: "waiting-" + id.String()}
	withdrawals := []registry.Withdraw{
		registry.ServeCluster(m.why, func(ctx context.Context, uid string) *registry.Explanation {
			why, _ := k.Why(ctx, uid)
			return why
		}),
		registry.ServeCluster(m.waiting, func(ctx context.Context, query registry.WaitingQuery) *registry.Waiting {
			waiting, _ := k.Waiting(ctx, query)
			return waiting
		}),
		registry.PublishEvidence(id, m),
	}
	return func() {
		for _, withdraw := range withdrawals {
			withdraw()
		}
	}
}

// member is a keeper that may be one of several in a cluster.
type member struct {
	keeper       *Keeper
	id           component.ID
	why, waiting string // the services' names
}

func (m *member) cluster() registry.Cluster {
	if registry.Clusters()[m.id] == nil {
		return nil
	}
	return registry.TheCluster()
}

func (m *member) Try(ctx context.Context, draft registry.Draft) (*registry.Trial, error) {
	trial, err := m.keeper.Try(ctx, draft)
	if err == nil && m.cluster() != nil {
		trial.Notes = append(trial.Notes, "This ran over the records that came to this member of the cluster. Those that came to others are missing.")
	}
	return trial, err
}

func (m *member) Why(ctx context.Context, uid string) (*registry.Explanation, error) {
	why, err := m.keeper.Why(ctx, uid)
	cluster := m.cluster()
	if !errors.Is(err, registry.ErrMatchNotKept) || cluster == nil {
		return why, err
	}
	answers, unanswered := ask[registry.Explanation](ctx, m, cluster, m.why, uid)
	switch {
	case len(answers) > 0:
		return answers[0], nil
	case unanswered != nil:
		return nil, unanswered
	}
	return nil, err
}

func (m *member) Waiting(ctx context.Context, query registry.WaitingQuery) (*registry.Waiting, error) {
	cluster := m.cluster()
	if cluster == nil {
		return m.keeper.Waiting(ctx, query)
	}
	answers, unanswered := ask[registry.Waiting](ctx, m, cluster, m.waiting, query)
	if len(answers) == 0 && unanswered != nil {
		return nil, unanswered
	} else if len(answers) == 0 {
		return nil, registry.ErrRuleUnknown
	}
	all := answers[0]
	for _, other := range answers[1:] {
		all.Items, all.More = append(all.Items, other.Items...), all.More || other.More
	}
	sortItems(all.Items)
	limit := within(query.Limit, usualItems)
	all.Items, all.More = all.Items[:min(len(all.Items), limit)], all.More || len(all.Items) > limit || unanswered != nil
	return all, nil
}

// ask returns the members' answers that are not null, and an error if some gave none.
func ask[A any](ctx context.Context, m *member, cluster registry.Cluster, service string, question any) (answers []*A, err error) {
	ctx, cancel := context.WithTimeout(ctx, m.keeper.limits.Patience+replyMargin)
	defer cancel()
	encoded, err := cluster.Ask(ctx, "", service, question)
	for _, name := range sortedKeys(encoded) {
		var answer *A
		if json.Unmarshal(encoded[name], &answer) == nil && answer != nil {
			answers = append(answers, answer)
		}
	}
	if err != nil {
		err = fmt.Errorf("not every member of the cluster answered: %w", err)
	}
	return answers, err
}
