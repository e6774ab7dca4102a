package filestore

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// abandonedAfter is the age at which a file that is still arriving is taken for what a crash left.
const abandonedAfter = 24 * time.Hour

// directory is an absolute path.
type directory string

func (d directory) spool() string { return filepath.Join(string(d), ".arriving") }

func openDirectory(path string) (directory, error) {
	path, err := filepath.Abs(path)
	d := directory(path)
	if err == nil {
		err = os.MkdirAll(d.spool(), 0o750)
	}
	if err != nil {
		return d, err
	}
	left, err := os.ReadDir(d.spool())
	for _, entry := range left {
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) > abandonedAfter {
			err = errors.Join(err, os.Remove(filepath.Join(d.spool(), entry.Name())))
		}
	}
	return d, err
}

func (d directory) keep(_ context.Context, key string, file *File) (string, error) {
	path := filepath.Join(string(d), filepath.FromSlash(key))
	if _, err := os.Stat(path); err != nil {
		if err := moveIn(file.spooled, path); err != nil {
			return "", err
		}
	}
	// Windows cannot sync a directory.
	for parent := filepath.Dir(path); runtime.GOOS != "windows"; parent = filepath.Dir(parent) {
		if err := syncDirectory(parent); err != nil {
			return "", err
		} else if parent == string(d) {
			break
		}
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String(), nil
}

func moveIn(spooled *os.File, path string) error {
	if err := errors.Join(spooled.Chmod(0o640), spooled.Sync()); err != nil && !errors.Is(err, os.ErrClosed) {
		return err
	}
	_ = spooled.Close() // it is synced, and Windows renames no open file
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.Rename(spooled.Name(), path)
}

func syncDirectory(path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	return opened.Sync()
}
