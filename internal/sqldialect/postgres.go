package sqldialect

import (
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var postgres = &Dialect{
	Open: openPostgres, RowsPerInsert: 256,
	quote: `"`, numbered: true,
	typeNames: map[Kind]string{
		Dynamic: "text", Bool: "boolean", Integer: "bigint", Double: "double precision", Text: "text", JSON: "jsonb", Time: "timestamptz",
	},
	kinds: map[string]Kind{
		"boolean": Bool, "smallint": Integer, "integer": Integer, "bigint": Integer, "real": Double, "double precision": Double,
		"json": JSON, "jsonb": JSON, "timestamp with time zone": Time, "timestamp without time zone": Time, "date": Time,
	},
	columnsSQL: `SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
		WHERE attrelid = to_regclass(quote_ident($1)) AND attnum > 0 AND NOT attisdropped`,
	uniqueSQL: `SELECT indexrelid::text, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
		WHERE indrelid = to_regclass(quote_ident($1)) AND indisunique AND indpred IS NULL`,
	upsert:     onConflictUpdate,
	deleteSome: "DELETE FROM %[1]s WHERE %[2]s AND ctid = ANY (ARRAY (SELECT ctid FROM %[1]s WHERE %[2]s LIMIT %d))",
	timeValue:  func(t time.Time) any { return t },
	noNUL:      true, textOnly: true,
	rejects: func(err error) (bool, bool) {
		var e *pgconn.PgError
		if !errors.As(err, &e) || len(e.Code) < 2 {
			return false, false
		}
		// A missing grant is the operator's to mend, but row-level security, under the same code, judges the row.
		needsGrant := e.Code == "42501" && e.Routine != "ExecWithCheckOptions"
		return !needsGrant && !slices.Contains(postgresOutages, e.Code[:2]), true
	},
}

// postgresOutages are the classes of SQLSTATE that say nothing against the statement.
var postgresOutages = []string{
	"08",       // connection exception
	"25",       // invalid transaction state, such as a read-only standby
	"26",       // a prepared statement that a pooler lost
	"28", "3D", // no such login, no such database
	"3F",       // no schema to create in
	"40",       // deadlock, serialization failure
	"53",       // out of disk, memory or connections
	"55",       // a lock is not available
	"57", "58", // shutdown, cancellation, I/O error
	"F0", "XX", // configuration and internal errors
}

func openPostgres(dsn string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		// The driver's error quotes the dsn, and can hide the password only where it can find it.
		return nil, errors.New(`it is not like "postgres://user:password@host:5432/database" (percent-encode the password's ` +
			`punctuation) or "host=… user=… dbname=…", or one of its options or certificate files is wrong`)
	}
	return stdlib.OpenDB(*config), nil
}
