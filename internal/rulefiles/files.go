package rulefiles

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is far above any rule file (5,000 rules take about 1 MiB), and stops a log file
// that was named by mistake from being read whole.
const MaxFileBytes = 16 << 20

// Find lists the files that the patterns name, each once. A pattern is a file, a glob (with **
// for any depth), or a directory, which stands for the files under it that have one of the
// extensions. Globs and directories skip hidden names, such as editors' lock files and the ..data
// copy in a Kubernetes volume. A pattern that names no file is an error.
func Find(patterns []string, extensions ...string) ([]string, error) {
	var paths []string
	listed := map[string]bool{}
	for _, pattern := range patterns {
		matches, err := expand(pattern, extensions)
		if err != nil {
			return nil, err
		}
		slices.Sort(matches)
		for _, path := range matches {
			absolute, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			if !listed[absolute] {
				listed[absolute] = true
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func expand(pattern string, extensions []string) ([]string, error) {
	options := []doublestar.GlobOption{doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors()}
	info, err := os.Stat(pattern)
	switch {
	case err == nil && !info.IsDir():
		return []string{pattern}, nil
	case err == nil:
		matches, err := doublestar.Glob(os.DirFS(pattern), "**/*{"+strings.Join(extensions, ",")+"}", options...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		} else if len(matches) == 0 {
			return nil, fmt.Errorf("%s holds no %s files", pattern, strings.Join(extensions, " or "))
		}
		for i, match := range matches {
			matches[i] = filepath.Join(pattern, match)
		}
		return matches, nil
	case !strings.ContainsAny(pattern, "*?[{"):
		return nil, err
	}
	matches, err := doublestar.FilepathGlob(pattern, options...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	} else if len(matches) == 0 {
		return nil, fmt.Errorf("%s matches no files", pattern)
	}
	return matches, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText returns a file's text, without a byte-order mark and with Unix line ends.
func ReadText(path string) (string, error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(text) > MaxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxFileBytes>>20)
	}
	unix := lineEnds.Replace(string(text))
	for i, line := range strings.Split(unix, "\n") {
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("%s:%d: the text is not UTF-8; save the file as UTF-8", path, i+1)
		}
	}
	return unix, nil
}
