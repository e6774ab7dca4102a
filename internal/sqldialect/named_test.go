package sqldialect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBindNames(t *testing.T) {
	for _, c := range []struct {
		dialect                *Dialect
		statement, want, names string
	}{
		{postgres, `f(:a::int, :host.name, :a).x`, `f($1::int, $2, $3).x`, "a host.name a"},
		{postgres, `'it''s :x' ":x" $$ :x $$ E'\' :x' a[1:2] j ? 'k' :é`, `'it''s :x' ":x" $$ :x $$ E'\' :x' a[1:2] j ? 'k' $1`, "é"},
		{sqlite, "'\\' :a -- it's :x\n/* :x\n? */ :b", "'\\' ? -- it's :x\n/* :x\n? */ ?", "a b"},
		{mysql, "'\\' :x' `:x` @v := :a", "'\\' :x' `:x` @v := ?", "a"},
	} {
		got, names, err := c.dialect.BindNames(c.statement)
		require.NoError(t, err)
		assert.Equal(t, []string{c.want, c.names}, []string{got, strings.Join(names, " ")})
	}
	for _, statement := range []string{"SELECT $1", " "} {
		_, _, err := postgres.BindNames(statement)
		assert.Error(t, err)
	}
}

func FuzzBindNames(f *testing.F) {
	f.Add("select :a, ':b', \"c\" -- :d", "text")
	f.Fuzz(func(t *testing.T, statement, text string) {
		for _, dialect := range dialects {
			_, _, _ = dialect.BindNames(statement)
		}
		_, names, err := postgres.BindNames("select '" + strings.ReplaceAll(text, "'", "''") + "', " + postgres.Quote(text) + ", :only")
		require.NoError(t, err)
		require.Equal(t, []string{"only"}, names)
	})
}
