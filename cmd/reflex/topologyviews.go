package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

// view shows an answer to people.
type view func(*table, json.RawMessage) error

func showAs[T any](show func(*table, T) error) view {
	return func(t *table, value json.RawMessage) error {
		var answer T
		if err := json.Unmarshal(value, &answer); err != nil {
			return err
		}
		return show(t, answer)
	}
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func showClusters(t *table, clusters []topology.Overview) error {
	t.row("CLUSTER", "STATUS", "DIFFERENCES", "QUEUES", "EXCHANGES", "BINDINGS", "CHECKED", "ERROR")
	for _, c := range clusters {
		t.row(c.Cluster, string(c.Status), fmt.Sprint(c.Drift), fmt.Sprint(c.Queues), fmt.Sprint(c.Exchanges), fmt.Sprint(c.Bindings), localTime(c.Checked), c.Error)
	}
	return nil
}

// showReports fails on drift, and where there is nothing to compare: CI must not take that for agreement.
func showReports(t *table, reports []topology.Report) error {
	var unknown, drift error
	for _, r := range reports {
		switch r.Status {
		case topology.InSync:
			t.row(fmt.Sprintf("%s: no drift in %s, %s and %s", r.Cluster, count(r.Queues, "queue"), count(r.Exchanges, "exchange"), count(r.Bindings, "binding")))
		case topology.Drifted:
			drift = driftStatus
			t.row(r.Cluster + ": " + count(r.Drift, "difference"))
			t.row("ID", "CHANGE", "KIND", "VHOST", "NAME", "DETAIL")
			for _, d := range r.Differences {
				t.row(d.ID, string(d.Change), string(d.Kind), d.VHost, d.Name, d.Detail)
			}
		default:
			unknown = errReported
			t.row(r.Cluster + ": " + cmp.Or(r.Error, "there is no record yet; make one with `reflex topology adopt "+r.Cluster+"`"))
		}
		for _, b := range r.Bypasses {
			t.row(fmt.Sprintf("%s: the account %s may configure %s in vhost %s, without approval", r.Cluster, b.User, b.Configure, b.VHost))
		}
	}
	return cmp.Or(unknown, drift)
}

func showOutcomeOf(t *table, o topology.Outcome) error {
	if r := o.Request; r != nil {
		t.row(fmt.Sprintf("Request %d on %s is %s.", r.ID, r.Cluster, r.State))
		t.row(fmt.Sprintf("Filed by %s: %s", r.Requester, r.Reason))
		if r.Decider != "" {
			t.row(strings.TrimSuffix(fmt.Sprintf("Decided by %s: %s", r.Decider, r.Comment), ": "))
		}
		if o.Note == "" {
			o.Note = r.Error
		}
	} else if len(o.Edits)+len(o.Steps) == 0 {
		t.row("There was nothing to do.")
	}
	showLines(t, "In the record:", o.Edits)
	showLines(t, "On the broker:", o.Steps)
	if o.Note != "" {
		t.row(o.Note)
	}
	return nil
}

func showRepair(t *table, o topology.Outcome) error {
	if len(o.Differences) == 0 {
		t.row("There is nothing to repair.")
	}
	showLines(t, "`restore` would do this to the broker:", o.Steps)
	showLines(t, "`accept` would do this to the record:", o.Edits)
	if o.Note != "" {
		t.row(o.Note)
	}
	return nil
}

func showLines(t *table, title string, lines []topology.Line) {
	if len(lines) > 0 {
		t.row(title)
	}
	for _, line := range lines {
		t.row("  "+string(line.Action), string(line.Kind), line.VHost, line.Name, line.Detail+destruction(line))
	}
}

// destruction says what a step deletes, and how to confirm that.
func destruction(step topology.Line) string {
	if step.Confirm == "" {
		return ""
	}
	known := func(n *int64, noun string) string {
		if n == nil {
			return "any " + noun + "s"
		}
		return count(*n, noun)
	}
	text := "; deletes it"
	if step.Kind == topology.Queue {
		text += " with " + known(step.Messages, "message") + " and " + known(step.Consumers, "consumer")
	}
	return text + ": --confirm '" + strings.ReplaceAll(step.Confirm, "'", `'\''`) + "'"
}

func showRequests(t *table, requests []topology.RequestLine) error {
	t.row("NUMBER", "STATE", "FILED", "BY", "DECIDED BY", "REQUEST", "REASON")
	for _, r := range requests {
		t.row(fmt.Sprint(r.ID), string(r.State), localTime(r.Filed), r.Requester, r.Decider, r.Summary, r.Reason)
	}
	return nil
}

func showAudit(t *table, trail []topology.AuditLine) error {
	t.row("TIME", "WHO", "DID", "WHAT", "WHY")
	for _, entry := range trail {
		if entry.Request != 0 {
			entry.Action += fmt.Sprintf(" #%d", entry.Request)
		}
		t.row(localTime(entry.Time), entry.Actor, entry.Action, entry.Subject, entry.Reason)
	}
	return nil
}
