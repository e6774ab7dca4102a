package devicereceiver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/otelcol-reflex/reflex/internal/filestore"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

func (f *frontEnd) tooLarge() error {
	return fmt.Errorf("the upload is larger than max_upload_size, which is %d bytes", f.MaxUploadSize)
}

// keep stores a file, and returns the parcel of its event. The file itself passes through no queue.
func (s *session) keep(ctx context.Context, file *filestore.File, name string) (*parcel, error) {
	url, err := s.frontEnd.store.Keep(ctx, file, s.frontEnd.receiver.Clock.Now())
	if err != nil {
		return nil, err
	}
	p := s.parcel()
	p.stored = file.Size
	p.note = func(out *decoder.Output) {
		out.Event(fileEvent)
		out.String("url", url)
		out.String("sha256", file.SHA256)
		out.Int("size", file.Size)
		out.String("content_type", file.ContentType)
		if name != "" {
			out.String("name", shorten(name))
		}
	}
	return p, nil
}

// storeStream keeps all that a connection sends as one file.
func (s *session) storeStream(ctx context.Context, in io.Reader) error {
	content := bufio.NewReaderSize(in, smallRead)
	if _, err := content.Peek(1); errors.Is(err, io.EOF) { // a silent connection holds no file open
		return nil
	} else if err != nil {
		return err
	}
	return s.storeFile(ctx, io.LimitReader(content, s.frontEnd.MaxUploadSize+1))
}

// storeFrames keeps each of a parcel's frames as a file.
func (s *session) storeFrames(ctx context.Context, p *parcel) {
	defer p.recycle()
	start := 0
	for _, f := range p.frames {
		if data := p.data[start:f.end]; f.err == nil {
			_ = s.storeFile(ctx, bytes.NewReader(data)) // it gives a device.error, and the next file may do better
		} else {
			s.fail(data, f.err)
		}
		start = f.end
	}
}

// storeFile tries until the store takes the file, since TCP gives no way to ask the device to send it again.
func (s *session) storeFile(ctx context.Context, content io.Reader) error {
	f := s.frontEnd
	file, err := f.store.Receive(content)
	if err == nil {
		defer file.Close()
		if file.Size > f.MaxUploadSize {
			err = f.tooLarge()
		}
	}
	if err != nil {
		s.fail(nil, fmt.Errorf("a file is lost: %w", err))
		return err
	}
	for pauses, reported := newBackOff(), false; ; reported = true {
		p, err := s.keep(f.receiver.draining, file, "")
		if err == nil {
			s.send(p)
			return nil
		} else if !reported {
			s.fail(nil, fmt.Errorf("a file cannot be stored, and will be tried again: %w", err))
		}
		if !f.receiver.pause(ctx, pauses.NextBackOff()) {
			s.fail(nil, fmt.Errorf("a file is lost: %w", err))
			return err
		}
	}
}
