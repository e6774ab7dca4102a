package cepprocessor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const (
	storedFormat = 1
	// maxStoredBytes holds some 20,000 rules, and maxHistoryBytes thousands of their earlier versions.
	maxStoredBytes, maxHistoryBytes = 4 << 20, 1 << 20
	// versionOverhead is about what a version takes beside its text.
	versionOverhead = 128
	maxVersions     = 20
)

// storedRules is the sharedDocument: all that was written or paused in the console.
type storedRules struct {
	Format int `json:"format"`
	// Texts are by kind and name, with a slash between.
	Texts map[string]*storedText `json:"texts"`
	// Paused has, for a rule without @Name, its Version, since an edit of its file may give its name to another.
	Paused map[string]string `json:"paused"`
}

type storedText struct {
	Versions []registry.TextVersion `json:"versions"` // oldest first
	// NameAt is where, in the last of them, the statement begins that takes the text's name.
	NameAt *int `json:"name_at,omitempty"`
}

func decodeStoredRules(document []byte) (*storedRules, error) {
	stored := &storedRules{Format: storedFormat, Texts: map[string]*storedText{}, Paused: map[string]string{}}
	if len(document) == 0 {
		return stored, nil
	}
	err := json.Unmarshal(document, stored)
	for key, text := range stored.Texts {
		if text == nil || text.NameAt != nil && (*text.NameAt < 0 || *text.NameAt > len(text.latest().Text)) {
			err = fmt.Errorf("%s is damaged", key)
		}
	}
	if stored.Format != storedFormat {
		err = fmt.Errorf("they are of format %d, and this program reads %d", stored.Format, storedFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("the rules that were written in the console cannot be read: %w", err)
	}
	return stored, nil
}

func keyOf(id registry.TextID) string { return string(id.Kind) + "/" + id.Name }

func (t *storedText) latest() registry.TextVersion {
	if t == nil || len(t.Versions) == 0 {
		return registry.TextVersion{Deleted: true}
	}
	return t.Versions[len(t.Versions)-1]
}

// ids lists the texts that are not deleted: the schemas and then the rules, each by name.
func (s *storedRules) ids() (ids []registry.TextID) {
	for key, text := range s.Texts {
		if kind, name, _ := strings.Cut(key, "/"); !text.latest().Deleted {
			ids = append(ids, registry.TextID{Kind: registry.TextKind(kind), Name: name})
		}
	}
	slices.SortFunc(ids, func(a, b registry.TextID) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name))
	})
	return ids
}

var (
	// textName is safe in a path, a file's name, a comment and an EPL string.
	textName = regexp.MustCompile(`^[\pL\pN_]([\pL\pM\pN_. -]{0,126}[\pL\pM\pN_])?$`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// write adds the version that a Put or a Delete makes.
func (s *storedRules) write(change registry.Change, now time.Time) error {
	key := keyOf(change.TextID)
	latest := s.Texts[key].latest()
	standing := latest.Version
	if latest.Deleted {
		standing = 0
	}
	next := registry.TextVersion{Version: latest.Version + 1, Time: now.UTC(), By: change.By, Text: lineEnds.Replace(change.Text), Deleted: change.Verb == registry.Delete}
	switch {
	case next.Deleted && latest.Deleted:
		return probe.Errorf(probe.NotFound, "nothing called %q was written in the console", change.Name)
	case !textName.MatchString(change.Name):
		return probe.Errorf(probe.Invalid, "%q cannot be a name: use up to 128 letters, digits and _, with spaces, . or - between them", change.Name)
	case change.IfVersion != nil && *change.IfVersion != standing && latest.Deleted:
		return probe.Errorf(registry.Conflict, "%s has been deleted", change.Name)
	case change.IfVersion != nil && *change.IfVersion != standing:
		return probe.Errorf(registry.Conflict, "%s is at version %d, by %s", change.Name, standing, latest.By)
	case !next.Deleted && !latest.Deleted && next.Text == latest.Text:
		return nil
	}
	text := cmp.Or(s.Texts[key], &storedText{})
	s.Texts[key] = &storedText{Versions: append(text.Versions[max(0, len(text.Versions)+1-maxVersions):], next)}
	return s.bound()
}

// bound forgets the oldest history that is past its limit.
func (s *storedRules) bound() error {
	type old struct {
		text  *storedText
		time  time.Time
		bytes int
	}
	var history []old
	var standingBytes, historyBytes int
	for _, text := range s.Texts {
		for i, version := range text.Versions {
			if bytes := len(version.Text) + versionOverhead; i == len(text.Versions)-1 && !version.Deleted {
				standingBytes += bytes
			} else {
				history, historyBytes = append(history, old{text, version.Time, bytes}), historyBytes+bytes
			}
		}
	}
	if standingBytes > maxStoredBytes {
		return probe.Errorf(probe.Invalid, "what is written in the console would be over %d MiB; export some of it to a rule file", maxStoredBytes>>20)
	}
	slices.SortStableFunc(history, func(a, b old) int { return a.time.Compare(b.time) })
	for ; historyBytes > maxHistoryBytes; history = history[1:] {
		history[0].text.Versions, historyBytes = history[0].text.Versions[1:], historyBytes-history[0].bytes
	}
	maps.DeleteFunc(s.Texts, func(_ string, text *storedText) bool { return len(text.Versions) == 0 })
	return nil
}
