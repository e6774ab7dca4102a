package sqldialect

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Column is a column of a table.
type Column struct {
	Name string
	Kind Kind
}

// Table says what a table must have.
type Table struct {
	Name    string
	Columns []Column
	Key     []string   // the columns of a unique index: the primary key, if the table is new
	Indexes [][]string // made with a new table
	// Own marks a table of Reflex's own design. One of that name with other columns is someone else's.
	Own bool
}

// ColumnNames returns the names of the table's columns.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// Ensure creates the table, or adds the columns and the key that it lacks; it changes nothing that is there.
// It returns want with the spelling and the kinds that the database has.
func (d *Dialect) Ensure(ctx context.Context, db *sql.DB, want Table) (Table, error) {
	existing, err := queryPairs(ctx, db, d.columnsSQL, want.Name)
	if err != nil {
		return want, err
	}
	var have Table
	var changes []string
	if len(existing) == 0 {
		changes = d.create(want)
	} else if have, changes, err = d.compare(ctx, db, want, existing); err != nil || len(changes) == 0 {
		return have, err
	}
	if err := change(ctx, db, changes); err != nil {
		return want, fmt.Errorf("preparing the table %q: %w", want.Name, err)
	}
	if existing, err = queryPairs(ctx, db, d.columnsSQL, want.Name); err != nil {
		return want, err
	}
	have, _, err = d.compare(ctx, db, want, existing)
	return have, err
}

func (d *Dialect) create(t Table) []string {
	var parts []string
	for _, column := range t.Columns {
		parts = append(parts, d.definition(t, column))
	}
	parts = append(parts, "PRIMARY KEY ("+d.quoteAll(t.Key)+")")
	changes := []string{"CREATE TABLE " + d.Quote(t.Name) + " (" + strings.Join(parts, ", ") + ")"}
	for _, index := range t.Indexes {
		changes = append(changes, d.createIndex("INDEX", t.Name, index))
	}
	return changes
}

// compare returns the table as the database has it, and the statements that would add what is missing.
func (d *Dialect) compare(ctx context.Context, db *sql.DB, want Table, existing [][2]string) (Table, []string, error) {
	var changes []string
	have := want
	have.Columns, have.Key = slices.Clone(want.Columns), slices.Clone(want.Key)
	for i, column := range want.Columns {
		at := slices.IndexFunc(existing, func(e [2]string) bool { return e[0] == column.Name })
		if at < 0 {
			at = slices.IndexFunc(existing, func(e [2]string) bool { return strings.EqualFold(e[0], column.Name) })
		}
		switch {
		case at < 0 && want.Own:
			return want, nil, fmt.Errorf("the table %q is not Reflex's: it has no column %q", want.Name, column.Name)
		case at < 0:
			changes = append(changes, "ALTER TABLE "+d.Quote(want.Name)+" ADD COLUMN "+d.definition(want, column))
			continue
		}
		have.Columns[i] = Column{Name: existing[at][0], Kind: d.kinds[strings.ToLower(existing[at][1])]}
		if column.Kind == Time && have.Columns[i].Kind == Dynamic {
			have.Columns[i].Kind = Time
		}
		if k := slices.Index(want.Key, column.Name); k >= 0 {
			have.Key[k] = existing[at][0]
		}
	}

	pairs, err := queryPairs(ctx, db, d.uniqueSQL, want.Name)
	unique := map[string][]string{}
	for _, pair := range pairs {
		unique[pair[0]] = append(unique[pair[0]], pair[1])
	}
	for _, columns := range unique {
		if slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(have.Key))) {
			return have, changes, nil
		}
	}
	return have, append(changes, d.createIndex("UNIQUE INDEX", want.Name, have.Key)), err
}

func (d *Dialect) definition(t Table, column Column) string {
	typeName := d.typeNames[column.Kind]
	for _, index := range append([][]string{t.Key}, t.Indexes...) {
		if d.indexedText != nil && slices.Contains(index, column.Name) && (column.Kind == Text || column.Kind == Dynamic || column.Kind == JSON) {
			typeName = d.indexedText(len(index))
		}
	}
	return d.Quote(column.Name) + " " + typeName
}

// createIndex makes up a name that no other has, not even the index of a table that was renamed away.
func (d *Dialect) createIndex(kind, table string, columns []string) string {
	target := d.Quote(table) + " (" + d.quoteAll(columns) + ")"
	return fmt.Sprintf("CREATE %s reflex_%016x ON %s", kind, rand.Uint64(), target)
}

func change(ctx context.Context, db *sql.DB, statements []string) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			_ = tx.Rollback() // the first error is the one to tell
			return err
		}
	}
	return tx.Commit()
}

func queryPairs(ctx context.Context, db *sql.DB, query, table string) ([][2]string, error) {
	rows, err := db.QueryContext(ctx, query, table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var pairs [][2]string
	for rows.Next() {
		var pair [2]string
		if err := rows.Scan(&pair[0], &pair[1]); err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
	}
	return pairs, rows.Err()
}
