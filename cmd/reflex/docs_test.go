package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	updateDocs = flag.Bool("update-docs", false, "rewrite the output that the docs show; review the difference")
	fence      = regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"(\\S+)\")?\n(.*?)^```\n")
)

// TestDocs follows each page from the top: it saves each block that has a title under that name, and
// runs the commands in each console block, whose output must be what the page shows.
func TestDocs(t *testing.T) {
	for _, name := range []string{"tutorial.md", "cli.md", "events.md"} {
		t.Run(name, func(t *testing.T) {
			path, err := filepath.Abs("../../docs/" + name)
			require.NoError(t, err)
			page, err := os.ReadFile(path)
			require.NoError(t, err)
			t.Chdir(t.TempDir())
			commands := 0
			followed := fence.ReplaceAllStringFunc(string(page), func(block string) string {
				parts := fence.FindStringSubmatch(block)
				language, title, content := parts[1], parts[2], parts[3]
				if title != "" {
					require.NoError(t, os.WriteFile(title, []byte(content), 0o600))
				}
				if language != "console" {
					return block
				}
				var session strings.Builder
				for line := range strings.Lines(content) {
					if args, ok := strings.CutPrefix(line, "$ reflex "); ok {
						session.WriteString(line)
						run(strings.Fields(args), strings.NewReader(""), &session, &session)
						commands++
					}
				}
				return "```console\n" + session.String() + "```\n"
			})
			assert.NotZero(t, commands)
			if *updateDocs {
				require.NoError(t, os.WriteFile(path, []byte(followed), 0o600))
			} else {
				assert.Equal(t, string(page), followed)
			}
		})
	}
}
