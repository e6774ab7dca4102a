// Package statedir reads what cep processors have saved in a file_storage directory, and changes nothing there.
package statedir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/journal"
)

// Processor is one processor's state, as it would be recovered.
type Processor struct {
	ID       string
	State    *evaluator.Evaluator // nil if none can be recovered
	Recovery journal.Recovery
	SetAside []string // the keys of values that earlier starts found damaged
}

// file_storage names a file by the component's kind, type and name and the storage's name,
// with ~ and four hexadecimal digits for an unusual character.
var (
	fileName = regexp.MustCompile(`^processor_cep_(.*)_(?:` + journal.LogStorage + `|` + journal.SnapshotStorage + `)$`)
	escape   = regexp.MustCompile(`~[0-9A-F]{4}`)
)

// Read recovers, in memory, the state of each processor that has any in dir. A collector may be running.
func Read(ctx context.Context, dir string) ([]Processor, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if found := fileName.FindStringSubmatch(entry.Name()); found != nil && !slices.Contains(names, found[1]) {
			names = append(names, found[1])
		}
	}
	if names == nil {
		return nil, fmt.Errorf("%s holds no state of a cep processor; name the `directory` of the file_storage extension", dir)
	}
	processors := make([]Processor, len(names))
	for i, name := range names {
		if err := processors[i].read(ctx, dir, name); err != nil {
			return nil, err
		}
	}
	return processors, nil
}

func (p *Processor) read(ctx context.Context, dir, name string) (err error) {
	p.ID = strings.TrimSuffix("cep/"+escape.ReplaceAllStringFunc(name, func(code string) string {
		character, _ := strconv.ParseInt(code[1:], 16, 32) // the pattern admits only digits
		return string(rune(character))
	}), "/")

	// The log goes first: a snapshot that is newer than it is still a state that the processor had.
	var entries, snapshots journal.Memory
	prefix := filepath.Join(dir, "processor_cep_"+name+"_")
	if err := p.load(ctx, prefix+journal.LogStorage, &entries); err != nil {
		return err
	}
	if err := p.load(ctx, prefix+journal.SnapshotStorage, &snapshots); err != nil {
		return err
	}
	state := new(evaluator.Evaluator)
	if p.Recovery, err = journal.NewStore(&entries, &snapshots).Recover(ctx, state); p.Recovery.Restored {
		p.State = state
	}
	return err
}

// load reads a copy of the file, since a running collector locks the file itself.
func (p *Processor) load(ctx context.Context, path string, into *journal.Memory) (err error) {
	copied, err := os.CreateTemp("", "reflex-state-")
	if err != nil {
		return err
	}
	defer os.Remove(copied.Name())
	if err = errors.Join(copyAtRest(copied, path), copied.Close()); errors.Is(err, os.ErrNotExist) {
		return nil // recovery reports it
	} else if err != nil {
		return err
	}

	// bbolt trusts its pages, and panics or faults on damaged ones.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s is damaged: %w", path, err)
		}
	}()
	db, err := bbolt.Open(copied.Name(), 0o600, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			return bucket.ForEach(func(key, value []byte) error {
				if bytes.HasPrefix(key, []byte(journal.DamagedPrefix)) {
					p.SetAside = append(p.SetAside, string(key))
					return nil
				}
				return into.Set(ctx, string(key), value)
			})
		})
	})
}

// copyAtRest copies a bbolt file between two of its commits, each of which changes its first two pages.
func copyAtRest(to *os.File, path string) error {
	const attempts = 20
	from, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	defer from.Close()
	meta := func() []byte {
		pages, _ := io.ReadAll(io.NewSectionReader(from, 0, 2*int64(os.Getpagesize()))) // the copy meets the same error
		return pages
	}
	for range attempts {
		before := meta()
		if _, err := io.Copy(io.NewOffsetWriter(to, 0), io.NewSectionReader(from, 0, 1<<62)); err != nil {
			return err
		}
		if bytes.Equal(before, meta()) {
			return nil
		}
	}
	return fmt.Errorf("%s changes too fast to be read; stop the collector, or try when it is less busy", path)
}
