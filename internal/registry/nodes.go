package registry

import "github.com/otelcol-reflex/reflex/probe"

// NodeDescription is the answer of the platform's describe operation.
type NodeDescription struct {
	Name string `json:"name"`
	// Allow has the patterns, as of file names, of the operations and attributes that may change something there.
	Allow []string `json:"allow"`
	// CanLoad is false if it has no dynamic_probe receiver.
	CanLoad bool `json:"can_load"`
	// Loadable are the probes of its catalog, and the types that work with their defaults, unless they run already.
	Loadable []probe.Description `json:"loadable"`
}
