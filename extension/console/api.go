package console

import (
	"bytes"
	_ "embed" // the API's description
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"

	"github.com/klauspost/compress/gzhttp"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	apiRoot      = "/api/v1"
	unauthorized = probe.Status("unauthorized")
)

// openAPI is made from the routes by `go test -run TestOpenAPI -update`.
//
//go:embed openapi.json
var openAPI []byte

// route is a part of the API, with all that its description is made from.
type route struct {
	id, method, path, summary string
	role                      string // the least that may use it
	parameters                reflect.Type
	body                      reflect.Type // nil for none; eplText is plain text, and anything else JSON
	value                     reflect.Type // of the answer, or of each event of a stream
	media                     string       // of a success, if that is no JSON answer
	serve                     func(*call) (any, error)
}

// newRoute makes a route that takes the parameters P, from its path and query. Viewers may use it if its method is GET.
func newRoute[P, V any](id, method, path, summary string, serve func(*call, P) (V, error)) route {
	r := route{id: id, method: method, path: path, summary: summary, role: roleOperator, parameters: reflect.TypeFor[P](), value: reflect.TypeFor[V]()}
	if method == http.MethodGet {
		r.role = roleViewer
	}
	r.serve = func(c *call) (any, error) {
		var parameters P
		if err := c.readParameters(path, &parameters); err != nil {
			return nil, err
		}
		return serve(c, parameters)
	}
	return r
}

// none stands for no parameters, and *none for no value.
type none struct{}

func (r route) taking(body any) route { r.body = reflect.TypeOf(body); return r }

func (r route) openTo(role string) route { r.role = role; return r }

// writing marks a route that writes its own success.
func (r route) writing(media string) route { r.media = media; return r }

func (c *console) routes() []route {
	return slices.Concat(c.sessionRoutes(), c.overviewRoutes(), c.matchRoutes(), c.ruleRoutes(), c.schemaRoutes(), c.editorRoutes(),
		c.probeRoutes(), c.peerRoutes(), c.historyRoutes(), c.actionRoutes())
}

func (c *console) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+apiRoot+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(openAPI)
	})
	credentials := []string{sessionKeyParameter}
	if auth := c.config.Server.Auth; auth.HasValue() {
		credentials = append(credentials, auth.Get().RequestParameters...)
	}
	for _, route := range c.routes() {
		mux.HandleFunc(route.method+" "+apiRoot+route.path, func(w http.ResponseWriter, r *http.Request) {
			c.serve(route, &call{w: w, r: r, credentialParameters: credentials})
		})
	}
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		respond(w, failure(probe.Errorf(probe.NotFound, "the API has no %s %s; it is described at %s/openapi.json", r.Method, r.URL.Path, apiRoot)))
	})
	mux.Handle("/", gzhttp.GzipHandler(http.HandlerFunc(servePage)))
	return c.guard(mux)
}

func (c *console) serve(route route, call *call) {
	var value any
	err := c.admit(call, route.role)
	if err == nil {
		value, err = route.serve(call)
	}
	switch {
	case err != nil && call.begun:
		panic(http.ErrAbortHandler) // so that a file that was cut short does not pass for a whole one
	case err != nil:
		respond(call.w, failure(err))
	case route.media == "":
		respond(call.w, answer{Status: probe.OK, Value: value, Total: call.total})
	}
}

// answer is the body of every JSON response.
type answer struct {
	Status probe.Status `json:"status"`
	Value  any          `json:"value,omitempty"`
	Error  string       `json:"error,omitempty"`
	// Total is how many items a list has in all its pages.
	Total *int `json:"total,omitempty"`
	// Diagnostics place the errors of a rule that was refused.
	Diagnostics []diagnostic `json:"diagnostics,omitempty"`
}

func failure(err error) answer {
	if faults, ok := errors.AsType[epl.Diagnostics](err); ok {
		return answer{Status: probe.Invalid, Error: err.Error(), Diagnostics: each(faults, newDiagnostic)}
	}
	result := probe.ResultOf(nil, err)
	return answer{Status: result.Status, Error: result.Error}
}

var statusCodes = map[probe.Status]int{
	probe.OK: http.StatusOK, probe.Invalid: http.StatusBadRequest, unauthorized: http.StatusUnauthorized,
	probe.Refused: http.StatusForbidden, probe.NotFound: http.StatusNotFound, registry.Conflict: http.StatusConflict,
	probe.Limited: http.StatusTooManyRequests, probe.Offline: http.StatusServiceUnavailable,
	probe.Unknown: http.StatusGatewayTimeout, probe.Expired: http.StatusGatewayTimeout,
}

func respond(w http.ResponseWriter, a answer) {
	var body bytes.Buffer
	if err := json.NewEncoder(&body).Encode(a); err != nil {
		respond(w, failure(err))
		return
	}
	code, listed := statusCodes[a.Status]
	if !listed {
		code = http.StatusBadGateway
	} else if a.Status == unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(body.Bytes()) // the client may have gone
}

// each converts a list. The result is never nil, which JSON would show as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
