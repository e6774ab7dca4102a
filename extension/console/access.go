package console

import (
	"cmp"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/client"

	"github.com/otelcol-reflex/reflex/probe"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard keeps other sites' pages out, whether they call across origins or point their own name at this address.
func (c *console) guard(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		if name := hostName(r.Host); !c.answersTo(name) {
			respond(w, failure(probe.Errorf(probe.Refused, "the host %q is not in console::allowed_hosts", name)))
		} else if err := crossOrigin.Check(r); err != nil {
			respond(w, failure(probe.Errorf(probe.Refused, "%w", err)))
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func hostName(hostPort string) string { return (&url.URL{Host: hostPort}).Hostname() }

func (c *console) answersTo(name string) bool {
	known := append([]string{"localhost", hostName(c.config.Server.NetAddr.Endpoint)}, c.config.AllowedHosts...)
	return net.ParseIP(name) != nil || slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
}

// identity is whose request it is.
type identity struct {
	Name string `json:"name"`
	Role string `json:"role" jsonschema:"enum=viewer,enum=operator"`
}

// String names the caller to probes, and in the audit trail.
func (i identity) String() string { return "token " + i.Name }

var errUnknownCaller = probe.Errorf(unauthorized, "the token is missing or wrong, or the session has ended")

// admit finds the caller, who must have at least a role.
func (c *console) admit(call *call, role string) error {
	if role == roleAnyone {
		return nil
	}
	var known bool
	if call.caller, known = c.identify(call.r); !known {
		return errUnknownCaller
	}
	if role == roleOperator && call.caller.Role != roleOperator {
		return probe.Errorf(probe.Refused, "%s is a viewer, and this takes an operator", call.caller.Name)
	}
	return nil
}

func (c *console) identify(r *http.Request) (identity, bool) {
	if s := c.sessions.find(r); s != nil {
		return s.identity, true
	}
	return c.checkCredentials(r)
}

func (c *console) checkCredentials(r *http.Request) (identity, bool) {
	if c.authenticator != nil {
		return c.askAuthenticator(r)
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	for _, token := range c.tokens {
		if strings.EqualFold(scheme, "Bearer") && sameSecret(given, string(token.Token)) {
			return identity{token.Name, cmp.Or(token.Role, roleViewer)}, true
		}
	}
	return identity{}, false
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// askAuthenticator does what confighttp would, which cannot let the pages and the sessions by.
func (c *console) askAuthenticator(r *http.Request) (identity, bool) {
	auth, sources := c.config.Server.Auth.Get(), r.Header.Clone()
	for name, values := range r.URL.Query() {
		if slices.Contains(auth.RequestParameters, name) {
			sources[name] = values
		}
	}
	ctx, err := c.authenticator.Authenticate(r.Context(), sources)
	if err != nil {
		return identity{}, false
	}
	caller := identity{auth.Config.AuthenticatorID.String(), roleOperator}
	if data := client.FromContext(ctx).Auth; data != nil {
		for _, key := range []string{"username", "subject"} {
			if name, ok := data.GetAttribute(key).(string); ok {
				caller.Name = name
			}
		}
	}
	if c.config.Operators != nil && !slices.Contains(c.config.Operators, caller.Name) {
		caller.Role = roleViewer
	}
	return caller, true
}
