package broker

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestSettingsAreCheckedAndNoErrorQuotesAPassword(t *testing.T) {
	type settings = map[string]any
	for fault, given := range map[string]settings{
		"endpoint must be a URL such as test://localhost:1": {"endpoint": "user:SECRET@localhost:1"},
		"endpoint must be a URL":                            {"endpoint": "test://user:SECRET%@localhost"},
		"nothing after a ? or #":                            {"endpoint": "test://user:1#SECRET@localhost"},
		"endpoint takes no path":                            {"endpoint": "test://localhost/SECRET"},
		"not both":                                          {"endpoint": "test://user:SECRET@localhost", "username": "user"},
		"password needs a username":                         {"password": "SECRET"},
		"must start with tests://":                          {"tls": settings{"ca_file": "ca.pem"}},
		"tls::insecure turns TLS off":                       {"endpoint": "tests://localhost", "tls": settings{"insecure": true}},
		"write it with a unit":                              {"timeout": 30},
		"prefetch must be":                                  {"prefetch": 0},
		"otlp_proto and otlp_json":                          {"decoder": "otlp"},
		"otlp_json has no settings":                         {"decoder": settings{"type": "otlp_json", "event": "a"}},
		"max_mib must be at least 1":                        {"dead_letters": settings{"max_mib": 0}},
	} {
		config := DefaultReceiverConfig(testProtocol)
		config.Connection.Endpoint = "test://localhost"
		require.NoError(t, confmap.Validate(config))
		require.NoError(t, confmap.NewFromStringMap(given).Unmarshal(&config))
		err := confmap.Validate(config)
		require.ErrorContains(t, err, fault)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestWhatWasWrittenBeforeCloseArrivesInOrder(t *testing.T) {
	near, far := net.Pipe()
	var sent bytes.Buffer
	go func(conn net.Conn) {
		defer conn.Close()
		for n := range 2000 {
			_, _ = io.MultiWriter(&sent, conn).Write(bytes.Repeat([]byte{byte(n)}, n))
		}
	}(newBufferedConn(near))
	received, err := io.ReadAll(far)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent.Bytes(), received))
}

func TestClosingFreesAWriterThatNobodyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := net.Pipe()
		conn := newBufferedConn(near)
		var err error
		go func() {
			for err == nil {
				_, err = conn.Write(make([]byte, 1000))
			}
		}()
		synctest.Wait()
		require.NoError(t, conn.Close())
		synctest.Wait()
		assert.ErrorIs(t, err, io.ErrClosedPipe)
	})
}
