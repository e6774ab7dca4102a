package epl

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/otelcol-reflex/reflex/epl/internal/result"
	"github.com/otelcol-reflex/reflex/epl/internal/run"
)

// A snapshot is its magic, its format's version, a gob of everything but the records, the records of each slab
// in the gob's order, and a CRC-32C of all that.
const (
	snapshotMagic   = "reflex-epl\n"
	snapshotVersion = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// The errors of ReadSnapshot.
var (
	ErrDamaged     = errors.New("the snapshot is damaged")
	ErrNewerFormat = errors.New("the snapshot was written by a newer release")
)

// Snapshot is a copy of all of an engine's state.
type Snapshot struct{ image *run.Image }

// SavedRule describes one rule's part of a snapshot.
type SavedRule struct {
	Name, Version string
	StateBytes    int64
	Matches       uint64
	Records       map[string]int // how many it keeps of each kind, such as "window rows"
}

// Changes lists, by name, what became of the rules' state in a restore or a reload.
type Changes struct{ Kept, Added, Edited, Removed []string }

// Snapshot copies the state, about as fast as memory allows. The copy may be written out on another goroutine.
// It must not be called from a listener.
func (e *Engine) Snapshot() *Snapshot { return &Snapshot{e.running.Image()} }

// Time returns the engine's clock when the snapshot was taken.
func (s *Snapshot) Time() time.Time { return time.UnixMilli(s.image.Now).UTC() }

// Rules describes what the snapshot holds. Rules that share one state report it under the first of them.
func (s *Snapshot) Rules() []SavedRule {
	var rules []SavedRule
	for _, unit := range s.image.Units {
		first := len(rules)
		for _, rule := range unit.Rules {
			rules = append(rules, SavedRule{Name: rule.Name, Version: rule.Version, Matches: rule.Serial, Records: map[string]int{}})
		}
		rules[first].StateBytes = unit.State.Bytes
		for _, slab := range unit.State.Slabs {
			if kind := slab.Kind(); kind != "" && slab.Live > 0 {
				rules[first].Records[kind] += int(slab.Live)
			}
		}
	}
	return rules
}

type countingWriter struct{ n int64 }

func (c *countingWriter) Write(p []byte) (int, error) {
	c.n += int64(len(p))
	return len(p), nil
}

// WriteTo writes the snapshot in a versioned, checksummed format.
func (s *Snapshot) WriteTo(w io.Writer) (int64, error) {
	sum, count := crc32.New(castagnoli), &countingWriter{}
	out := bufio.NewWriter(io.MultiWriter(w, sum, count)) // it keeps its first error for Flush
	_, _ = out.Write(binary.LittleEndian.AppendUint32([]byte(snapshotMagic), snapshotVersion))
	for _, unit := range s.image.Units {
		unit.State.Finish()
	}
	if err := gob.NewEncoder(out).Encode(s.image); err != nil {
		return count.n, err
	}
	for _, unit := range s.image.Units {
		for _, slab := range unit.State.Slabs {
			_, _ = out.Write(slab.Records())
		}
	}
	if err := out.Flush(); err != nil {
		return count.n, err
	}
	n, err := w.Write(sum.Sum(nil))
	return count.n + int64(n), err
}

// ReadSnapshot reads what WriteTo wrote.
func ReadSnapshot(r io.Reader) (*Snapshot, error) {
	var whole bytes.Buffer
	if _, err := io.Copy(&whole, r); err != nil {
		return nil, err
	}
	data, end := whole.Bytes(), whole.Len()-crc32.Size
	if end < len(snapshotMagic)+4 || !bytes.HasPrefix(data, []byte(snapshotMagic)) || crc32.Checksum(data[:end], castagnoli) != binary.BigEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	if version := binary.LittleEndian.Uint32(data[len(snapshotMagic):]); version > snapshotVersion {
		return nil, fmt.Errorf("%w: its format is %d, and this release reads up to %d", ErrNewerFormat, version, snapshotVersion)
	}
	rest, image := bytes.NewBuffer(data[len(snapshotMagic)+4:end]), &run.Image{}
	if err := gob.NewDecoder(rest).Decode(image); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	for _, unit := range image.Units {
		for i := range unit.State.Slabs {
			if !unit.State.Slabs[i].TakeRecords(rest.Next) {
				return nil, fmt.Errorf("%w: it ends early", ErrDamaged)
			}
		}
	}
	return &Snapshot{image}, nil
}

// Restore returns an engine that goes on from a snapshot. Each rule gets the state of the one with its Version;
// the others start empty.
func (p *Program) Restore(s *Snapshot) (*Engine, Changes, error) { return p.RestorePartition(0, s) }

// RestorePartition is Restore for one partition, from that partition's snapshot.
func (p *Program) RestorePartition(index int, s *Snapshot) (*Engine, Changes, error) {
	e := &Engine{}
	running := run.New(p.planned, (*observer)(e), run.Share{Index: index}, s.image.Now, DefaultStateLimit)
	changes, _ := p.restore(running, s.image)
	e.adopt(p, running)
	e.start()
	return e, changes, nil
}

// restore also returns, by the name that each was saved under, the rules that took over the saved states.
func (p *Program) restore(running *run.Engine, image *run.Image) (Changes, map[string]*Rule) {
	var changes Changes
	restored, heirs, orphans := running.Restore(image), map[string]*Rule{}, map[string]bool{}
	for _, rule := range p.rules {
		if name, ok := restored[rule.planned]; ok {
			heirs[name], changes.Kept = rule, append(changes.Kept, rule.Name)
		}
	}
	for _, unit := range image.Units {
		for _, saved := range unit.Rules {
			orphans[saved.Name] = heirs[saved.Name] == nil
		}
	}
	for _, rule := range p.rules {
		if _, ok := restored[rule.planned]; !ok && orphans[rule.Name] {
			changes.Edited, orphans[rule.Name] = append(changes.Edited, rule.Name), false
		} else if !ok {
			changes.Added = append(changes.Added, rule.Name)
		}
	}
	for _, unit := range image.Units {
		for _, saved := range unit.Rules {
			if orphans[saved.Name] {
				changes.Removed = append(changes.Removed, saved.Name)
			}
		}
	}
	return changes, heirs
}

// Reload switches to another program. Unchanged rules keep their state. The firing alerts of the others
// are resolved, with a reason. The old program's schemas can no longer be sent.
func (e *Engine) Reload(p *Program) (Changes, error) {
	old := e.running
	running := run.New(p.planned, (*observer)(e), old.Share, old.Clock.Now, old.Limit)
	changes, heirs := p.restore(running, old.Image())
	edited := map[string]bool{}
	for _, name := range changes.Edited {
		edited[name] = true
	}
	for _, rule := range e.program.rules {
		counts, _ := old.Counts(rule.planned)
		switch heir := heirs[rule.Name]; {
		case heir != nil:
			running.SetCounts(heir.planned, counts)
		case edited[rule.Name]:
			old.Resolve(rule.planned, result.ReasonEdited)
		default:
			old.Resolve(rule.planned, result.ReasonRemoved)
		}
	}
	e.adopt(p, running)
	e.start()
	return changes, nil
}
