package sqlexporter

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

// maxBatch spreads a commit over enough rows that it no longer shows.
const maxBatch = 4096

type target struct {
	config  *Config
	dialect *sqldialect.Dialect
	db      *sql.DB
	destinations
	writingSince time.Time // the first write that succeeded
}

func newTarget(config *Config) (*target, error) {
	dialect, err := sqldialect.Named(config.Driver)
	return &target{config: config, dialect: dialect, destinations: newDestinations(config)}, err
}

func (t *target) Open(ctx context.Context, _ component.Host, _ storage.Client) (err error) {
	if t.db, err = t.dialect.Open(t.config.dsn()); err != nil {
		return err
	}
	t.db.SetMaxOpenConns(1)
	if t.dialect.Embedded {
		if err := t.db.PingContext(ctx); err != nil {
			path, _, _ := strings.Cut(t.config.dsn(), "?")
			return errors.Join(fmt.Errorf("opening the database %s: %w", path, err), t.db.Close())
		}
	}
	return nil
}

func (t *target) Close() error { return t.db.Close() }

func (*target) MaxBatch() int { return maxBatch }

// Send first assumes that the tables are as it last saw them, and that the database has none of these
// deliveries. If either is wrong, the database rejects the batch, and Send looks before it tries again.
func (t *target) Send(ctx context.Context, batch []match.Delivery) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, t.config.Timeout)
	defer cancel()
	err := t.write(ctx, batch, false)
	if t.rejected(err) {
		t.destinations = newDestinations(t.config)
		err = t.write(ctx, batch, true)
	}
	switch {
	case t.rejected(err):
		err = outbox.Refuse(err)
	case err != nil && !t.dialect.Embedded:
		// Connect anew: this connection may lead to a demoted primary, or predate a grant.
		t.db.SetMaxIdleConns(0)
		t.db.SetMaxIdleConns(1)
	case err == nil && t.writingSince.IsZero():
		t.writingSince = time.Now()
	}
	return len(batch), err
}

func (t *target) rejected(err error) bool {
	rejected, _ := t.dialect.Rejects(err)
	return rejected
}

func (t *target) write(ctx context.Context, batch []match.Delivery, skipWritten bool) error {
	rows, err := t.route(ctx, batch)
	if err != nil {
		return err
	}
	begun, err := t.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	tx := &transaction{Tx: begun, dialect: t.dialect, prepared: map[string]*sql.Stmt{}}
	if skipWritten {
		rows, err = tx.unwritten(ctx, rows)
	}
	if err == nil {
		err = tx.write(ctx, rows)
	}
	if err == nil {
		return tx.Commit()
	}
	// If the database did not object and is still there, the driver could not encode a value.
	connected := tx.Rollback() == nil && ctx.Err() == nil
	if _, known := t.dialect.Rejects(err); !known && connected {
		return sqldialect.Unfitf("%w", err)
	}
	return err
}

// route finds each delivery's destination and prepares its tables. That precedes the transaction,
// which MySQL would commit at the first change to a table.
func (t *target) route(ctx context.Context, batch []match.Delivery) ([]row, error) {
	rows := make([]row, len(batch))
	for i, d := range batch {
		to, err := t.destinationOf(d)
		if err == nil {
			err = t.ensure(ctx, to)
		}
		if err == nil && to.ledger != nil {
			err = t.ensure(ctx, to.ledger)
		}
		if err != nil {
			return nil, err
		}
		rows[i] = row{Delivery: d, to: to}
	}
	return rows, nil
}

func (t *target) ensure(ctx context.Context, to *destination) error {
	if to.ensured {
		return nil
	}
	table, err := t.dialect.Ensure(ctx, t.db, to.Table)
	if err == nil {
		to.Table, to.ensured = table, true
	}
	return err
}

func (t *target) Describe(d match.Delivery) (string, error) {
	to, err := t.destinationOf(d)
	if err != nil {
		return "", err
	}
	values := make([]epl.Value, len(to.values))
	for i, of := range to.values {
		values[i] = of(d)
	}
	return fmt.Sprintf("run %s with %s", to.sql(t.dialect, 1), matchtext.AppendValueJSON(nil, epl.List(values...))), nil
}
