// Package filestore keeps files in a directory or an S3 bucket, each under its hash.
package filestore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// Config is a `store` setting.
type Config struct {
	Directory string `mapstructure:"directory"`
	S3        *S3    `mapstructure:"s3"`
}

// Validate implements confmap's Validator.
func (c *Config) Validate() error {
	if (c.Directory == "") == (c.S3 == nil) {
		return errors.New("store needs either directory or s3")
	}
	return nil
}

// place is where files end up.
type place interface {
	// keep returns once the file is durable.
	keep(ctx context.Context, key string, file *File) (url string, err error)
}

// Store is safe for concurrent use.
type Store struct {
	spool string // where files are while they arrive; empty for the system's place
	place place
}

// Open makes a directory if need be. It does not call a bucket.
func (c *Config) Open(ctx context.Context) (*Store, error) {
	if c.S3 != nil {
		b, err := c.S3.open(ctx)
		return &Store{place: b}, err
	}
	d, err := openDirectory(c.Directory)
	return &Store{spool: d.spool(), place: d}, err
}

// File has arrived whole.
type File struct {
	SHA256      string
	Size        int64
	ContentType string // by its first bytes, not by what its sender says

	spooled *os.File
}

// Receive copies a file to disk, and never holds it in memory. The caller must Close it.
func (s *Store) Receive(content io.Reader) (*File, error) {
	if s.spool != "" { // a script that clears old files may remove empty directories too
		if err := os.MkdirAll(s.spool, 0o750); err != nil {
			return nil, err
		}
	}
	spooled, err := os.CreateTemp(s.spool, "reflex-upload-")
	if err != nil {
		return nil, err
	}
	f, hash := &File{spooled: spooled}, sha256.New()
	if f.Size, err = io.Copy(io.MultiWriter(spooled, hash), content); err != nil {
		f.Close()
		return nil, err
	}
	var head [512]byte
	n, _ := spooled.ReadAt(head[:], 0) // a short file gives io.EOF
	f.SHA256, f.ContentType = hex.EncodeToString(hash.Sum(nil)), http.DetectContentType(head[:n])
	return f, nil
}

// Close removes what Receive left. A file that was kept stays.
func (f *File) Close() {
	_ = f.spooled.Close()
	_ = os.Remove(f.spooled.Name())
}

const opaque = "application/octet-stream"

// extensions lists the types that a file is kept as. None of them runs scripts where a bucket is served on the web.
var extensions = map[string]string{
	"image/jpeg": ".jpg", "image/png": ".png", "image/gif": ".gif", "image/webp": ".webp", "image/bmp": ".bmp",
	"video/mp4": ".mp4", "video/webm": ".webm", "audio/wave": ".wav", "audio/mpeg": ".mp3",
	"application/pdf": ".pdf", "application/zip": ".zip", "application/x-gzip": ".gz", "text/plain": ".txt",
}

func (f *File) keptAs() (contentType, extension string) {
	media, _, _ := strings.Cut(f.ContentType, ";")
	if extension = extensions[media]; extension == "" {
		return opaque, ".bin"
	}
	return f.ContentType, extension
}

// Keep stores a file under its day and its hash, so nothing that a sender chooses is in the name, and a file that
// is sent again is kept once. After an error it may be called again.
func (s *Store) Keep(ctx context.Context, file *File, arrived time.Time) (url string, err error) {
	_, extension := file.keptAs()
	return s.place.keep(ctx, arrived.UTC().Format("2006/01/02/")+file.SHA256+extension, file)
}
