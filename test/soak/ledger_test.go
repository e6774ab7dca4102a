//go:build integration && linux

package soak

import (
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var orderID = regexp.MustCompile(`"id":\s*"(order-[\d-]+)"`)

// ledger is a webhook that must hear of each unpaid order.
type ledger struct {
	mu      sync.Mutex
	awaited map[string]bool
}

func (l *ledger) await(ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.awaited[id] = true
	}
}

func (l *ledger) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // what is cut off stays awaited
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, found := range orderID.FindAllSubmatch(body, -1) {
		delete(l.awaited, string(found[1]))
	}
}

// checkSettled waits for the last matches, once the load has ended.
func (l *ledger) checkSettled(t *testing.T, name string) {
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		l.mu.Lock()
		defer l.mu.Unlock()
		missing := slices.Sorted(maps.Keys(l.awaited))
		assert.Zero(t, len(missing), "the webhook of the %s has not heard of %v", name, missing[:min(len(missing), 200)])
	}, 40*time.Second, time.Second)
}
