// Package record keeps, in SQL, what each cluster should have, and the requests, the audit trail and the
// findings that go with it.
package record

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

// patience bounds a transaction, so that a database that hangs is reported like one that is down.
const patience = time.Minute

// Store is the database.
type Store struct {
	driver  string
	dialect *sqldialect.Dialect
	db      *sql.DB

	migrating sync.Mutex
	migrated  bool
}

// Open checks the settings, and connects to nothing yet.
func Open(driver, dsn string) (*Store, error) {
	dialect, err := sqldialect.Named(driver)
	if err != nil {
		return nil, err
	}
	db, err := dialect.Open(dsn)
	if err != nil {
		return nil, fmt.Errorf("dsn: %w", err)
	}
	return &Store{driver: driver, dialect: dialect, db: db}, nil
}

// Embedded reports whether the database is a file, and so is never merely down.
func (s *Store) Embedded() bool { return s.dialect.Embedded }

// Close ends the connections.
func (s *Store) Close() error { return s.db.Close() }

// Tx is a transaction on one cluster's rows.
type Tx struct {
	ctx     context.Context
	tx      *sql.Tx
	store   *Store
	cluster string
}

// Update runs work in a transaction, which it commits unless work fails.
func (s *Store) Update(ctx context.Context, cluster string, work func(*Tx) error) error {
	return s.transact(ctx, cluster, nil, work)
}

// View runs work on one consistent state of the tables.
func (s *Store) View(ctx context.Context, cluster string, work func(*Tx) error) error {
	return s.transact(ctx, cluster, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, work)
}

// Read returns what one query of a transaction gives.
func Read[T any](ctx context.Context, s *Store, cluster string, query func(*Tx) (T, error)) (value T, err error) {
	err = s.View(ctx, cluster, func(tx *Tx) (err error) {
		value, err = query(tx)
		return err
	})
	return value, err
}

func (s *Store) transact(ctx context.Context, cluster string, options *sql.TxOptions, work func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.Migrate(ctx); err != nil {
		return failed(err)
	}
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return failed(err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit, and else the first error is the one to tell
	if err := work(&Tx{ctx, tx, s, cluster}); err != nil {
		return err
	}
	return failed(tx.Commit())
}

func failed(err error) error {
	if err != nil {
		return fmt.Errorf("the record's database: %w", err)
	}
	return nil
}

// marked gives a statement's parameters, written ?, the dialect's marks.
func (t *Tx) marked(statement string) string {
	parts := strings.Split(statement, "?")
	for i := range parts[1:] {
		parts[i] += t.store.dialect.Placeholder(i)
	}
	return strings.Join(parts, "")
}

func (t *Tx) exec(statement string, arguments ...any) (sql.Result, error) {
	result, err := t.tx.ExecContext(t.ctx, t.marked(statement), arguments...)
	return result, failed(err)
}

// each scans every row of a query into the targets, and calls row after each.
func (t *Tx) each(query string, arguments, targets []any, row func() error) error {
	rows, err := t.tx.QueryContext(t.ctx, t.marked(query), arguments...)
	if err != nil {
		return failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return failed(err)
		} else if err := row(); err != nil {
			return err
		}
	}
	return failed(rows.Err())
}

// insert adds rows to a table, each with the cluster's name after the columns.
func (t *Tx) insert(table, columns string, rows [][]any) error {
	names := append(strings.Split(columns, ", "), "cluster_name")
	for chunk := range slices.Chunk(rows, t.store.dialect.RowsPerInsert) {
		var arguments []any
		for _, row := range chunk {
			arguments = append(append(arguments, row...), t.cluster)
		}
		if _, err := t.tx.ExecContext(t.ctx, t.store.dialect.Insert(table, names, len(chunk), nil), arguments...); err != nil {
			return failed(err)
		}
	}
	return nil
}

func (t *Tx) delete(table string, ids []any) error {
	for chunk := range slices.Chunk(ids, 500) {
		if _, err := t.exec("DELETE FROM "+table+" WHERE id IN "+t.store.dialect.Tuple(0, len(chunk)), chunk...); err != nil {
			return err
		}
	}
	return nil
}

// instant is a time in a column. It is text, which reads the same in every database.
type instant time.Time

func stamp(t time.Time) string { return t.UTC().Format(matchtext.TimeLayout) }

func (i *instant) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	return (*time.Time)(i).UnmarshalText([]byte(text.String))
}

// storable replaces what PostgreSQL and MySQL refuse in text that is only for people.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
