package devicereceiver

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/otelcol-reflex/reflex/internal/filestore"
	"github.com/otelcol-reflex/reflex/internal/framing"
	"github.com/otelcol-reflex/reflex/internal/sqldialect"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

const (
	defaultMaxFrame  = 64 << 10
	greatestMaxFrame = 64 << 20
	defaultMaxUpload = 8 << 20
	defaultMaxFile   = 256 << 20
	// defaultIdleTimeout spares a device that reports hourly. TCP's keep-alive finds dead peers sooner.
	defaultIdleTimeout    = 2 * time.Hour
	defaultMaxConnections = 20_000
	defaultQueueSize      = 4 << 20
	defaultInterval       = 10 * time.Second
	defaultPollTimeout    = 5 * time.Second
	leastInterval         = 10 * time.Millisecond
)

// The values of `identify`.
const (
	byAddress     = "address"
	byPort        = "port"
	byCertificate = "certificate"
)

// Config holds the device receiver's settings.
type Config struct {
	probe.Settings `mapstructure:",squash"`
	Listen         []Listener `mapstructure:"listen"`
	Dial           []Dialer   `mapstructure:"dial"`
	Poll           []Poller   `mapstructure:"poll"`
	Devices        *Table     `mapstructure:"devices"`
	// QueueSize is how many bytes may wait for each protocol's decoders, and Workers is how many of those run.
	QueueSize int `mapstructure:"queue_size"`
	Workers   int `mapstructure:"workers"`
}

// FrontEnd holds the settings that all front ends have.
type FrontEnd struct {
	Name      string         `mapstructure:"name"`
	ID        string         `mapstructure:"id"`
	Decoder   decoder.Config `mapstructure:"decoder"`
	Heartbeat bool           `mapstructure:"heartbeat"`
}

// Stream holds the settings of the front ends that are sent frames.
type Stream struct {
	Framing      framing.Config    `mapstructure:"framing"`
	MaxFrameSize int               `mapstructure:"max_frame_size"`
	IdleTimeout  time.Duration     `mapstructure:"idle_timeout"`
	Store        *filestore.Config `mapstructure:"store"`
	// MaxUploadSize bounds an HTTP body, and a file that is a whole connection.
	MaxUploadSize int64 `mapstructure:"max_upload_size"`
}

// Listener is a front end that devices call.
type Listener struct {
	FrontEnd       `mapstructure:",squash"`
	Stream         `mapstructure:",squash"`
	TCP            string                                          `mapstructure:"tcp"`
	UDP            string                                          `mapstructure:"udp"`
	HTTP           string                                          `mapstructure:"http"`
	TLS            configoptional.Optional[configtls.ServerConfig] `mapstructure:"tls"`
	Auth           configoptional.Optional[confighttp.AuthConfig]  `mapstructure:"auth"`
	Identify       string                                          `mapstructure:"identify"`
	MaxConnections int                                             `mapstructure:"max_connections"`
}

// Dialer is a front end that calls devices, and reads what they send.
type Dialer struct {
	FrontEnd `mapstructure:",squash"`
	Stream   `mapstructure:",squash"`
	TCP      string                                          `mapstructure:"tcp"`
	TLS      configoptional.Optional[configtls.ClientConfig] `mapstructure:"tls"`
}

// Poller is a front end that asks Modbus devices for their registers.
type Poller struct {
	FrontEnd `mapstructure:",squash"`
	Modbus   string                                          `mapstructure:"modbus"`
	TLS      configoptional.Optional[configtls.ClientConfig] `mapstructure:"tls"`
	Unit     *int                                            `mapstructure:"unit"`
	Interval time.Duration                                   `mapstructure:"interval"`
	Timeout  time.Duration                                   `mapstructure:"timeout"`
}

// Table says where the devices' rows are.
type Table struct {
	Driver   string              `mapstructure:"driver"`
	DSN      configopaque.String `mapstructure:"dsn"`
	Table    string              `mapstructure:"table"`
	Interval time.Duration       `mapstructure:"interval"`
}

// Validate implements confmap's Validator, which is called for each front end too.
func (c *Config) Validate() error {
	switch {
	case len(c.Listen)+len(c.Dial)+len(c.Poll) == 0:
		return errors.New("listen, dial or poll must list a front end, such as {tcp: \"localhost:10110\", decoder: nmea}")
	case c.QueueSize < 1<<10 || c.QueueSize > 1<<30:
		return errors.New("queue_size must be from 1024 bytes to 1 GiB")
	case c.Workers < 0 || c.Workers > 1024:
		return errors.New("workers must be from 1 to 1024")
	}
	_, err := newReceiver(c)
	return err
}

func (s *Stream) check(chosen decoder.Config) error {
	switch {
	case (s.Store == nil) == (chosen.Type == "" && chosen.Settings == nil):
		return errors.New("a front end needs either decoder or store")
	case s.MaxFrameSize < 0 || s.MaxFrameSize > greatestMaxFrame:
		return errors.New("max_frame_size must be from 1 byte to 64 MiB")
	case s.MaxUploadSize < 0 || s.MaxUploadSize > filestore.MaxSize || s.Store == nil && s.MaxUploadSize > greatestMaxFrame:
		return errors.New("max_upload_size must be from 1 byte to 64 MiB, or to 5 GiB with store")
	}
	return checkSpan("idle_timeout", s.IdleTimeout)
}

// Validate implements confmap's Validator.
func (l *Listener) Validate() error {
	addresses := slices.DeleteFunc([]string{l.TCP, l.UDP, l.HTTP}, func(address string) bool { return address == "" })
	switch {
	case len(addresses) != 1:
		return errors.New("a listener needs one of tcp, udp and http")
	case l.UDP != "" && (l.TLS.HasValue() || l.Store != nil):
		return errors.New("udp takes neither tls nor store")
	case l.HTTP == "" && l.Auth.HasValue():
		return errors.New("auth is for http; over tcp, use tls with a client_ca_file")
	case !slices.Contains([]string{"", byAddress, byPort, byCertificate}, l.Identify):
		return fmt.Errorf("identify must be address, port or certificate, not %q", l.Identify)
	case l.Identify == byCertificate && (!l.TLS.HasValue() || l.TLS.Get().ClientCAFile == ""):
		return errors.New("identify: certificate needs tls with a client_ca_file")
	case l.MaxConnections < 0:
		return errors.New("max_connections must be positive")
	}
	return errors.Join(checkAddress(addresses[0]), l.check(l.Decoder))
}

// Validate implements confmap's Validator.
func (d *Dialer) Validate() error {
	return errors.Join(d.checkTarget("tcp", d.TCP), d.check(d.Decoder))
}

// Validate implements confmap's Validator.
func (p *Poller) Validate() error {
	return errors.Join(p.checkTarget("modbus", p.Modbus), checkUnit(p.Unit), checkSpan("interval", p.Interval), checkSpan("timeout", p.Timeout))
}

// Validate implements confmap's Validator.
func (t *Table) Validate() error {
	_, err := sqldialect.Named(t.Driver)
	if t.DSN == "" {
		err = errors.Join(err, errors.New("dsn must be set"))
	}
	return errors.Join(err, checkSpan("interval", t.Interval))
}

func (f *FrontEnd) checkTarget(key, address string) error {
	if address != "" {
		return checkAddress(address)
	} else if f.Name == "" {
		return fmt.Errorf("%s must be an address, unless the front end has a name for the rows of `devices`", key)
	}
	return nil
}

func checkAddress(address string) error {
	if _, port, err := net.SplitHostPort(address); err != nil || strings.Contains(port, "/") || port == "" {
		return fmt.Errorf("%.80q must be a host and a port, such as localhost:10110", address)
	}
	return nil
}

func checkUnit(unit *int) error {
	if unit != nil && (*unit < 0 || *unit > 255) {
		return errors.New("unit must be from 0 to 255")
	}
	return nil
}

func checkSpan(key string, span time.Duration) error {
	if span != 0 && span < leastInterval {
		return fmt.Errorf("%s must be at least %v, and have a unit, as in 30s", key, leastInterval)
	}
	return nil
}
