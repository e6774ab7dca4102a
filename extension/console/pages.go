package console

import (
	"bytes"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/zeebo/xxh3"
)

const bundleRoot = "web/dist"

//go:embed web/dist
var bundle embed.FS

// servePage needs no token, since the pages hold no data. Any path that is no file of theirs is one of their views.
func servePage(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the API is under "+apiRoot, http.StatusMethodNotAllowed)
		return
	}
	name := bundleRoot + path.Clean(r.URL.Path)
	content, err := bundle.ReadFile(name)
	if err != nil {
		if path.Dir(r.URL.Path) == "/" && path.Ext(name) != "" { // as an old release's script
			http.NotFound(w, r)
			return
		}
		name = bundleRoot + "/index.html"
		content, _ = bundle.ReadFile(name) // a test sees to it
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, xxh3.Hash(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
