//go:build integration && unix

package brokers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIntegrationMosquitto(t *testing.T) {
	r := mosquitto(t)
	publish := func(t *testing.T, arguments ...string) {
		host, port, _ := net.SplitHostPort(r.address)
		output, err := exec.Command("mosquitto_pub", append([]string{"-h", host, "-p", port, "-V", "mqttv311"}, arguments...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}

	t.Run("a match waits for a subscriber", r.waitsForItsDestination)

	t.Run("devices of MQTT 3.1.1, at any QoS", func(t *testing.T) {
		nmea := settings{"decoder": "nmea"}
		const fix = "$GPRMC,123519,A,4807.038,N,01131.000,E,022.4,084.4,230394,003.1,W*6A"
		publish(t, "-t", "ships/0", "-q", "1", "-r", "-m", fix)
		in := r.receive(t, r.from("ships"), nmea)
		for i, qos := range []string{"0", "1", "2"} {
			publish(t, "-t", "ships/"+qos, "-q", qos, "-m", fix)
			assert.Equal(t, "ships/"+qos, in.values(i+2, "device.id")[i+1])
		}
		assert.Equal(t, 22.4, in.values(4, "speed_knots")[0])
		in.stop()

		publish(t, "-t", "ships/away", "-q", "1", "-m", fix)
		later := r.receive(t, r.from("ships"), nmea)
		publish(t, "-t", "ships/back", "-q", "1", "-m", fix)
		assert.Equal(t, []any{"ships/away", "ships/back"}, later.values(2, "device.id"), "the retained message came only once")
	})

	t.Run("text stays in its level of the topic", func(t *testing.T) {
		out := r.export(t, settings{"topic": "alerts/{node}/{rule}", "retain": true})
		assert.EqualValues(t, 1, out.Deliver(r.addressed(1, "node", "db1.example.com/+/#\x00")).Sent)
		in := r.receive(t, settings{"topics": []any{"alerts/+/rule"}, "client_id": "alerts"})
		assert.Equal(t, []any{"alerts/db1.example.com%2F%2B%2F%23%00/rule"}, in.values(1, "device.id"))
	})

	r.common(t)
}

func TestIntegrationMosquittoWithLimits(t *testing.T) {
	for _, limit := range []string{"max_packet_size 10000", "message_size_limit 10000"} {
		t.Run(limit, func(t *testing.T) { mosquitto(t, limit).refusesOnlyTheOversized(t, 10_000) })
	}

	passwords, rights := filepath.Join(t.TempDir(), "passwords"), filepath.Join(t.TempDir(), "rights")
	output, err := exec.Command("mosquitto_passwd", "-c", "-b", passwords, "reflex", "secret").CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NoError(t, os.WriteFile(rights, []byte("user reflex\ntopic nodes/ok\n"), 0o600))
	r := mosquitto(t, "allow_anonymous false", "password_file "+passwords, "acl_file "+rights)
	r.login = merged(r.login, settings{"username": "reflex", "password": "secret"})

	t.Run("a wrong password", func(t *testing.T) { r.refusesLogin(t, settings{"password": "WRONG"}, "Not authorized") })
	t.Run("a forbidden topic holds up no other", func(t *testing.T) {
		out := r.export(t, settings{"topic": "nodes/{node}", "require_subscriber": false})
		assert.EqualValues(t, 1, out.Deliver(r.addressed(1, "node", "other"), r.addressed(2, "node", "ok")).Sent)
		assert.Contains(t, out.Causes()["uid00000001"], "not authorized")
	})
}
