//go:build integration && unix

// Package browser drives Chromium as a user would: by the words on the page, with real clicks and keys.
// A test fails if a page throws, logs an error or breaks its content security policy.
package browser

import (
	"context"
	_ "embed" // page.js
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = time.Minute

//go:embed page.js
var pageScript string

// Browser is one tab, in a profile of its own.
type Browser struct {
	t         testing.TB
	ctx       context.Context
	downloads string
}

// New starts Chromium, or the program in $CHROMIUM, until the test ends.
func New(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if path := os.Getenv("CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	b := &Browser{t: t, ctx: ctx, downloads: t.TempDir()}
	t.Cleanup(stopAllocator)
	require.NoError(t, chromedp.Do(ctx), "on Debian: apt-get install chromium")

	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			// Chromium logs every answer of 4xx too, and tests ask for some.
			refusal := message.Source == "network" && strings.Contains(message.URL, "/api/") && strings.Contains(message.Text, "status of 4")
			if err == nil && !refusal && (message.IsException() || message.Type == chromedp.ConsoleError) {
				t.Errorf("the browser reports: %s (%s)", message, message.URL)
			}
		}
	}()
	t.Cleanup(func() { stop(); <-read })

	_, err := chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads})
	require.NoError(t, err)
	return b
}

func (b *Browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// await calls a function of page.js until it gives something other than null.
func await[T any](b *Browser, function string, arguments ...any) T {
	b.t.Helper()
	encoded, err := json.Marshal(append([]any{}, arguments...))
	require.NoError(b.t, err)
	call := fmt.Sprintf("{%s; %s(...%s)}", pageScript, function, encoded)
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	for ctx.Err() == nil {
		// An error means that the page was being replaced.
		if found, err := chromedp.Run(ctx, chromedp.Evaluate[*T](call, chromedp.EvalAwaitPromise)); err == nil && found != nil {
			return *found
		}
		time.Sleep(50 * time.Millisecond)
	}
	b.t.Fatalf("%s%s found nothing on a page that reads:\n%s", function, encoded, b.Text())
	panic("unreachable")
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return value
}

// Open loads an address afresh.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// Text returns all that the page says, the editor included.
func (b *Browser) Text() string { return Eval[string](b, "{"+pageScript+"; pageText()}") }

// See waits until the page has each of the texts. Any run of white space counts as one space.
func (b *Browser) See(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		await[bool](b, "has", text, true)
	}
}

// SeeNo waits until the page lacks a text.
func (b *Browser) SeeNo(text string) {
	b.t.Helper()
	await[bool](b, "has", text, false)
}

// Click clicks the first link or button of this name. With within, it is the one nearest to that text.
func (b *Browser) Click(name string, within ...string) {
	b.t.Helper()
	b.click("a, button, summary", name, within)
}

func (b *Browser) click(selector, name string, within []string) {
	b.t.Helper()
	for hit := false; !hit; hit = await[bool](b, "landed") {
		point := await[[2]float64](b, "locate", selector, name, strings.Join(within, " "))
		b.do(chromedp.MouseClickXY(point[0], point[1]))
	}
}

// Fill replaces the text of the field or editor with this label.
func (b *Browser) Fill(label, text string) {
	b.t.Helper()
	b.click("input, textarea, [contenteditable]", label, nil)
	await[bool](b, "selectAll")
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

// Choose picks an option, by its value, from the list with this label.
func (b *Browser) Choose(label, value string) {
	b.t.Helper()
	await[bool](b, "choose", label, value)
}

// Press types keys, which may be those of chromedp's package kb.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// Downloaded waits for a file that matches the pattern, and returns its content.
func (b *Browser) Downloaded(pattern string) string {
	b.t.Helper()
	var paths []string
	require.EventuallyWithT(b.t, func(t *assert.CollectT) {
		paths, _ = filepath.Glob(filepath.Join(b.downloads, pattern)) // a bad pattern finds nothing
		assert.NotEmpty(t, paths)
	}, patience, 50*time.Millisecond)
	content, err := os.ReadFile(paths[0])
	require.NoError(b.t, err)
	return string(content)
}

// Resize sets the window's size, and the system's theme: light or dark.
func (b *Browser) Resize(width, height int64, theme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
	require.NoError(b.t, err)
}

// Look checks that the page fits a phone and a desktop. If $SCREENSHOTS names a folder, it saves pictures there.
func (b *Browser) Look(name string) {
	b.t.Helper()
	b.SeeNo("Loading…")
	folder, themes := os.Getenv("SCREENSHOTS"), []string{"light"}
	if folder != "" {
		themes = []string{"dark", "light"}
	}
	for _, width := range []int64{390, 1440} {
		for _, theme := range themes {
			b.Resize(width, 900, theme)
			assert.Zero(b.t, Eval[int](b, "{"+pageScript+"; overflow()}"), "%s scrolls sideways at %d pixels", name, width)
			if folder != "" {
				picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				require.NoError(b.t, err)
				require.NoError(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", name, width, theme)), picture, 0o600))
			}
		}
	}
}
