package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/matchtext"
	"github.com/otelcol-reflex/reflex/internal/recent"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

func (c *console) matchRoutes() []route {
	return []route{
		newRoute("listMatches", http.MethodGet, "/matches", "List the latest matches, newest first", listMatches),
		newRoute("streamMatches", http.MethodGet, "/matches/live", "Stream matches, beginning with the latest", c.streamMatches).writing(eventStream),
		newRoute("explainMatch", http.MethodGet, "/matches/{uid}/evidence", "Show the events behind a recent match", explainMatch),
		newRoute("listAlerts", http.MethodGet, "/alerts", "List the alerts that are firing, newest first", listAlerts),
	}
}

func matchText(m *match.Match) string { return string(matchtext.AppendLine(nil, m)) }

type matchFilter struct {
	inProcessor
	Rule string `json:"rule,omitempty"`
}

func listMatches(_ *call, p matchFilter) ([]registry.Row, error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	matches, _ := book.Matches().Read(&recent.Cursor{Topic: p.Rule}, streamBatch)
	slices.Reverse(matches)
	return each(matches, registry.RowOf), nil
}

func (c *console) streamMatches(call *call, p matchFilter) (*news[registry.Row], error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	cursor := &recent.Cursor{Topic: p.Rule}
	return stream(c, call, func() news[registry.Row] {
		matches, missed := book.Matches().Read(cursor, streamBatch)
		return news[registry.Row]{each(matches, registry.RowOf), missed}
	})
}

type oneMatch struct {
	inProcessor
	UID string `json:"uid"`
}

func explainMatch(call *call, p oneMatch) (*registry.Explanation, error) {
	evidence, err := p.evidence()
	if err != nil {
		return nil, err
	}
	explanation, err := evidence.Why(call.context(), p.UID)
	if err == nil && call.caller.Role != roleOperator { // a record holds more than the rules read of it, perhaps a secret
		shown := *explanation
		shown.Events = each(shown.Events, func(e registry.Event) registry.Event { e.Record = nil; return e })
		explanation = &shown
	}
	return explanation, notFoundIf(err, registry.ErrMatchNotKept)
}

func notFoundIf(err, target error) error {
	if errors.Is(err, target) {
		return probe.Errorf(probe.NotFound, "%w", err)
	}
	return err
}

type alertListing struct {
	matchFilter
	listing
}

func listAlerts(call *call, p alertListing) ([]registry.Row, error) {
	book, err := p.rulebook()
	if err != nil {
		return nil, err
	}
	firing := slices.DeleteFunc(book.Firing(), func(m *match.Match) bool { return p.Rule != "" && m.Name != p.Rule })
	slices.Reverse(firing)
	return each(page(call, p.listing, firing, matchText), registry.RowOf), nil
}
