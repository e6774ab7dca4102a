package distribution

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock  = regexp.MustCompile("(?ms)^```.*?^```$")
	codeSpan   = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(([^)#\s]*)#?([^)\s]*)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	unanchored = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(string(read(t, page)), "")
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(unanchored.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

func TestRelativeLinksResolve(t *testing.T) {
	repository, links := os.DirFS(root), 0
	require.NoError(t, fs.WalkDir(repository, ".", func(page string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if page == ".git" || entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if path.Ext(page) != ".md" {
			return nil
		}
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			file, anchor, target := found[1], found[2], page
			if strings.Contains(file, "://") {
				continue
			}
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			links++
			if _, err := fs.Stat(repository, target); assert.NoError(t, err, "a link in %s", page) && anchor != "" {
				assert.Contains(t, anchors(t, target), anchor, "a link from %s to %s", page, target)
			}
		}
		return nil
	}))
	assert.NotZero(t, links)
}
