package kafka

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"io"
)

// A blob is a value of any size in a log. It is cut into records, whose keys hold the blob's
// random id, the record's place in it, and whether that is its last. One that was left unfinished is never seen.
const (
	chunkBytes  = 2 << 20
	blobIDBytes = 12
	blobKeySize = blobIDBytes + 4 + 1
)

// WriteBlob appends what write writes, and returns its size and the offset where it begins.
func (l Log) WriteBlob(ctx context.Context, write func(io.Writer) error) (offset, size int64, err error) {
	w := &blobWriter{ctx: ctx, log: l}
	_, _ = rand.Read(w.id[:]) // it never fails
	if err = write(w); err == nil {
		err = w.flush(1)
	}
	return w.offset, w.size, err
}

type blobWriter struct {
	ctx          context.Context
	log          Log
	id           [blobIDBytes]byte
	chunks       uint32
	chunk        []byte
	offset, size int64
}

func (w *blobWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), chunkBytes-len(w.chunk))
		if w.chunk, rest = append(w.chunk, rest[:n]...), rest[n:]; len(w.chunk) == chunkBytes {
			if err := w.flush(0); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (w *blobWriter) flush(last byte) error {
	record := w.log.Record(w.chunk)
	record.Key = append(binary.BigEndian.AppendUint32(w.id[:], w.chunks), last)
	if err := w.log.Client.Append(w.ctx, record); err != nil {
		return err
	}
	if w.chunks == 0 {
		w.offset = record.Offset
	}
	w.chunks, w.size, w.chunk = w.chunks+1, w.size+int64(len(w.chunk)), w.chunk[:0]
	return nil
}

// ReadBlobs hands visit each whole blob that the log holds now, in the order that they were finished.
// It returns the offset after them.
func (l Log) ReadBlobs(ctx context.Context, visit func([]byte) error) (next int64, err error) {
	type partial struct {
		chunks uint32
		data   []byte
	}
	open := map[string]partial{}
	return l.Read(ctx, func(record *Record) error {
		if len(record.Key) != blobKeySize {
			return nil
		}
		id := string(record.Key[:blobIDBytes])
		blob := open[id]
		if delete(open, id); binary.BigEndian.Uint32(record.Key[blobIDBytes:]) != blob.chunks {
			return nil // its beginning was trimmed away
		}
		if blob.data = append(blob.data, record.Value...); record.Key[blobKeySize-1] == 1 {
			return visit(blob.data)
		}
		open[id] = partial{chunks: blob.chunks + 1, data: blob.data}
		return nil
	})
}
