package logexporter

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/DeRuina/timberjack"
)

// Matches can quote any log line, so other users may not read them.
const (
	fileMode      = 0o640
	directoryMode = 0o750
)

// stream is an output that is neither synced nor rotated: standard output, a device or a pipe.
type stream struct{ file *os.File }

func (s stream) write(lines []byte) error {
	_, err := s.file.Write(lines)
	return err
}

func (s stream) Close() error {
	if s.file == os.Stdout {
		return nil
	}
	return s.file.Close()
}

// rotatedFile is an output in a regular file.
type rotatedFile struct {
	*timberjack.Logger
	path     string
	rotation Rotation
	written  fs.FileInfo // the file as the last write left it, or nil if that write failed
}

// openFile fails now, and not at the first match, if the path cannot be written.
func openFile(path string, rotation Rotation) (output, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || filepath.Dir(path) == "/dev" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		return stream{file}, err
	}
	file := &rotatedFile{path: path, rotation: rotation}
	return file, file.open()
}

func (f *rotatedFile) open() error {
	f.Logger = &timberjack.Logger{
		Filename: f.path, FileMode: fileMode,
		MaxSize: f.rotation.MaxMegabytes, MaxBackups: f.rotation.MaxBackups, MaxAge: f.rotation.MaxDays,
	}
	if err := os.MkdirAll(filepath.Dir(f.path), directoryMode); err != nil {
		return err
	}
	return endLastLine(f.path)
}

func (f *rotatedFile) write(lines []byte) error {
	if err := f.reopenIfChanged(); err != nil {
		return err
	}
	f.written = nil
	if _, err := f.Write(lines); err != nil {
		return err
	}
	if err := f.Sync(); err != nil {
		return err
	}
	f.written, _ = os.Stat(f.path)
	return nil
}

// reopenIfChanged starts afresh if the last write failed, or if someone has since moved, removed or
// truncated the file, as logrotate does. Otherwise matches would go to a file that nobody reads.
func (f *rotatedFile) reopenIfChanged() error {
	now, err := os.Stat(f.path)
	if err == nil && f.written != nil && os.SameFile(f.written, now) && f.written.Size() == now.Size() {
		return nil
	}
	return errors.Join(f.Close(), f.open())
}

// endLastLine creates the file, or ends a line that a crash or a full disk tore, lest it spoil the next.
func endLastLine(path string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	var last [1]byte
	if _, err = file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	return err
}
