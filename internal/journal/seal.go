package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// Every stored value is sealed: its content, then the format's version, then a CRC-32C of both.
const (
	formatVersion = 1
	sealSize      = 5
)

// ErrNewerFormat is returned for state that a later release wrote. Such state is left untouched.
var ErrNewerFormat = errors.New("the state was written by a newer release of Reflex")

var (
	errMissing  = errors.New("it is missing")
	errChecksum = errors.New("its checksum is wrong")
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
)

func seal(content []byte) []byte {
	content = append(content, formatVersion)
	return binary.LittleEndian.AppendUint32(content, crc32.Checksum(content, castagnoli))
}

func unseal(stored []byte) ([]byte, error) {
	if stored == nil {
		return nil, errMissing
	}
	end := len(stored) - sealSize
	if end < 0 || crc32.Checksum(stored[:end+1], castagnoli) != binary.LittleEndian.Uint32(stored[end+1:]) {
		return nil, errChecksum
	}
	if stored[end] != formatVersion {
		return nil, fmt.Errorf("%w (format %d, not %d)", ErrNewerFormat, stored[end], formatVersion)
	}
	return stored[:end], nil
}

// Damage describes a stored value that could not be read.
type Damage struct {
	Key      string
	SetAside string // the key that now holds its bytes, or "" if it was missing
	Cause    error
}

func (d Damage) Error() string {
	if d.SetAside == "" {
		return fmt.Sprintf("stored value %q is damaged: %v", d.Key, d.Cause)
	}
	return fmt.Sprintf("stored value %q is damaged: %v; it is kept as %q", d.Key, d.Cause, d.SetAside)
}

// DamagedPrefix begins the keys of values that were set aside.
const DamagedPrefix = "damaged/"

// setAside copies a damaged value to a key that nothing overwrites or truncates.
func setAside(ctx context.Context, client storage.Client, damaged *storage.Operation, cause error) (Damage, error) {
	damage := Damage{Key: damaged.Key, Cause: cause}
	if damaged.Value != nil {
		damage.SetAside = asideKey(damaged)
	}
	return damage, copyAside(ctx, client, damaged)
}

func copyAside(ctx context.Context, client storage.Client, fetched ...*storage.Operation) error {
	var ops []*storage.Operation
	for _, op := range fetched {
		if op.Value != nil {
			ops = append(ops, storage.SetOperation(asideKey(op), op.Value))
		}
	}
	if err := client.Batch(ctx, ops...); err != nil {
		return fmt.Errorf("setting damaged state aside: %w", err)
	}
	return nil
}

func asideKey(fetched *storage.Operation) string {
	return fmt.Sprintf("%s%s/%08x", DamagedPrefix, fetched.Key, crc32.ChecksumIEEE(fetched.Value))
}
