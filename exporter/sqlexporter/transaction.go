package sqlexporter

import (
	"context"
	"database/sql"
	"math/bits"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

const (
	// maxArguments is the least of the databases' limits on one statement's parameters: SQLite's.
	maxArguments = 32766
	// keysPerQuery is how many keys are looked up at once.
	keysPerQuery = 500
)

// row is a delivery and where it goes.
type row struct {
	match.Delivery
	to *destination
}

// transaction writes rows with few statements, and with the result of writing them one by one: rows
// keep their order within a table, and a user's statement, which may read any table, waits for all before it.
type transaction struct {
	*sql.Tx
	dialect  *sqldialect.Dialect
	runs     []*run // at most one for each table
	prepared map[string]*sql.Stmt
	args     []any
}

// run is rows of one shape that wait to be inserted together.
type run struct {
	to    *destination
	rows  []match.Delivery
	byKey map[string]int // an upsert's rows
}

func (tx *transaction) write(ctx context.Context, rows []row) error {
	ledger := run{}
	for _, r := range rows {
		if r.to.ledger != nil {
			ledger.to, ledger.rows = r.to.ledger, append(ledger.rows, r.Delivery)
		}
	}
	// First, so that a repeat fails before a user's statement has had any effect.
	if err := tx.flush(ctx, &ledger); err != nil {
		return err
	}
	for _, r := range rows {
		if err := tx.add(ctx, r); err != nil {
			return err
		}
	}
	return tx.flushAll(ctx)
}

func (tx *transaction) add(ctx context.Context, r row) error {
	if r.to.statement != "" {
		if err := tx.flushAll(ctx); err != nil {
			return err
		}
		return tx.execute(ctx, r.to, []match.Delivery{r.Delivery})
	}
	at := slices.IndexFunc(tx.runs, func(other *run) bool { return other.to.Name == r.to.Name })
	if at < 0 {
		at, tx.runs = len(tx.runs), append(tx.runs, &run{to: r.to})
	}
	current := tx.runs[at]
	if current.to != r.to {
		if err := tx.flush(ctx, current); err != nil {
			return err
		}
		current.to = r.to
	}
	if r.to.upsert {
		// One statement may not change a row twice, and only the last change would stay.
		key, err := r.to.keyOf(r.Delivery)
		if err != nil {
			return err
		}
		if earlier, ok := current.byKey[key]; ok {
			current.rows[earlier] = r.Delivery
			return nil
		}
		if current.byKey == nil {
			current.byKey = map[string]int{}
		}
		current.byKey[key] = len(current.rows)
	}
	current.rows = append(current.rows, r.Delivery)
	return nil
}

func (tx *transaction) flushAll(ctx context.Context) error {
	for _, r := range tx.runs {
		if err := tx.flush(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// flush inserts in chunks whose sizes are powers of two, so that few statements are ever prepared.
func (tx *transaction) flush(ctx context.Context, r *run) error {
	for rest := r.rows; len(rest) > 0; {
		n := 1 << (bits.Len(uint(min(len(rest), tx.dialect.RowsPerInsert, max(1, maxArguments/len(r.to.Columns))))) - 1)
		if err := tx.execute(ctx, r.to, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	r.rows, r.byKey = r.rows[:0], nil
	return nil
}

func (tx *transaction) execute(ctx context.Context, to *destination, rows []match.Delivery) (err error) {
	tx.args = tx.args[:0]
	for _, d := range rows {
		for i, column := range to.Columns {
			argument, err := tx.dialect.Argument(to.values[i](d), column)
			if err != nil {
				return err
			}
			tx.args = append(tx.args, argument)
		}
	}
	text := to.sql(tx.dialect, len(rows))
	statement := tx.prepared[text]
	if statement == nil {
		if statement, err = tx.PrepareContext(ctx, text); err != nil {
			return err
		}
		tx.prepared[text] = statement
	}
	_, err = statement.ExecContext(ctx, tx.args...)
	return err
}

// unwritten returns the rows that the database has not had before, each once.
func (tx *transaction) unwritten(ctx context.Context, rows []row) ([]row, error) {
	keys := map[*destination][]any{}
	for _, r := range rows {
		witness := r.to
		if witness.ledger != nil {
			witness = witness.ledger
		}
		keys[witness] = append(keys[witness], r.Key())
	}
	written := map[string]bool{}
	for witness, all := range keys {
		for chunk := range slices.Chunk(all, keysPerQuery) {
			if err := tx.findKeys(ctx, witness, chunk, written); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool {
		repeated := written[r.Key()]
		written[r.Key()] = true
		return repeated
	}), nil
}

func (tx *transaction) findKeys(ctx context.Context, in *destination, keys []any, found map[string]bool) error {
	column := tx.dialect.Quote(in.Key[0])
	result, err := tx.QueryContext(ctx,
		"SELECT "+column+" FROM "+tx.dialect.Quote(in.Name)+" WHERE "+column+" IN "+tx.dialect.Tuple(0, len(keys)), keys...)
	if err != nil {
		return err
	}
	defer result.Close()
	for result.Next() {
		var key string
		if err := result.Scan(&key); err != nil {
			return err
		}
		found[key] = true
	}
	return result.Err()
}
