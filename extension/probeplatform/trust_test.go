package probeplatform

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/component"
)

func TestDevicesAndBrokersMustKnowTheirSenders(t *testing.T) {
	for _, test := range []struct {
		kind, settings string
		open           []string
	}{
		{"device", `{listen: [{http: "a:1", auth: {authenticator: x}}, {udp: "a:2"}, {tcp: "a:3", tls: {cert_file: c}}, {tcp: "a:4", tls: {client_ca_file: ca}}]}`,
			[]string{"device::listen::1", "device::listen::2"}},
		{"device", `{dial: [{tcp: "a:1", store: {s3: {endpoint: "http://a:2"}}}], poll: [{modbus: "a:502"}]}`, nil},
		{"mqtt", `{endpoint: "mqtt://a", username: "", tls: {cert_file: ""}}`, []string{"mqtt"}},
		{"amqp", `{endpoint: "amqp://a", username: reflex}`, nil},
		{"amqp1", `{endpoint: "amqps://a", tls: {cert_file: c}}`, nil},
	} {
		assert.Equal(t, test.open, openings(component.MustNewID(test.kind), conf(t, test.settings).ToStringMap()), test.settings)
	}
}
