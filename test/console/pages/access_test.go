//go:build integration && unix

package pages

import (
	"net/url"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/otelcol-reflex/reflex/test/console/browser"
)

const hostile = `<img src=x onerror="alert(1)"></td><script>alert(2)</script><a href="javascript:alert(3)">&amp;</a>`

func TestIntegrationHostileTextStaysText(t *testing.T) {
	s := newSite(t)
	isText := func(texts ...string) {
		t.Helper()
		s.See(append(texts, hostile)...)
		assert.Zero(t, browser.Eval[int](s.Browser, `document.querySelectorAll("main img, main script, main b, a[href^=javascript]").length`))
	}
	s.send("Request", properties{"service": "=1+1", "route": hostile, "ms": 950.0, hostile: int64(9007199254740993)})
	s.send("heartbeat", properties{"source": hostile})
	s.send("Order", properties{"id": hostile, "total": 1.0}, properties{"id": hostile + "2", "total": 3.6e6})

	isText(hostile + " is slow")
	s.Look("hostile")
	s.Click("Why?", "slow_request")
	s.Click("The whole record")
	isText(hostile + "=9007199254740993") // which a JavaScript number would round
	s.visit("/rules/unpaid_order?tab=waiting")
	isText()
	s.visit("/peers")
	isText("Phi of " + hostile)
	s.visit("/actions?tab=dead&exporter=webhook/tickets")
	isText("<b>the project is archived</b>")
	s.await("/history?rule=slow_request&by=route", "1 match")
	isText()
	assert.Contains(t, browser.Eval[string](s.Browser, `document.querySelector(".chart").textContent`), hostile)
	s.Click("Export CSV")
	assert.Contains(t, s.Downloaded("*.csv"), "'=1+1")
	s.visit("/new-rule?text=" + url.QueryEscape("select `"+hostile+"` from Request"))
	isText("has errors")
	s.visit("/rules/" + url.PathEscape(hostile))
	isText()
}

func TestIntegrationAViewerSeesNoControls(t *testing.T) {
	s := newSite(t)
	s.agent("db-1")
	s.send("Order", properties{"id": "A-1", "total": 1.0})
	s.visit("/new-rule?name=mine&text=select+id+from+Order")
	s.Click("Save")
	s.See("Version 1")

	// Logging in leads back to the page that was asked for.
	s.Click("Log out")
	s.Fill("Token", "wrong")
	s.Press(kb.Enter)
	s.See("does not know that token")
	s.Look("login")
	s.Fill("Token", "viewer")
	s.Press(kb.Enter)
	s.See("wall (viewer)", "select id from Order")

	for path, text := range map[string]string{
		"/rules": "slow_request", "/rules/mine?tab=versions": "current", "/rules/mine/edit": "Viewers cannot edit",
		"/schemas": "Order", "/schemas/Order": "customer", "/actions?tab=dead&exporter=webhook/tickets": "Order A-1 was not paid",
		"/nodes?node=db-1": "job_probe", "/nodes?node=db-1&probe=host_probe": "interval 1s",
		"/nodes?node=db-1&probe=job_probe&tab=operations": "changes something",
	} {
		s.visit(path)
		s.See(text)
		assert.NotRegexp(t, `New|Edit|Save|Pause|Copy|Delete|Write|Resend|Discard|Load|Run cancel`,
			browser.Eval[string](s.Browser, `[...document.querySelectorAll("main .button")].map((b) => b.ariaLabel + b.innerText).join()`), path)
	}
}
