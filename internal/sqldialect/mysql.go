package sqldialect

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"
)

// The server's default collation would take "Web1" and "web1" for one key.
const mysqlExactText = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

// mysqlIndexCharacters is InnoDB's 3072 bytes for an index's key, at four bytes a character.
const mysqlIndexCharacters = 768

var mysql = &Dialect{
	Open: openMySQL, RowsPerInsert: 256,
	quote: "`",
	typeNames: map[Kind]string{
		Dynamic: "LONGTEXT" + mysqlExactText, Text: "LONGTEXT" + mysqlExactText,
		Bool: "BOOLEAN", Integer: "BIGINT", Double: "DOUBLE", JSON: "JSON", Time: "DATETIME(3)",
	},
	indexedText: func(columns int) string {
		return fmt.Sprintf("VARCHAR(%d)%s", mysqlIndexCharacters/columns, mysqlExactText)
	},
	kinds: map[string]Kind{
		"tinyint": Integer, "smallint": Integer, "mediumint": Integer, "int": Integer, "bigint": Integer,
		"float": Double, "double": Double, "json": JSON, "datetime": Time, "timestamp": Time, "date": Time,
		"char": Text, "varchar": Text, "tinytext": Text, "text": Text, "mediumtext": Text, "longtext": Text,
	},
	columnsSQL: `SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?`,
	uniqueSQL: `SELECT index_name, coalesce(column_name, '') FROM information_schema.statistics
		WHERE table_schema = DATABASE() AND table_name = ? AND non_unique = 0`,
	upsert: func(d *Dialect, _, others []string) string {
		return "ON DUPLICATE KEY UPDATE " + d.assignments("%s = VALUES(%[1]s)", others)
	},
	deleteSome: "DELETE FROM %s WHERE %s LIMIT %d",
	timeValue:  func(t time.Time) any { return t },
	finite:     true,
	rejects: func(err error) (bool, bool) {
		var e *driver.MySQLError
		if !errors.As(err, &e) {
			return false, false
		}
		const packetTooLarge = 1153 // which has the SQLSTATE of a lost connection
		lostConnection := string(e.SQLState[:2]) == "08" && e.Number != packetTooLarge
		return !lostConnection && !slices.Contains(mysqlOutages, e.Number), true
	},
}

// mysqlOutages are the error numbers that say nothing against the statement.
var mysqlOutages = []uint16{
	3, 1021, 1026, 1030, 1114, 1180, // the disk is full or failing
	1037, 1038, 1041, 1135, // out of memory or threads
	1040, 1203, 1226, 1461, // too many connections or statements
	1044, 1045, 1049, 1129, 1130, 1251, 1698, 1820, 1862, 3118, 4151, // no such login or database
	1142, 1143, 1227, 1370, // a missing grant
	1020, 1205, 1213, 1412, 1615, // a conflict with another transaction
	1290, 1792, 1836, // read-only
	1317, 1927, 1969, 3024, 4031, // interrupted or timed out
}

func openMySQL(dsn string) (*sql.DB, error) {
	config, err := driver.ParseDSN(dsn)
	if err != nil || config.DBName == "" || strings.HasPrefix(dsn, "mysql://") {
		// The driver's error may quote a part of the password.
		return nil, errors.New(`it is not like "user:password@tcp(host:3306)/database", or one of its options is wrong`)
	}
	config.Logger = &driver.NopLogger{} // every error is returned as well
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}
