//go:build unix

package servers

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/sqldialect"
)

// Database is a database server.
type Database struct {
	*Server
	Driver    string
	dsn       string // with a verb for the database's name
	first     string // a database that is there from the start
	databases int
}

// PostgreSQL starts one with its default settings.
func PostgreSQL(t testing.TB) *Database {
	initdb, err := filepath.EvalSymlinks(find(t, "postgresql", "initdb", "/usr/lib/postgresql/*/bin/initdb"))
	require.NoError(t, err)
	directory, command := unprivileged(t)
	output, err := command(initdb, "-D", directory, "-U", "reflex", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", output)

	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	d := &Database{Driver: "postgres", dsn: "postgres://reflex@" + address + "/%s?sslmode=disable", first: "postgres"}
	d.Server = Run(t, func() *exec.Cmd {
		return command(filepath.Join(filepath.Dir(initdb), "postgres"), "-D", directory, "-h", host, "-p", port, "-k", "")
	}, func() error { return d.administer("SELECT 1") }, syscall.SIGINT)
	return d
}

// MariaDB starts one with its default settings.
func MariaDB(t testing.TB) *Database {
	directory, command := unprivileged(t)
	data := "--datadir=" + filepath.Join(directory, "data")
	install := find(t, "mariadb-server", "mariadb-install-db")
	output, err := command(install, "--no-defaults", data, "--auth-root-authentication-method=normal", "--skip-test-db").CombinedOutput()
	require.NoError(t, err, "%s", output)

	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	d := &Database{Driver: "mysql", dsn: "root@tcp(" + address + ")/%s", first: "mysql"}
	d.Server = Run(t, func() *exec.Cmd {
		return command(find(t, "mariadb-server", "mariadbd", "/usr/sbin/mariadbd"), "--no-defaults", data,
			"--bind-address="+host, "--port="+port, "--socket="+filepath.Join(directory, "socket"))
	}, func() error { return d.administer("SELECT 1") }, syscall.SIGTERM)
	return d
}

// NewDSN creates an empty database.
func (d *Database) NewDSN(t testing.TB) string {
	d.databases++
	name := fmt.Sprintf("test%d", d.databases)
	require.NoError(t, d.administer("CREATE DATABASE "+name))
	return fmt.Sprintf(d.dsn, name)
}

func (d *Database) administer(statement string) error {
	db, err := Connect(d.Driver, fmt.Sprintf(d.dsn, d.first))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}

// Connect opens a database. It keeps no connection, so it outlives the server's restarts.
func Connect(driver, dsn string) (*sql.DB, error) {
	dialect, err := sqldialect.Named(driver)
	if err != nil {
		return nil, err
	}
	db, err := dialect.Open(dsn)
	if err == nil {
		db.SetMaxIdleConns(0)
	}
	return db, err
}

// unprivileged returns a directory, and a way to run programs in it. The databases refuse to run as root.
func unprivileged(t testing.TB) (string, func(string, ...string) *exec.Cmd) {
	const nobody = 65534
	directory, err := os.MkdirTemp("", "reflex") // t.TempDir's parent is closed to other users
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(directory)) })
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(directory, nobody, nobody))
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return directory, func(program string, arguments ...string) *exec.Cmd {
		command := exec.Command(program, arguments...)
		command.Dir, command.SysProcAttr = directory, attributes
		command.Env = append(os.Environ(), "TMPDIR="+directory)
		return command
	}
}
