package webhookexporter

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/exporter"

	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/duration"
)

// Config holds the webhook exporter's settings.
type Config struct {
	Action action.Config           `mapstructure:",squash"`
	Client confighttp.ClientConfig `mapstructure:",squash"`
	// Format is json, slack, alertmanager, cloudevents or template.
	Format string `mapstructure:"format"`
	// Secret signs each request, as Standard Webhooks does: "whsec_", then the key in base64.
	Secret configopaque.String `mapstructure:"secret"`
	// RateLimit is the most requests in a second. 0 means 1 for Slack, and no limit otherwise.
	RateLimit float64 `mapstructure:"rate_limit"`
	// Template is the body, in Go's text/template, for the template format.
	Template string `mapstructure:"template"`
	// ContentType is the template's media type, which decides how values are escaped.
	ContentType  string       `mapstructure:"content_type"`
	Alertmanager Alertmanager `mapstructure:"alertmanager"`
	CloudEvents  CloudEvents  `mapstructure:"cloudevents"`
}

// Alertmanager holds the settings of that format.
type Alertmanager struct {
	// Labels are added to every alert.
	Labels map[string]string `mapstructure:"labels"`
	// ResendInterval is how often a firing alert is sent again. It lapses after four of them.
	ResendInterval time.Duration `mapstructure:"resend_interval"`
	// ExpireAfter is how long a match that is no @Alert stays active.
	ExpireAfter time.Duration `mapstructure:"expire_after"`
}

// CloudEvents holds the settings of that format.
type CloudEvents struct {
	// Source is each event's source, a URI reference.
	Source string `mapstructure:"source"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	_, badEndpoint := c.endpoint()
	_, badSecret := c.signer()
	_, badFormat := newTarget(c, exporter.Settings{})
	errs := []error{badEndpoint, badSecret, badFormat, duration.CheckUnit("timeout", c.Client.Timeout)}
	if c.RateLimit < 0 {
		errs = append(errs, errors.New("rate_limit must not be negative"))
	}
	if c.Client.Timeout <= 0 {
		errs = append(errs, errors.New("timeout must be above 0, or one silent target would hold its outbox for ever"))
	}
	if (c.Template != "") != (c.Format == formatTemplate) {
		errs = append(errs, errors.New("template and `format: template` go together"))
	}
	if c.Alertmanager.ResendInterval < 100*time.Millisecond || c.Alertmanager.ExpireAfter < time.Second {
		errs = append(errs, errors.New("alertmanager: resend_interval must be at least 100ms, and expire_after at least 1s"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Alertmanager.Labels)) {
		if name != labelName(name) {
			errs = append(errs, fmt.Errorf("alertmanager::labels: %q is no label's name; try %q", name, labelName(name)))
		}
	}
	if _, err := url.Parse(c.CloudEvents.Source); err != nil || c.CloudEvents.Source == "" {
		errs = append(errs, errors.New("cloudevents::source must be a URI reference, such as /reflex"))
	}
	return errors.Join(errs...)
}

// endpoint returns the URL to post to. Its error does not quote the setting, which may hold a secret.
func (c *Config) endpoint() (*url.URL, error) {
	endpoint, err := url.Parse(strings.TrimSpace(c.Client.Endpoint))
	if err != nil || endpoint.Hostname() == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("endpoint must be a URL that starts with http:// or https://")
	}
	if c.Format == formatAlertmanager && !strings.HasSuffix(endpoint.Path, alertsPath) {
		endpoint = endpoint.JoinPath(alertsPath)
	}
	return endpoint, nil
}

// signer returns nil if there is no secret.
func (c *Config) signer() (signer *standardwebhooks.Webhook, err error) {
	if c.Secret == "" {
		return nil, nil
	}
	if signer, err = standardwebhooks.NewWebhook(string(c.Secret)); err != nil {
		return nil, errors.New(`secret must be "whsec_" and then base64; make one with: echo whsec_$(openssl rand -base64 32)`)
	}
	return signer, nil
}
