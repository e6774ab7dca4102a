package record

import "github.com/otelcol-reflex/reflex/internal/topology"

const auditColumns = "logged_at, actor, action, request_id, subject, reason"

// Audit adds an entry to the trail for each subject.
func (t *Tx) Audit(entry topology.AuditLine, subjects ...string) error {
	rows := make([][]any, len(subjects))
	for i, subject := range subjects {
		rows[i] = []any{stamp(entry.Time), entry.Actor, entry.Action, entry.Request, storable(subject), storable(entry.Reason)}
	}
	return t.insert("rmq_audit", auditColumns, rows)
}

// Trail returns the latest entries, the newest first.
func (t *Tx) Trail(limit int) ([]topology.AuditLine, error) {
	line, lines := topology.AuditLine{Cluster: t.cluster}, []topology.AuditLine{}
	targets := []any{&line.ID, (*instant)(&line.Time), &line.Actor, &line.Action, &line.Request, &line.Subject, &line.Reason}
	err := t.each("SELECT id, "+auditColumns+" FROM rmq_audit WHERE cluster_name = ? ORDER BY id DESC LIMIT ?", []any{t.cluster, limit}, targets, func() error {
		lines = append(lines, line)
		return nil
	})
	return lines, err
}
