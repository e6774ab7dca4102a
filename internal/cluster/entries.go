package cluster

import (
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/otelcol-reflex/reflex/internal/journal"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// entryKind begins each record that the cluster writes. The numbers are stored: a changed record needs a new one.
type entryKind uint8

const (
	// In a partition's log.
	tickEntry entryKind = iota + 1
	parcelEntry
	answerEntry
	untakenEntry
	reportEntry
	editionEntry

	// In the other logs.
	rulesRecord
	documentRecord
	snapshotRecord
	deliveriesRecord
	messageRecord
)

func newRecord(kind entryKind) wire.Writer { return wire.Writer{byte(kind)} }

// openRecord returns the fields of a record that must be of one kind.
func openRecord(record []byte, kind entryKind) (*wire.Reader, error) {
	r := wire.NewReader(record)
	if found := entryKind(r.Uint()); found != kind {
		return nil, unknownKind(found)
	}
	return r, nil
}

func unknownKind(kind entryKind) error {
	if kind <= messageRecord {
		return wire.ErrMalformed
	}
	return fmt.Errorf("%w (a record of kind %d)", journal.ErrNewerFormat, kind)
}

// maxUnpacked is far above any rules or answer, and keeps a wrong length from taking all memory.
const maxUnpacked = 256 << 20

// pack shrinks text, since Kafka's limit on a record is on its size before Kafka's own compression.
func pack(data []byte) []byte { return s2.Encode(nil, data) }

func unpack(packed []byte) ([]byte, error) {
	if size, err := s2.DecodedLen(packed); err != nil || size > maxUnpacked {
		return nil, wire.ErrMalformed
	}
	return s2.Decode(nil, packed)
}

// edition is one version of the rules and settings, as the partitions' logs hold it.
type edition struct {
	number int64     // its offset in the log of editions
	from   time.Time // when it takes over, by the events' time
	nonce  string    // from which a state that begins with it takes its random id
	packed []byte    // an evaluator.Edition
}

func (e edition) entry() []byte {
	w := newRecord(editionEntry)
	w.Int(e.number)
	w.Int(e.from.UnixNano())
	w.Text(e.nonce)
	w.Bytes(e.packed)
	return w
}

func decodeEdition(r *wire.Reader) edition {
	return edition{number: r.Int(), from: time.Unix(0, r.Int()), nonce: r.Text(), packed: r.Bytes()}
}
