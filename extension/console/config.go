package console

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
)

// The roles of a token.
const (
	roleAnyone   = "anyone" // of a route, never of a token
	roleViewer   = "viewer"
	roleOperator = "operator"
)

// Config holds the console's settings.
type Config struct {
	Server confighttp.ServerConfig `mapstructure:",squash"`
	// Token is an operator's.
	Token  configopaque.String `mapstructure:"token"`
	Tokens []Token             `mapstructure:"tokens"`
	// AllowedHosts are the names by which the console is reached, beside localhost, its endpoint's, and addresses.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// Operators, if set, are the only ones of those who pass the auth extension who are more than viewers.
	Operators []string `mapstructure:"operators"`
	// LoginLink prints an operator's link at the start even if tokens are set.
	LoginLink bool `mapstructure:"login_link"`
	// Storage names the extension that keeps the audit trail.
	Storage string `mapstructure:"storage"`
}

// Token is a named way in. Without a role it is a viewer's.
type Token struct {
	Name  string              `mapstructure:"name"`
	Token configopaque.String `mapstructure:"token"`
	Role  string              `mapstructure:"role"`
}

func (c *Config) allTokens() []Token {
	if c.Token == "" {
		return c.Tokens
	}
	return append([]Token{{Name: roleOperator, Token: c.Token, Role: roleOperator}}, c.Tokens...)
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	var errs []error
	names, secrets := map[string]bool{}, map[configopaque.String]bool{}
	for _, t := range c.allTokens() {
		switch {
		case t.Name == "" || t.Token == "":
			errs = append(errs, errors.New("tokens: each needs a name and a token"))
		case t.Role != "" && t.Role != roleViewer && t.Role != roleOperator:
			errs = append(errs, fmt.Errorf("tokens: the role of %s must be viewer or operator, not %q", t.Name, t.Role))
		case names[t.Name] || secrets[t.Token]:
			errs = append(errs, fmt.Errorf("tokens: %s has the name or the token of another", t.Name))
		}
		names[t.Name], secrets[t.Token] = true, true
	}
	if c.Server.Auth.HasValue() && len(names) > 0 {
		errs = append(errs, errors.New("set either auth or tokens: a request has one Authorization header"))
	}
	if !c.Server.Auth.HasValue() && len(c.Operators) > 0 {
		errs = append(errs, errors.New("operators needs auth: a token has its own role"))
	}
	return errors.Join(errs...)
}
