package webhookexporter

import (
	"strings"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
)

// Slack allows an incoming webhook one message a second, and asks for at most 4,000 characters in each.
// So the matches that have piled up meanwhile share a message.
const (
	slackRate       = 1
	slackMaxText    = 4000
	slackMaxMatches = 200
)

// Slack gives meaning to these three characters alone, and decodes these three entities alone.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func asSlack(batch []match.Delivery) (request, int, error) {
	text, n := matchtext.Truncate(slackLine(batch[0].Match), slackMaxText), 1
	for ; n < len(batch); n++ {
		line := slackLine(batch[n].Match)
		if len(text)+1+len(line) > slackMaxText {
			break
		}
		text += "\n" + line
	}
	body := matchtext.AppendQuoted([]byte(`{"text":`), slackEscaper.Replace(text))
	// Event text is not markup, names nobody, and must not have Slack fetch a URL to preview it.
	body = append(body, `,"mrkdwn":false,"link_names":false,"unfurl_links":false,"unfurl_media":false}`...)
	return request{key: keyOf(batch[:n]), contentType: jsonType, body: body}, n, nil
}

func slackLine(m *match.Match) string {
	if summary := summaryOf(m); summary != "" {
		return matchtext.Headline(m) + ": " + summary
	}
	return matchtext.Headline(m)
}

// summaryOf returns a match's message, or for want of one its columns.
func summaryOf(m *match.Match) string {
	if m.Message != "" {
		return m.Message
	}
	return string(matchtext.AppendColumns(nil, m.Columns))
}
