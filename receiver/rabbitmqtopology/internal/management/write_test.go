package management

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

func TestBindingsBetweenTwoEndsAreListedOnceToDeleteThemAll(t *testing.T) {
	var plan topology.Plan
	var list []map[string]string
	for i := range 20 {
		key := fmt.Sprint(i)
		plan = append(plan, topology.Step{Action: topology.Delete, Object: &topology.Object{
			Kind: topology.Binding, VHost: "/", Source: "x", Destination: "q", DestinationType: topology.Queue, RoutingKey: key,
		}})
		list = append(list, map[string]string{"vhost": "/", "source": "x", "destination": "q", "destination_type": "queue", "routing_key": key, "properties_key": key})
	}
	var listed, deleted atomic.Int32
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			listed.Add(1)
			assert.NoError(t, json.NewEncoder(w).Encode(list))
		} else {
			assert.Equal(t, fmt.Sprint("/api/bindings/%2F/e/x/q/q/", deleted.Add(1)-1), r.URL.EscapedPath())
		}
	}))
	defer broker.Close()
	_, err := (&Client{HTTP: broker.Client(), Endpoint: broker.URL}).Apply(t.Context(), plan)
	require.NoError(t, err)
	assert.Equal(t, []int32{1, 20}, []int32{listed.Load(), deleted.Load()})
}
