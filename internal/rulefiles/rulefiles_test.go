package rulefiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

func inDirectoryWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func TestFind(t *testing.T) {
	inDirectoryWith(t, map[string]string{
		"r/b.epl": "", "r/a.epl": "", "r/team/c.epl": "", "r/notes.txt": "", "r/.#a.epl": "", "r/..data/a.epl": "", "odd[1]/d.epl": "", "none/x.txt": "",
	})
	for patterns, want := range map[string]string{
		"r":                   "r/a.epl r/b.epl r/team/c.epl",
		"r/**/*.epl":          "r/a.epl r/b.epl r/team/c.epl",
		"./r/b.epl r/*.epl":   "./r/b.epl r/a.epl",
		"r/notes.txt odd[1]/": "r/notes.txt odd[1]/d.epl",
	} {
		paths, err := Find(strings.Fields(patterns), Extension)
		require.NoError(t, err)
		assert.Equal(t, want, filepath.ToSlash(strings.Join(paths, " ")), patterns)
	}
	for pattern, want := range map[string]string{"none": "none holds no .epl files", "x/*.epl": "x/*.epl matches no files", "gone.epl": "gone.epl"} {
		_, err := Find([]string{pattern}, Extension)
		assert.ErrorContains(t, err, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	inDirectoryWith(t, map[string]string{
		"plain.epl": "a\né", "bom.epl": "\ufeffa\r\né", "mac.epl": "a\ré", "utf16.epl": "\xff\xfea\x00\r\x00\n\x00\xe9\x00", "latin1.txt": "a\n\xe9",
	})
	sources, err := Load(".")
	require.NoError(t, err)
	require.Len(t, sources, 4)
	for _, source := range sources {
		assert.Equal(t, "a\né", source.Text, source.Name)
	}
	_, err = Load("latin1.txt")
	assert.ErrorContains(t, err, "latin1.txt:2: the text is not UTF-8")
}

func TestBundledSchemasAreDeclaredAndGiveWay(t *testing.T) {
	program, err := Compile([]epl.Source{{Name: "a.epl", Text: `create schema heartbeat(mine int);
		select mine from heartbeat; select host.name as node from job.start; select message from reflex.limit`}}, time.UTC)
	require.NoError(t, err)
	assert.True(t, program.Schema("job.start").Builtin)
	assert.False(t, program.Schema("heartbeat").Builtin)
}
