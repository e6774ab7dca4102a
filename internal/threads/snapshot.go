package threads

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
)

// The snapshot of one partition is that of package epl. That of several is this magic, the format's version, the
// count of steps, each partition's snapshot, each one's length, and their number. The numbers are 8 bytes each.
const (
	snapshotMagic   = "reflex-threads\n"
	snapshotVersion = 1
	numberBytes     = 8
)

// Snapshot is a copy of the rules' state in each partition.
type Snapshot struct {
	parts []*epl.Snapshot
	count uint64
}

// Snapshot is epl.Engine's. The detector is not part of it.
func (e *Engine) Snapshot() *Snapshot {
	s := &Snapshot{}
	e.each(func(p *partition) { s.parts = append(s.parts, p.Snapshot()) })
	s.count = e.count
	return s
}

// Partitions returns how many the engine had.
func (s *Snapshot) Partitions() int { return len(s.parts) }

// Rules adds up what the partitions hold of each rule.
func (s *Snapshot) Rules() []epl.SavedRule {
	sums := s.parts[0].Rules()
	for _, part := range s.parts[1:] {
		for i, rule := range part.Rules() {
			sums[i].StateBytes += rule.StateBytes
			sums[i].Matches += rule.Matches
			for kind, count := range rule.Records {
				sums[i].Records[kind] += count
			}
		}
	}
	return sums
}

// WriteTo implements io.WriterTo.
func (s *Snapshot) WriteTo(w io.Writer) (int64, error) {
	if len(s.parts) == 1 {
		return s.parts[0].WriteTo(w)
	}
	n, err := w.Write(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64([]byte(snapshotMagic), snapshotVersion), s.count))
	written := int64(n)
	var lengths []byte
	for i := 0; i < len(s.parts) && err == nil; i++ {
		var length int64
		length, err = s.parts[i].WriteTo(w)
		written, lengths = written+length, binary.LittleEndian.AppendUint64(lengths, uint64(length))
	}
	if err != nil {
		return written, err
	}
	n, err = w.Write(binary.LittleEndian.AppendUint64(lengths, uint64(len(s.parts))))
	return written + int64(n), err
}

// ReadSnapshot reads what WriteTo wrote. Its errors are those of epl.ReadSnapshot.
func ReadSnapshot(stored []byte) (*Snapshot, error) {
	s := &Snapshot{}
	parts, err := s.split(stored)
	s.parts = make([]*epl.Snapshot, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		s.parts[i], err = epl.ReadSnapshot(bytes.NewReader(parts[i]))
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) split(stored []byte) (parts [][]byte, err error) {
	rest, several := bytes.CutPrefix(stored, []byte(snapshotMagic))
	damaged := fmt.Errorf("%w: its partitions do not add up", epl.ErrDamaged)
	if !several {
		return [][]byte{stored}, nil
	} else if len(rest) < 3*numberBytes {
		return nil, damaged
	} else if version := binary.LittleEndian.Uint64(rest); version > snapshotVersion {
		return nil, fmt.Errorf("%w: its format is %d, and this release reads up to %d", epl.ErrNewerFormat, version, snapshotVersion)
	}
	s.count = binary.LittleEndian.Uint64(rest[numberBytes:])
	count, rest := binary.LittleEndian.Uint64(rest[len(rest)-numberBytes:]), rest[2*numberBytes:len(rest)-numberBytes]
	if count == 0 || count > uint64(len(rest)/numberBytes) {
		return nil, damaged
	}
	end := len(rest) - int(count)*numberBytes
	rest, lengths := rest[:end], rest[end:]
	for number := range slices.Chunk(lengths, numberBytes) {
		length := binary.LittleEndian.Uint64(number)
		if length > uint64(len(rest)) {
			return nil, damaged
		}
		parts, rest = append(parts, rest[:length]), rest[length:]
	}
	if len(rest) > 0 {
		return nil, damaged
	}
	return parts, nil
}

// Restore is detector.RestoreEngine for All partitions, or for one. If the program has another number of them than
// the snapshot, every rule starts empty, as in Reload.
func Restore(program *epl.Program, s *Snapshot, d *detector.Detector, partition int) (_ *Engine, changes epl.Changes, err error) {
	e := &Engine{limit: epl.DefaultStateLimit, count: s.count, lone: partition != All}
	engines := make([]*detector.Engine, min(len(s.parts), e.countFor(program)))
	for i := range engines {
		if e.fence(program); i > 0 {
			d = detector.New(d.Settings(), s.parts[i].Time().UnixMilli())
		}
		if engines[i], changes, err = detector.RestoreEngine(program, s.parts[i], d, max(i, partition)); err != nil {
			return nil, changes, err
		}
	}
	e.adopt(program, engines)
	return e, changes, nil
}
