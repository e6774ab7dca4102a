package registry

import (
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
)

var arrivalWatchers table[func(plog.Logs)]

var arrived atomic.Uint64

// WatchArrivals shows the component id each batch that reaches a processor, until it withdraws.
// The sender waits meanwhile, so see must be quick. It must neither change the records nor keep them.
func WatchArrivals(id component.ID, see func(plog.Logs)) Withdraw {
	return arrivalWatchers.publish(id, see)
}

// Arrived is how a processor tells of a batch.
func Arrived(logs plog.Logs) {
	arrived.Add(uint64(logs.LogRecordCount()))
	for _, see := range arrivalWatchers.snapshot() {
		see(logs)
	}
}

// ArrivedRecords returns how many records have reached the processors since the process began.
func ArrivedRecords() uint64 { return arrived.Load() }
