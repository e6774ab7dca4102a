package job

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const spoolSuffix = ".v1.json"

// Spool is a directory of final reports that wait for the probe. The probe reads it, if it can, and so does
// each later wrapper.
type Spool string

// DefaultSpool returns the spool for the probe at an endpoint: under $REFLEX_SPOOL, else in the user's cache.
func DefaultSpool(endpoint string) Spool {
	directory := os.Getenv("REFLEX_SPOOL")
	if directory == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		directory = filepath.Join(cache, "reflex", "jobs")
	}
	_, port, _ := net.SplitHostPort(endpoint) // the two sides may spell the host differently
	return Spool(filepath.Join(directory, port))
}

func (s Spool) put(report Report) error {
	if s == "" {
		return errors.New("there is no cache directory; set REFLEX_SPOOL")
	}
	text, err := json.Marshal(report)
	if err == nil {
		err = os.MkdirAll(string(s), 0o770)
	}
	if err != nil {
		return err
	}
	path := filepath.Join(string(s), ID(report.Secret))
	if err := os.WriteFile(path, text, 0o640); err != nil {
		return err
	}
	return os.Rename(path, path+spoolSuffix) // so that no reader sees half of it
}

// Drain removes each report that take accepts, and stops at the first that it does not.
func (s Spool) Drain(take func(Report) error) error {
	entries, _ := os.ReadDir(string(s)) // it is made when it is first needed
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), spoolSuffix) {
			continue
		}
		path := filepath.Join(string(s), entry.Name())
		var report Report
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &report) != nil || report.End == nil {
			continue // another reader has taken it, or it is no report
		}
		if err := take(report); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
