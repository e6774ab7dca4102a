package devicereceiver

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// identity returns a file with a key and its self-signed certificate, and settings that show and trust that.
func identity(t testing.TB, name string) (path string, config *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path = filepath.Join(t.TempDir(), "identity.pem")
	require.NoError(t, os.WriteFile(path, both, 0o600))
	config = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	config.RootCAs.AppendCertsFromPEM(both)
	return path, config
}

func TestACertificateNamesItsDeviceAndStrangersGiveNoEvent(t *testing.T) {
	path, client := identity(t, "buoy-7")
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
	path, server := identity(t, "gateway")
	other, _ := identity(t, "other")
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
