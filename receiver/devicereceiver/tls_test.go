package devicereceiver

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/test/identity"
)

func TestACertificateNamesItsDeviceAndStrangersGiveNoEvent(t *testing.T) {
	path, client := identity.New(t, "buoy-7")
	r := start(t, `listen:
  - {tcp: "127.0.0.1:0", decoder: nmea, identify: certificate, tls: &tls {cert_file: %q, key_file: %[1]q, client_ca_file: %[1]q}}
  - {http: "127.0.0.1:0", decoder: json, identify: certificate, tls: *tls}`, path)
	stranger, err := tls.Dial("tcp", r.frontEnd(0).Address, &tls.Config{RootCAs: client.RootCAs})
	require.NoError(t, err, "in TLS 1.3 the server judges last")
	defer stranger.Close()
	_, _ = stranger.Write([]byte(depth)) // it may be too late
	_, err = stranger.Read(make([]byte, 1))
	require.Error(t, err)

	conn, err := tls.Dial("tcp", r.frontEnd(0).Address, client)
	require.NoError(t, err)
	defer conn.Close()
	write(t, conn, heading)
	assert.Equal(t, "buoy-7", r.Next("device.connect")["device.id"])
	assert.Equal(t, "buoy-7", r.Next("nmea.hdt")["device.id"])

	poster := http.Client{Transport: &http.Transport{TLSClientConfig: client, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
	response, err := poster.Post("https://"+r.frontEnd(1).Address+"/?device=another", "", strings.NewReader(`{"device.id": "another"}`))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, "buoy-7", r.Next("json.message")["device.id"])
	assert.Len(t, r.devices(), 1)
}

func TestADiallerChecksItsDevicesCertificate(t *testing.T) {
	path, server := identity.New(t, "gateway")
	other, _ := identity.New(t, "other")
	device := tls.NewListener(listen(t, "127.0.0.1:0"), server)
	r := start(t, `dial: [{tcp: %q, decoder: nmea, tls: {ca_file: %q}}]`, device.Addr(), other)
	require.Error(t, accept(t, device).(*tls.Conn).Handshake())
	assert.Contains(t, r.Next("device.error")["error"], "unknown authority")
	r.Stop()

	device = tls.NewListener(listen(t, "127.0.0.1:0"), server)
	r = start(t, `dial: [{tcp: %q, decoder: nmea, tls: {ca_file: %q}}]`, device.Addr(), path)
	write(t, accept(t, device), heading)
	assert.Equal(t, 12.5, r.Next("nmea.hdt")["heading"])
}
