package evidence

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

// effortPerHold is how many records are looked at each time that an evaluator's lock is taken: under a millisecond's work.
const effortPerHold = 2048

const usualItems = 100

// Waiting implements registry.Evidence.
func (k *Keeper) Waiting(ctx context.Context, query registry.WaitingQuery) (*registry.Waiting, error) {
	patience, cancel := context.WithTimeout(ctx, k.limits.Patience)
	defer cancel()
	s := search{rule: query.Rule, text: strings.ToLower(strings.TrimSpace(query.Search)), limit: within(query.Limit, usualItems)}
	s.Items = []registry.WaitingItem{}
	for _, t := range k.followed() {
		var bookmarks []epl.Bookmark // for each of the evaluator's engines
		for more := true; more && !s.More; runtime.Gosched() {
			more = false
			t.read(func(e *evaluator.Evaluator) { more = s.step(e, &bookmarks) })
			s.More = s.More || more && patience.Err() != nil
		}
	}
	if !s.known {
		return nil, registry.ErrRuleUnknown
	}
	sortItems(s.Items)
	return &s.Waiting, ctx.Err()
}

func sortItems(items []registry.WaitingItem) {
	slices.SortStableFunc(items, func(a, b registry.WaitingItem) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Until.Compare(b.Until))
	})
}

// rank puts firing alerts first, and what has no timer last.
func rank(item registry.WaitingItem) int {
	switch {
	case item.Kind == epl.WaiterFiring:
		return 0
	case !item.Until.IsZero():
		return 1
	}
	return 2
}

type search struct {
	registry.Waiting
	rule, text string
	limit      int
	rules      *evaluator.Rules // that the bookmarks are for
	known      bool
}

// step looks a little further through the first of an evaluator's engines that has more, and reports whether one had.
func (s *search) step(e *evaluator.Evaluator, bookmarks *[]epl.Bookmark) (more bool) {
	running, _ := e.Rules()
	if *bookmarks == nil {
		s.rules, s.known = running, s.known || running.Program.Rule(s.rule) != nil
	} else if running != s.rules { // a reload has moved the records
		s.More = true
		return false
	}
	ahead, next := e.Stage().Ahead(), 0
	e.Inspect(func(engine *epl.Engine) {
		if next++; next > len(*bookmarks) {
			*bookmarks = append(*bookmarks, epl.Bookmark{})
		}
		s.Clock = engine.Now().Add(-ahead)
		more = more || engine.Waiting(s.rule, &(*bookmarks)[next-1], effortPerHold, func(w *epl.Waiter) { s.consider(w, ahead) })
	})
	return more
}

func (s *search) consider(w *epl.Waiter, ahead time.Duration) {
	if s.More || !s.finds(w.Key) {
		return
	} else if s.More = len(s.Items) == s.limit; s.More {
		return
	}
	item := registry.WaitingItem{Kind: w.Kind, Key: jsonOf(epl.Map(w.Key...)), Awaits: append([]string{}, w.Awaits...), Events: w.Rows}
	if !w.Until.IsZero() {
		item.Until = forJSON(w.Until.Add(-ahead))
	}
	s.Items = append(s.Items, item)
}

func (s *search) finds(key []epl.Value) bool {
	for i := 1; i < len(key) && s.text != ""; i += 2 {
		if !key[i].IsNull() && strings.Contains(strings.ToLower(matchtext.Text(key[i])), s.text) {
			return true
		}
	}
	return s.text == ""
}

// forJSON holds a time to the years that JSON can carry, since an event may say how long a wait is.
func forJSON(t time.Time) time.Time {
	if last := time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC); t.After(last) {
		return last
	}
	return t
}
