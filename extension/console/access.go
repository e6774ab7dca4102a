package console

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/client"

	"github.com/otelcol-reflex/reflex/probe"
)

// guard keeps other sites' pages out, whether they call across origins or point their own name at this address.
func (c *console) guard(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		if name := hostName(r.Host); !c.answersTo(name) {
			respond(w, probe.Failure(probe.Refused, "the host %q is not in console::allowed_hosts", name))
		} else if err := crossOrigin.Check(r); err != nil {
			respond(w, probe.Failure(probe.Refused, "%v", err))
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

// identify returns whose request it is. Whoever has passed an auth extension is an operator.
func (c *console) identify(r *http.Request) (Token, bool) {
	if c.config.Server.Auth.HasValue() {
		caller := Token{Name: c.config.Server.Auth.Get().Config.AuthenticatorID.String(), Role: roleOperator}
		if auth := client.FromContext(r.Context()).Auth; auth != nil {
			for _, key := range []string{"username", "subject"} {
				if name, ok := auth.GetAttribute(key).(string); ok {
					caller.Name = name
				}
			}
		}
		return caller, true
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	for _, token := range c.tokens {
		if strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(token.Token)) == 1 {
			return token, true
		}
	}
	return Token{}, false
}
