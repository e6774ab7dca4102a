package console

import (
	"context"
	"encoding/json"
	"time"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

// question is something of which, in a cluster, each member knows only its own part.
type question[Q, A any] struct {
	service string
	// patience is how long a member that has just frozen can hold the answers up.
	patience time.Duration
	// answer returns nil if this member has no part in it.
	answer func(*console, context.Context, Q) *A
}

const readPatience, changePatience = 3 * time.Second, 30 * time.Second

func (q question[Q, A]) serve(c *console) {
	c.undo.AddFunc(registry.ServeCluster(q.service, func(ctx context.Context, asked Q) *A { return q.answer(c, ctx, asked) }))
}

// ask returns the answers that come in time. A collector that is alone asks itself.
func (q question[Q, A]) ask(ctx context.Context, c *console, asked Q) (answers []*A) {
	cluster := registry.TheCluster()
	if cluster == nil {
		if answer := q.answer(c, ctx, asked); answer != nil {
			answers = append(answers, answer)
		}
		return answers
	}
	ctx, cancel := context.WithTimeout(ctx, q.patience)
	defer cancel()
	encoded, _ := cluster.Ask(ctx, "", q.service, asked) // the page of the cluster says who is silent
	for _, body := range encoded {
		var answer *A
		if json.Unmarshal(body, &answer) == nil && answer != nil {
			answers = append(answers, answer)
		}
	}
	return answers
}

// part is a page of a list that is too long to be given whole.
type part[T any] struct {
	Items []T
	Total int
}

// maxPart keeps a member's answer within a message.
const maxPart = 500

func (l listing) bounded() listing {
	if l.Limit == 0 || l.Limit > maxPart {
		l.Limit = maxPart
	}
	return l
}
