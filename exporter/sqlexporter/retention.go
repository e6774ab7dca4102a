package sqlexporter

import (
	"context"
	"fmt"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

const (
	// ledgerRetention is how long a key is kept. Repeats come just after a restart; the day is for a
	// collector that stays down while another, on the same database, prunes.
	ledgerRetention = 24 * time.Hour
	// repeatsOver is how long after its first write an exporter has surely seen all its repeats.
	repeatsOver = 10 * time.Minute

	// Pruning goes in steps, so that it holds neither the table's locks nor the deliveries for long.
	rowsPerDelete = 5000
	pruneBudget   = 5 * time.Second
)

// MaintenanceInterval implements outbox.Maintainer.
func (t *target) MaintenanceInterval() time.Duration {
	if t.config.Retention > 0 {
		return min(time.Minute, t.config.Retention/2)
	}
	return time.Minute
}

// Maintain deletes the events and the keys that have had their time.
func (t *target) Maintain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.config.Timeout)
	defer cancel()
	if t.config.Retention > 0 {
		if err := t.prune(ctx, t.events, t.config.Retention); err != nil {
			return err
		}
	}
	if t.ledger.ensured && !t.writingSince.IsZero() && time.Since(t.writingSince) > repeatsOver {
		return t.prune(ctx, t.ledger, ledgerRetention)
	}
	return nil
}

func (t *target) prune(ctx context.Context, table *destination, keep time.Duration) (err error) {
	defer func() {
		if err != nil {
			table.ensured = false
			err = fmt.Errorf("deleting old rows of %q: %w", table.Name, err)
		}
	}()
	if err := t.ensure(ctx, table); err != nil {
		return err
	}
	start := time.Now()
	before, err := t.dialect.Argument(epl.Int(start.Add(-keep).UnixMilli()), sqldialect.Column{Kind: sqldialect.Time})
	for deleted := int64(rowsPerDelete); err == nil && deleted == rowsPerDelete && time.Since(start) < pruneBudget; {
		result, execErr := t.db.ExecContext(ctx, t.dialect.DeleteBefore(table.Name, ownTimeColumn, rowsPerDelete), before)
		if execErr != nil {
			return execErr
		}
		deleted, err = result.RowsAffected()
	}
	return err
}
