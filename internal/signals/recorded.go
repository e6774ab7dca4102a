package signals

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-reflex/reflex/internal/match"
)

// Recorded converts recorded batches as a collector would have that started at the first of them.
// The zero value is ready for use.
type Recorded struct {
	metrics *Metrics
	began   time.Time
}

// Convert delivers the records of a batch.
func (r *Recorded) Convert(metrics pmetric.Metrics, deliver func(plog.Logs) error) error {
	if r.metrics == nil {
		if r.began = firstStamp(metrics); r.began.IsZero() {
			return nil
		}
		r.metrics = NewMetrics(r.began, DefaultMaxSeries)
	}
	return r.metrics.Convert(r.began, metrics, deliver)
}

// firstStamp is zero for a batch without points.
func firstStamp(metrics pmetric.Metrics) (first time.Time) {
	_ = NewMetrics(first, 0).Convert(first, metrics, func(logs plog.Logs) error { // only this function could fail it
		for _, record := range match.Records(logs) {
			first = record.Timestamp().AsTime()
			break
		}
		return nil
	})
	return first
}
