package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
)

// PlatformID is the probe through which the platform offers list, get, set, load, reconfigure and unload.
const PlatformID = "probe_platform"

// LocalNode names whichever node is asked.
const LocalNode = "local"

// Platform is the probe_platform extension, as other components see it.
type Platform interface {
	// Node returns this node's name.
	Node() string
	// Nodes lists this node, then the agents that are connected to it.
	Nodes() []Node
	// Do runs an operation on any of those nodes, if that node allows it.
	Do(ctx context.Context, request Request) Result
	// Restore gives a probe that is about to start the values that were written to it before.
	Restore(ctx context.Context, probe *Instance)
	// StartLoaded starts the probes that were loaded before, and lets more be loaded. Their events go to next.
	StartLoaded(ctx context.Context, next consumer.Logs) (stop func(context.Context), err error)
}

// FindPlatform returns the collector's platform, or nil if it has none.
func FindPlatform(host component.Host) Platform {
	for _, extension := range host.GetExtensions() {
		if platform, ok := extension.(Platform); ok {
			return platform
		}
	}
	return nil
}

// Node is a collector whose probes can be reached.
type Node struct {
	Name    string    `json:"name"`
	Local   bool      `json:"local"`
	Address string    `json:"address,omitempty"`
	Since   time.Time `json:"since"`
}

// Request asks for an operation.
type Request struct {
	Node      string         `json:"node,omitempty"` // empty for the local one
	Probe     string         `json:"probe"`
	Operation string         `json:"operation"`
	Arguments map[string]any `json:"arguments,omitempty"`
	// Caller says who asks, for the audit trail.
	Caller string `json:"caller"`
	// ReadOnly has the node refuse an operation that changes anything.
	ReadOnly bool `json:"read_only,omitempty"`
	// Key, if set, names the request for good: asked again, a node gives the first result.
	Key string `json:"key,omitempty"`
	// Issued is when the cause arose, and Expires is the time after which the operation must not begin.
	Issued  time.Time `json:"issued"`
	Expires time.Time `json:"expires"`
	// Timeout is how long it may run.
	Timeout time.Duration `json:"timeout"`
}

// Status says how a request ended.
type Status string

// The statuses. After OK, Failed and Unknown the operation has run, or may have; after the others it has not.
const (
	OK       Status = "ok"
	Failed   Status = "failed"
	Unknown  Status = "unknown" // a crash or a lost connection hid the outcome
	Refused  Status = "refused" // the node does not allow it
	Limited  Status = "limited" // too many, too fast
	Invalid  Status = "invalid"
	NotFound Status = "not_found"
	Offline  Status = "offline" // the node or the probe cannot be reached now
	Expired  Status = "expired"
	Withheld Status = "withheld" // its cause is not to be trusted
)

// Result is the outcome of a request.
type Result struct {
	Status Status          `json:"status"`
	Value  json.RawMessage `json:"value,omitempty"`
	Error  string          `json:"error,omitempty"`
	// Audited is the arguments as the node's audit trail has them, if the operation is one that changes something.
	Audited string `json:"audited,omitempty"`
	// Unanswered says that the node did not reply. To ask again with the same Key is safe, and may tell more.
	Unanswered bool `json:"-"`
}

type statusError struct {
	error
	status Status
}

func (e statusError) Unwrap() error { return e.error }

// Errorf returns an error that gives a request a status other than Failed.
func Errorf(status Status, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

// ResultOf makes a Result of what an operation returned.
func ResultOf(value any, err error) Result {
	var encoded []byte
	if err == nil {
		if encoded, err = json.Marshal(value); err == nil {
			return Result{Status: OK, Value: encoded}
		}
	}
	known := statusError{status: Failed}
	errors.As(err, &known)
	return Result{Status: known.status, Error: err.Error()}
}

// Failure returns the Result of a request that did not succeed.
func Failure(status Status, format string, args ...any) Result {
	return Result{Status: status, Error: fmt.Sprintf(format, args...)}
}
