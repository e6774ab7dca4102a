// Package kafka is what the cluster needs of Kafka, on franz-go: logs, a store of keys, and a group that shares out partitions.
package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/kafka/configkafka"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configtls"
	"golang.org/x/oauth2"
)

// Config says how to reach the brokers, with the keys of the stock Kafka components.
type Config struct {
	Brokers  []string                         `mapstructure:"brokers"`
	ClientID string                           `mapstructure:"client_id"`
	TLS      *configtls.ClientConfig          `mapstructure:"tls"`
	Auth     configkafka.AuthenticationConfig `mapstructure:"auth"`
}

// Validate implements confmap's Validator.
func (c Config) Validate() error {
	if len(c.Brokers) == 0 {
		return errors.New("brokers must name at least one Kafka broker, as in `brokers: [kafka:9092]`")
	}
	if c.Auth.Kerberos != nil {
		return errors.New("auth::kerberos is not supported; use auth::sasl or a TLS certificate")
	}
	return nil
}

func (c Config) options(ctx context.Context, host component.Host) ([]kgo.Opt, error) {
	options := []kgo.Opt{kgo.SeedBrokers(c.Brokers...), kgo.ClientID(c.ClientID)}
	if c.TLS != nil {
		loaded, err := c.TLS.LoadTLSConfig(ctx)
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		if loaded != nil {
			options = append(options, kgo.DialTLSConfig(loaded))
		}
	}
	if c.Auth.SASL != nil {
		login, err := mechanism(c.Auth.SASL, host)
		if err != nil {
			return nil, fmt.Errorf("auth::sasl: %w", err)
		}
		options = append(options, kgo.SASL(login))
	}
	return options, nil
}

// tokenSource is what the oauth2client extension offers.
type tokenSource interface {
	Token(context.Context) (*oauth2.Token, error)
}

func mechanism(c *configkafka.SASLConfig, host component.Host) (sasl.Mechanism, error) {
	switch c.Mechanism {
	case "PLAIN":
		return plain.Auth{User: c.Username, Pass: c.Password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: c.Username, Pass: c.Password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: c.Username, Pass: c.Password}.AsSha512Mechanism(), nil
	case "AWS_MSK_IAM_OAUTHBEARER":
		return bearer(func(ctx context.Context) (string, error) {
			token, _, err := signer.GenerateAuthToken(ctx, c.AWSMSK.Region)
			return token, err
		}), nil
	case "OAUTHBEARER":
		source, found := host.GetExtensions()[c.OAuthBearerTokenSource].(tokenSource)
		if !found {
			return nil, fmt.Errorf("%s is not an extension that gives OAuth tokens", c.OAuthBearerTokenSource)
		}
		return bearer(func(ctx context.Context) (string, error) {
			token, err := source.Token(ctx)
			if err != nil {
				return "", err
			}
			return token.AccessToken, nil
		}), nil
	}
	return nil, fmt.Errorf("the mechanism %q is not supported", c.Mechanism)
}

func bearer(fetch func(context.Context) (string, error)) sasl.Mechanism {
	return oauth.Oauth(func(ctx context.Context) (auth oauth.Auth, err error) {
		auth.Token, err = fetch(ctx)
		return auth, err
	})
}
