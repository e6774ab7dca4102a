// Package job runs a command as a watched job, and defines how that wrapper and job_probe talk.
//
// The wrapper keeps a WebSocket open to the probe. It sends a Report on each connection and another at the end.
// The probe sends Orders back. A final Report that cannot be delivered is left in the Spool.
package job

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

const (
	// DefaultEndpoint is where job_probe listens unless it is told otherwise.
	DefaultEndpoint = "localhost:8421"
	// Path is that of the wrappers' WebSocket.
	Path = "/v1/jobs"
	// SecretVariable gives a wrapper the secret of a job that the probe has submitted.
	SecretVariable = "REFLEX_JOB_SECRET"
	// TailSize is how much of a job's output is kept.
	TailSize = 8 << 10
	// MaxReport holds a tail in which every byte needs an escape.
	MaxReport = 8 * TailSize
	// MaxName is the length of a job's name, in bytes.
	MaxName = 256
)

// Report is all that a wrapper knows of its job.
type Report struct {
	// Secret is random. The job's id is its hash, so no one can choose an id, or speak for a job whose id they have seen.
	Secret   string        `json:"secret"`
	Name     string        `json:"name"`
	Estimate time.Duration `json:"estimate,omitempty"`
	Started  time.Time     `json:"started"`
	End      *End          `json:"end,omitempty"`
}

// ID returns the id of the job that has a secret.
func ID(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:12])
}

// End is how a job ended.
type End struct {
	Time      time.Time `json:"time"`
	ExitCode  *int32    `json:"exit_code,omitempty"`
	Cancelled bool      `json:"cancelled,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Output    *string   `json:"output,omitempty"`
}

// Order is a message from the probe.
type Order struct {
	// Recorded says that the job's end is safe with the probe.
	Recorded bool    `json:"recorded,omitempty"`
	Cancel   *Cancel `json:"cancel,omitempty"`
}

// Cancel asks a wrapper to end its job.
type Cancel struct {
	Grace  time.Duration `json:"grace"`
	Upload bool          `json:"upload"`
}
