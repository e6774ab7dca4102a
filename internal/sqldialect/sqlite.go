package sqldialect

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// SQLite has no kinds: any column keeps any value without loss.
var sqlite = &Dialect{
	Open: openSQLite, Embedded: true, RowsPerInsert: 32,
	quote: `"`,
	typeNames: map[Kind]string{
		Dynamic: "", Bool: "BOOLEAN", Integer: "BIGINT", Double: "REAL", Text: "TEXT", JSON: "TEXT", Time: "TEXT",
	},
	columnsSQL: `SELECT name, type FROM pragma_table_info(?)`,
	uniqueSQL: `SELECT l.name, coalesce(i.name, '') FROM pragma_index_list(?) l, pragma_index_info(l.name) i
		WHERE l."unique" AND NOT l.partial`,
	upsert:     onConflictUpdate,
	deleteSome: "DELETE FROM %[1]s WHERE rowid IN (SELECT rowid FROM %[1]s WHERE %s LIMIT %d)",
	timeValue:  func(t time.Time) any { return t.Format(matchtext.TimeLayout) },
	rejects: func(err error) (bool, bool) {
		var e *driver.Error
		if !errors.As(err, &e) {
			return false, false
		}
		const primaryCode = 0xff
		return slices.Contains([]int{
			codes.SQLITE_ERROR, codes.SQLITE_TOOBIG, codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_RANGE,
		}, e.Code()&primaryCode), true
	},
}

// serverDSN matches the other drivers' forms: a URL, keyword=value, and user:password@address.
var serverDSN = regexp.MustCompile(`^\w+://|(^|\s)(host|user|password|dbname)\s*=|^[\w.-]+:.*@(/|\w+\()`)

// openSQLite lets people read the file while Reflex writes it, unless the dsn's own options say otherwise.
func openSQLite(dsn string) (*sql.DB, error) {
	// SQLite is the default driver. Taken for a path, a password would be in an error, or in a file's name.
	if !strings.HasPrefix(dsn, "file:") && serverDSN.MatchString(dsn) {
		return nil, errors.New("it looks like a server's, but for sqlite it is a file's path; set driver to postgres or mysql")
	}
	path, query, _ := strings.Cut(dsn, "?")
	options, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("the options after ? are malformed: %w", err)
	}
	for _, pragma := range [][2]string{{"timeout", "busy_timeout(5000)"}, {"journal", "journal_mode(WAL)"}} {
		if !strings.Contains(strings.ToLower(query), pragma[0]) {
			options.Add("_pragma", pragma[1])
		}
	}
	if !options.Has("_txlock") {
		options.Set("_txlock", "immediate") // a lock that is upgraded later does not wait for busy_timeout
	}
	return sql.Open("sqlite", path+"?"+options.Encode())
}
