//go:build integration && unix

package pages

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const overdue = `// Jobs that overrun.
@Severity('error') @Message('{name} on {node} overran; cancel it')
select s.job_id as job_id, s.name as name, s.host.name as node
from pattern [every s=job.start -> (timer:interval(s.estimate_seconds sec) and not job.complete(job_id = s.job_id))];`

func TestIntegrationARuleIsWrittenBoundToAnOperationAndExplained(t *testing.T) {
	s := newSite(t)
	_, jobs := s.agent("db-1")
	s.Click("Rules")
	s.Click("New rule")
	s.Fill("Name", "job overdue")

	// The editor places an error, and completes types and their properties.
	s.Fill("EPL", "select owner from job.start")
	s.See("has errors", "Line 1, column 8")
	s.Look("editor-error")
	s.Fill("EPL", "select * from job.st")
	s.Press("ar")
	s.See("job.startevent type")
	s.Press("t(estim")
	s.See("estimate_secondsdouble")
	s.Look("editor-completion")
	s.Press(kb.Tab)
	s.See("job.start(estimate_seconds)")

	// A draft outlives a reload.
	s.Fill("EPL", overdue)
	s.See("job_id string")
	s.visit("/new-rule")
	s.See("This is your unsaved draft", "// Jobs that overrun.")

	s.Click("Add an action")
	s.Choose("Exporter", "operation")
	s.Choose("Operation", "job_probe.cancel")
	s.See("job_id string filled by its column", "node string filled by its column")
	s.Choose("upload_result", "true")
	s.Look("add-action")
	s.Click("Add")
	s.See("cancel it') @Action(to='operation', call='job_probe.cancel', upload_result=true) select")
	s.Click("Save")
	s.See("Version 1, saved by token operator")

	s.job(jobs, "reindex", "1h")
	s.Click("Waiting")
	s.See("reindex", "not job.complete")
	s.Look("rule-waiting")

	backup := s.job(jobs, "backup", "2s")
	s.Click("Matches")
	s.See("backup on db-1 overran")
	require.EqualError(t, backup.Wait(), "exit status 143")
	s.Look("rule")
	s.Click("Why?")
	s.See("1 event behind it", "job.start", "name=backup", "Waited 2 s", "job overdue fired")
	s.Look("evidence-absence")
	s.visit("/actions?tab=audit")
	s.See("rule job overdue operation job_probe.cancel on db-1 ok")

	// An edit is tried on what has happened, and kept as a version.
	s.visit("/rules/job%20overdue")
	s.Click("Edit")
	s.Fill("EPL", "select name from job.start")
	s.Click("Try")
	s.See("2 matches in 2 events", "name=reindex")
	s.Look("editor-try")
	s.Click("Save")
	s.Click("Versions")
	s.See("Version 2 by", "Version 1 by", "// Jobs that overrun.")
	s.Look("rule-versions")
	s.Click("Export")
	assert.Contains(t, s.Downloaded("*.epl"), "@Name('job overdue')")

	s.Click("Pause")
	s.See("Are you sure?")
	s.Click("Pause")
	s.Click("Resume")
	s.See("job overdue is running")

	// A new rule does not silently replace one of the same name.
	s.Click("Copy")
	s.Fill("Name", "job overdue")
	s.Fill("EPL", "select job_id from job.start")
	s.See("job_id string")
	s.Click("Save")
	s.See("Not saved")
	s.Click("replace it")
	s.See("Version 3, saved")
	s.Click("Delete")
	s.See("Are you sure?")
	s.Click("Delete")
	s.See("slow_request", "job overdue is deleted")

	s.Click("Schemas")
	s.Click("New schema")
	s.Choose("Example", "Lines of a text log")
	s.Click("Save")
	s.See("FailedLogin written here", "ip string")
	s.Look("schema")
	s.Click("Write a rule on it")
	s.See("valid", "user string")

	for _, example := range []string{"An alert on a threshold", "Something that did not happen", "A summary by the quarter hour", "Errors in the logs"} {
		s.Fill("EPL", " ")
		s.SeeNo("Columns")
		s.Choose("Example", example)
		s.See("EPL valid", "Columns")
	}
}
