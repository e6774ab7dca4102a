package webhookexporter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/time/rate"

	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/outbox"
)

const (
	// maxReply is how much of a reply is read. Reading to its end keeps the connection.
	maxReply = 64 << 10
	// maxQuotedReply is how much of it an error quotes.
	maxQuotedReply = 300
	// maxRetryAfter keeps one absurd header from silencing an exporter for good.
	maxRetryAfter = time.Hour
	// minSecret is the shortest part of a URL that is taken for a secret, and not for a word like "api".
	minSecret = 6
)

// request is what a format makes of some deliveries.
type request struct {
	key         string // for idempotency
	contentType string
	body        []byte
}

// client posts to one endpoint. No delivery has a say in where: it follows no redirect either.
type client struct {
	config   *Config
	settings exporter.Settings
	endpoint *url.URL
	signer   *standardwebhooks.Webhook
	limiter  *rate.Limiter
	http     *http.Client
}

func newClient(config *Config, settings exporter.Settings) *client {
	c := &client{config: config, settings: settings, limiter: rate.NewLimiter(rate.Inf, 1)}
	if config.RateLimit > 0 {
		c.limiter.SetLimit(rate.Limit(config.RateLimit))
	}
	return c
}

// open is the first to need the secrets, so `reflex check` can describe the exporter without them.
func (c *client) open(ctx context.Context, host component.Host) (err error) {
	if c.endpoint, err = c.config.endpoint(); err != nil {
		return err
	}
	if c.signer, err = c.config.signer(); err != nil {
		return err
	}
	telemetry := c.settings.TelemetrySettings
	telemetry.TracerProvider = noop.NewTracerProvider() // a span would record the whole URL
	if c.http, err = c.config.Client.ToClient(ctx, host.GetExtensions(), telemetry); err != nil {
		return err
	}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return nil
}

// post returns an error that the outbox understands, and that holds no secret.
func (c *client) post(ctx context.Context, r request) error {
	if err := c.limiter.Wait(ctx); err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(r.body))
	if err == nil {
		err = c.setHeaders(post.Header, r, time.Now())
	}
	if err != nil {
		return c.failure(err)
	}
	reply, err := c.http.Do(post)
	if err != nil {
		return c.failure(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(reply.Body, maxReply)) // the status has said all that counts
	if reply.StatusCode/100 == 2 {
		return nil
	}

	err = fmt.Errorf("%s answered %d %s: %q", c.endpoint.Host, reply.StatusCode, http.StatusText(reply.StatusCode),
		matchtext.Truncate(c.redact(strings.TrimSpace(string(text))), maxQuotedReply))
	if !worthRetrying(reply.StatusCode) {
		return outbox.Refuse(err)
	}
	return outbox.RetryAfter(err, retryAfter(reply.Header.Get("Retry-After")))
}

func (c *client) setHeaders(header http.Header, r request, now time.Time) error {
	header.Set("Content-Type", r.contentType)
	header.Set("User-Agent", "Reflex/"+c.settings.BuildInfo.Version)
	header.Set("Idempotency-Key", r.key)
	header.Set(standardwebhooks.HeaderWebhookID, r.key)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if c.signer == nil {
		return nil
	}
	signature, err := c.signer.Sign(r.key, now, r.body)
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}

// worthRetrying is true where the same request may yet succeed: credentials get renewed, servers recover.
// Any other status may be the fault of one match, which must not hold up those behind it.
func worthRetrying(status int) bool {
	return status >= http.StatusInternalServerError || slices.Contains([]int{
		http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests,
	}, status)
}

// retryAfter reads that header, which is seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), maxRetryAfter)
	}
	return 0
}

func (c *client) failure(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fmt.Errorf("posting to %s: %s", c.endpoint.Host, c.redact(err.Error()))
}

// redact hides what a server may have echoed of the request. Slack's URL, for one, is its password.
func (c *client) redact(text string) string {
	password, _ := c.endpoint.User.Password()
	parts := []string{c.endpoint.EscapedPath(), c.endpoint.Path, c.endpoint.RawQuery, c.endpoint.User.Username(), password}
	for _, values := range c.endpoint.Query() {
		parts = append(parts, values...)
	}
	for _, value := range c.config.Client.Headers.Iter {
		parts = append(parts, string(value))
	}
	var secrets []string
	for _, part := range parts {
		secrets = append(append(secrets, part), strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune("/&= ", r) })...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "[REDACTED]")
		}
	}
	return text
}
