package devicereceiver

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/otelcol-reflex/reflex/internal/sqldialect"
	"github.com/otelcol-reflex/reflex/probe/probetest"
)

func TestDevicesFollowTheirRows(t *testing.T) {
	followRows(t, "sqlite", filepath.Join(t.TempDir(), "devices.db"))
}

func followRows(t *testing.T, driver, dsn string) {
	db := openDatabase(t, driver, dsn)
	execute := func(statement string) {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
	first, second := listen(t, "127.0.0.1:0"), listen(t, "127.0.0.1:0")
	execute(`CREATE TABLE devices (id varchar(80), front_end text, address text, enabled boolean, heartbeat boolean, owner text)`)
	execute(`INSERT INTO devices (id, front_end, address, heartbeat) VALUES ('ferry', 'boats', '127.0.0.1', NULL),
		('buoy', 'buoys', '` + first.Addr().String() + `', true), ('theirs', 'elsewhere', 'nonsense', NULL)`)
	r := start(t, `{devices: {driver: %s, dsn: %q, interval: 10ms}, listen: [{name: boats, tcp: "127.0.0.1:0", decoder: nmea}], dial: [{name: buoys, decoder: json}]}`, driver, dsn)

	boat := r.connect(0, heading)
	assert.Equal(t, "ferry", r.Next("nmea.hdt")["device.id"])
	write(t, accept(t, first), "{}\n")
	assert.Equal(t, "buoy", r.Next("heartbeat")["source"])

	execute(`UPDATE devices SET id = 'tug' WHERE id = 'ferry'`)
	execute(`UPDATE devices SET address = '` + second.Addr().String() + `' WHERE id = 'buoy'`)
	assert.Subset(t, r.Next("device.disconnect"), probetest.Event{"device.id": "buoy", "reason": "changed"})
	write(t, accept(t, second), "{}\n")
	assert.Equal(t, "buoy", r.Next("json.message")["device.id"])
	write(t, boat, heading)
	assert.Equal(t, "tug", r.Next("nmea.hdt")["device.id"], "an open connection takes its new id")

	execute(`INSERT INTO devices (id, front_end, address) VALUES ('portless', 'buoys', 'localhost')`)
	assert.Contains(t, r.Next("device.error")["error"], "its row is left out")

	execute(`ALTER TABLE devices RENAME TO away`)
	assert.Contains(t, r.Next("device.error")["error"], "table cannot be read")
	assert.Equal(t, int64(1), r.frontEnd(1).Connections, "the rows last read hold")
	execute(`UPDATE away SET enabled = false WHERE id = 'buoy'`)
	execute(`ALTER TABLE away RENAME TO devices`)
	assert.Subset(t, r.Next("heartbeat"), probetest.Event{"source": "buoy", "leaving": true})
	var listed []string
	for _, device := range r.devices() {
		listed = append(listed, device.ID)
	}
	assert.Equal(t, []string{"portless", "tug"}, listed)
}

func openDatabase(t *testing.T, driver, dsn string) *sql.DB {
	dialect, err := sqldialect.Named(driver)
	require.NoError(t, err)
	db, err := dialect.Open(dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestAWrongTableStopsTheStart(t *testing.T) {
	dsn := filepath.Join(t.TempDir(), "devices.db")
	_, err := openDatabase(t, "sqlite", dsn).Exec(`CREATE TABLE people (id text, name text)`)
	require.NoError(t, err)
	for table, cause := range map[string]string{"devices": "no such table", "people": "needs the columns id and front_end, but has id, name"} {
		instance, err := build(parse(t, `{devices: {driver: sqlite, dsn: %q, table: %s}, listen: [{tcp: "127.0.0.1:0", decoder: nmea}]}`, dsn, table))
		require.NoError(t, err)
		require.ErrorContains(t, instance.Start(t.Context(), componenttest.NewNopHost()), cause)
		listen(t, frontEnds(t, instance)[0].Address) // it has let go of its port
	}
}
