package console

import (
	_ "embed" // the API's description
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/otelcol-reflex/reflex/probe"
)

const (
	apiRoot      = "/api/v1"
	unauthorized = probe.Status("unauthorized")
)

//go:embed openapi.json
var openAPI []byte

// route is a part of the API. Viewers may use those whose method is GET.
type route struct {
	method, path string
	serve        func(r *http.Request, caller string) probe.Result
}

func (c *console) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+apiRoot+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(openAPI)
	})
	for _, route := range c.probeRoutes() {
		mux.HandleFunc(route.method+" "+apiRoot+route.path, func(w http.ResponseWriter, r *http.Request) {
			switch token, known := c.identify(r); {
			case !known:
				w.Header().Set("WWW-Authenticate", "Bearer")
				respond(w, probe.Failure(unauthorized, "the token is missing or wrong"))
			case route.method != http.MethodGet && token.Role != roleOperator:
				respond(w, probe.Failure(probe.Refused, "the token %s is a viewer's", token.Name))
			default:
				respond(w, route.serve(r, "token "+token.Name))
			}
		})
	}
	return c.guard(mux)
}

var statusCodes = map[probe.Status]int{
	probe.OK: http.StatusOK, probe.Invalid: http.StatusBadRequest, unauthorized: http.StatusUnauthorized,
	probe.Refused: http.StatusForbidden, probe.NotFound: http.StatusNotFound, probe.Limited: http.StatusTooManyRequests,
	probe.Offline: http.StatusServiceUnavailable, probe.Unknown: http.StatusGatewayTimeout, probe.Expired: http.StatusGatewayTimeout,
}

func respond(w http.ResponseWriter, result probe.Result) {
	code, listed := statusCodes[result.Status]
	if !listed {
		code = http.StatusBadGateway
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(result) // the client may have gone
}

// readBody decodes one JSON value, and leaves the target alone if there is no body.
func readBody(r *http.Request, value any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	err := decoder.Decode(value)
	if err == nil && decoder.More() {
		err = errors.New("more follows the first value")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return probe.Errorf(probe.Invalid, "the body is not the JSON that is expected: %w", err)
	}
	return nil
}
