package management

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

// trialPrefix begins the name of a short-lived object that shows whether the broker takes some properties.
const trialPrefix = "reflex.trial."

// Refuses reports whether the broker found fault with an object, so that to ask again would not help.
func Refuses(err error) bool {
	return statusOf(err) == http.StatusBadRequest || errors.Is(err, errUnfit) || errors.Is(err, errNotBuiltIn)
}

var (
	errUnfit      = errors.New("it was not sent")
	errNotBuiltIn = errors.New("nobody can create that")
)

// address returns the path of an object, or of all the bindings between a binding's ends.
func address(key topology.Key) string {
	switch key.Kind {
	case topology.VHost:
		return path("vhosts", key.VHost)
	case topology.Binding:
		return path("bindings", key.VHost, "e", key.Name, string(key.DestinationType[:1]), key.Destination)
	default:
		return path(string(key.Kind)+"s", key.VHost, key.Name)
	}
}

// Apply takes a plan's steps, and returns those that it took and the first failure. After a step that the broker
// refuses it goes on creating, lest one bad object keep others missing, but it deletes nothing more.
// The broker says yes to some requests that it ignores, so the caller must read it again.
func (c *Client) Apply(ctx context.Context, plan topology.Plan) (taken topology.Plan, failure error) {
	w := writer{Client: c, listed: map[string]bool{}, paths: map[topology.Key]string{}}
	for _, step := range plan {
		if failure != nil && step.Action != topology.Create {
			continue
		}
		err := w.take(ctx, step)
		if err == nil {
			taken = append(taken, step)
			continue
		} else if failure == nil {
			failure = fmt.Errorf("cannot %s %s: %w", step.Action, step.Object.Key(), err)
		}
		if statusOf(err) == 0 && !Refuses(err) { // the broker has gone
			break
		}
	}
	return taken, failure
}

type writer struct {
	*Client
	vhosts []vhost // read when first needed
	// The bindings between two ends are listed once, however many of them go. A plan creates none after that.
	listed map[string]bool
	paths  map[topology.Key]string
}

func (w *writer) take(ctx context.Context, step topology.Step) error {
	if err := step.Object.Validate(); err != nil && step.Object.Kind != topology.VHost {
		return fmt.Errorf("%w: %w", errUnfit, err)
	}
	switch step.Action {
	case topology.Create:
		return w.create(ctx, step.Object)
	case topology.Delete:
		return w.delete(ctx, step.Object.Key())
	}
	// Nothing is deleted until the broker has shown that it would take the replacement.
	trial := *step.Object
	trial.Name = trialPrefix + topology.Digest(trial.Key(), trial.Summary())[:16] // the same after a crash, so none is left behind
	if err := w.create(ctx, &trial); err != nil {
		return fmt.Errorf("on trial: %w", err)
	}
	for _, key := range []topology.Key{trial.Key(), step.Object.Key()} {
		if err := w.delete(ctx, key); err != nil {
			return err
		}
	}
	return w.create(ctx, step.Object)
}

func (w *writer) create(ctx context.Context, o *topology.Object) error {
	method, properties := http.MethodPut, o.Properties()
	switch {
	case o.Kind == topology.Binding:
		method = http.MethodPost
	case o.Kind == topology.Queue && o.Type == topology.Classic:
		// The type is named only where it must be: an old broker refuses clients that declare a queue
		// without an argument that it was made with.
		if w.vhosts == nil {
			if err := w.get(ctx, "vhosts?disable_stats=true", &w.vhosts); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(w.vhosts, func(v vhost) bool {
			return v.Name == o.VHost && !slices.Contains([]string{"", "undefined", topology.Classic}, v.DefaultQueueType)
		}) {
			properties["arguments"] = o.Arguments.WithQueueType(topology.Classic)
		}
	}
	_, err := w.send(ctx, method, address(o.Key()), properties)
	if o.Kind == topology.Binding && statusOf(err) == http.StatusNotFound {
		// The record need not hold a built-in end, so a slip such as amq.topics shows only now.
		for _, end := range o.Key().Ends() {
			if end.BuiltIn() && statusOf(w.get(ctx, address(end)+"?disable_stats=true", &struct{}{})) == http.StatusNotFound {
				return fmt.Errorf("%w; %w", err, errNotBuiltIn)
			}
		}
	}
	return err
}

func (w *writer) delete(ctx context.Context, key topology.Key) error {
	target, err := address(key), error(nil)
	if key.Kind == topology.Binding {
		target, err = w.findBinding(ctx, key)
	}
	if err == nil {
		_, err = w.send(ctx, http.MethodDelete, target, nil)
	}
	if errors.Is(err, errNoBinding) || statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

var errNoBinding = errors.New("there is no such binding")

// findBinding returns a binding's own path, which holds a hash that only the broker can make.
func (w *writer) findBinding(ctx context.Context, key topology.Key) (string, error) {
	if between := address(key); !w.listed[between] {
		var bindings []struct {
			topology.Object
			PropertiesKey string `json:"properties_key"`
		}
		if err := w.get(ctx, between, &bindings); err != nil {
			return "", err
		}
		w.listed[between] = true
		for _, b := range bindings {
			b.Normalize(topology.Binding)
			// The broker unescapes this key once more, and its router would resolve one that is only dots.
			w.paths[b.Key()] = between + "/" + path(strings.ReplaceAll(b.PropertiesKey, ".", "%2E"))
		}
	}
	if target, found := w.paths[key]; found {
		return target, nil
	}
	return "", errNoBinding
}
