// Package sqldialect hides how SQLite, PostgreSQL and MySQL differ: in types, quoting, catalogues and errors.
package sqldialect

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Dialect is one family of databases.
type Dialect struct {
	// Open checks a connection string, and connects to nothing yet. Its errors hold no password.
	Open func(dsn string) (*sql.DB, error)
	// Embedded is true of a database that is a file, and so is never merely down.
	Embedded bool
	// RowsPerInsert is how many rows in one statement are fastest. It is a power of two.
	RowsPerInsert int

	quote       string
	numbered    bool // parameters are $1, $2 and not ?
	typeNames   map[Kind]string
	indexedText func(columns int) string // the type of text in an index of so many columns, if that differs
	kinds       map[string]Kind          // by the catalogue's name of a type
	columnsSQL  string                   // a table's columns, as (name, type)
	uniqueSQL   string                   // its unique indexes, as (index, column)
	upsert      func(d *Dialect, key, others []string) string
	deleteSome  string // of a table, a condition and a limit

	timeValue func(time.Time) any
	finite    bool // it has no NaN or infinity
	noNUL     bool // its text cannot hold U+0000
	textOnly  bool // a parameter of unknown type must be sent as text

	// rejects says whether an error of the database's own is the statement's fault.
	rejects func(error) (rejected, known bool)
}

var dialects = map[string]*Dialect{"sqlite": sqlite, "postgres": postgres, "mysql": mysql}

// Named returns the dialect of a `driver` setting.
func Named(driver string) (*Dialect, error) {
	if d := dialects[driver]; d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("driver must be sqlite, postgres or mysql (which serves MariaDB too), not %q", driver)
}

// MaxName is the longest name, in bytes, that every dialect keeps whole.
const MaxName = 63

// Quote returns any name as an identifier.
func (d *Dialect) Quote(name string) string {
	return d.quote + strings.ReplaceAll(name, d.quote, d.quote+d.quote) + d.quote
}

func (d *Dialect) quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Placeholder returns the mark of a statement's parameter, counting from 0.
func (d *Dialect) Placeholder(index int) string {
	if d.numbered {
		return fmt.Sprintf("$%d", index+1)
	}
	return "?"
}

// Tuple returns the marks of count parameters, from first on, in parentheses.
func (d *Dialect) Tuple(first, count int) string {
	marks := make([]string, count)
	for i := range marks {
		marks[i] = d.Placeholder(first + i)
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

// Insert returns a statement that inserts so many rows. With a key, each replaces the row that has its key.
func (d *Dialect) Insert(table string, columns []string, rows int, key []string) string {
	tuples := make([]string, rows)
	for i := range tuples {
		tuples[i] = d.Tuple(i*len(columns), len(columns))
	}
	statement := "INSERT INTO " + d.Quote(table) + " (" + d.quoteAll(columns) + ") VALUES " + strings.Join(tuples, ", ")
	if len(key) == 0 {
		return statement
	}
	others := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return slices.Contains(key, name) })
	return statement + " " + d.upsert(d, key, others)
}

func onConflictUpdate(d *Dialect, key, others []string) string {
	return "ON CONFLICT (" + d.quoteAll(key) + ") DO UPDATE SET " + d.assignments("%s = excluded.%[1]s", others)
}

func (d *Dialect) assignments(format string, columns []string) string {
	all := make([]string, len(columns))
	for i, column := range columns {
		all[i] = fmt.Sprintf(format, d.Quote(column))
	}
	return strings.Join(all, ", ")
}

// DeleteBefore returns a statement that deletes up to limit rows whose column is less than its parameter.
func (d *Dialect) DeleteBefore(table, column string, limit int) string {
	return fmt.Sprintf(d.deleteSome, d.Quote(table), d.Quote(column)+" < "+d.Placeholder(0), limit)
}

// Unfit is an error of a value or a table that was found before the database was asked.
type Unfit struct{ error }

// Unfitf returns an Unfit.
func Unfitf(format string, args ...any) error { return Unfit{fmt.Errorf(format, args...)} }

// Rejects reports whether the same statement with the same values would fail again, as opposed to the
// database being down, busy or full. It is not known for an error that did not come from the database.
func (d *Dialect) Rejects(err error) (rejected, known bool) {
	if errors.As(err, new(Unfit)) {
		return true, true
	}
	return d.rejects(err)
}
