package record

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

// Request is a proposed change to a cluster's record.
type Request struct {
	topology.RequestLine
	Edits []topology.Edit
	// Confirmed names what its approver has agreed to destroy.
	Confirmed []string
}

// ErrOvertaken says that someone else has moved a request on.
var ErrOvertaken = errors.New("the request has been decided meanwhile")

const requestColumns = "id, cluster_name, state, summary, requester, reason, filed_at, decider, comment, error"

func requestFields(r *topology.RequestLine) []any {
	return []any{&r.ID, &r.Cluster, &r.State, &r.Summary, &r.Requester, &r.Reason, (*instant)(&r.Filed), &r.Decider, &r.Comment, &r.Error}
}

// File adds a request, and gives it its id.
func (t *Tx) File(r *Request) error {
	edits, err := json.Marshal(r.Edits)
	if err != nil {
		return err
	}
	statement := `INSERT INTO rmq_requests (cluster_name, state, summary, requester, reason, filed_at, edits, decider, comment, error, confirmed)
		VALUES (?, ?, ?, ?, ?, ?, ?, '', '', '', 'null')`
	arguments := []any{t.cluster, string(r.State), storable(r.Summary), r.Requester, storable(r.Reason), stamp(r.Filed), string(edits)}
	if t.store.driver == "postgres" {
		return t.each(statement+" RETURNING id", arguments, []any{&r.ID}, func() error { return nil })
	}
	var result sql.Result
	if result, err = t.exec(statement, arguments...); err == nil {
		r.ID, err = result.LastInsertId()
	}
	return err
}

// Advance saves a request, unless it has left the state in which it was read.
func (t *Tx) Advance(r *Request, from topology.State) error {
	edits, err := json.Marshal(r.Edits)
	if err != nil {
		return err
	}
	confirmed, _ := json.Marshal(r.Confirmed) // strings always can be
	result, err := t.exec("UPDATE rmq_requests SET state = ?, decider = ?, comment = ?, error = ?, edits = ?, confirmed = ? WHERE id = ? AND state = ?",
		string(r.State), r.Decider, storable(r.Comment), storable(r.Error), string(edits), string(confirmed), r.ID, string(from))
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err == nil && changed == 0 && r.State != from { // MySQL does not count a row that is left as it was
		return ErrOvertaken
	}
	return failed(err)
}

// Request returns the request with an id, of whichever cluster, or nil.
func (t *Tx) Request(id int64) (*Request, error) {
	found, err := t.wholeRequests("id = ?", id)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Unfinished returns the approved requests, the oldest first.
func (t *Tx) Unfinished() ([]*Request, error) {
	return t.wholeRequests("cluster_name = ? AND state = ?", t.cluster, string(topology.Approved))
}

func (t *Tx) wholeRequests(condition string, arguments ...any) (found []*Request, err error) {
	var line topology.RequestLine
	var edits, confirmed []byte
	query := "SELECT " + requestColumns + ", edits, confirmed FROM rmq_requests WHERE " + condition + " ORDER BY id"
	err = t.each(query, arguments, append(requestFields(&line), &edits, &confirmed), func() error {
		r := &Request{RequestLine: line}
		if err := errors.Join(json.Unmarshal(edits, &r.Edits), json.Unmarshal(confirmed, &r.Confirmed)); err != nil {
			return fmt.Errorf("the row of rmq_requests with id %d: %w", line.ID, err)
		}
		found = append(found, r)
		return nil
	})
	return found, err
}

// Requests returns the latest requests, in one state if that is given. Those that wait for something come first.
func (t *Tx) Requests(state topology.State, limit int) ([]topology.RequestLine, error) {
	condition, arguments := "cluster_name = ?", []any{t.cluster}
	if state != "" {
		condition, arguments = condition+" AND state = ?", append(arguments, string(state))
	}
	query := "SELECT " + requestColumns + " FROM rmq_requests WHERE " + condition + " ORDER BY state IN ('pending', 'approved') DESC, id DESC LIMIT ?"
	var line topology.RequestLine
	lines := []topology.RequestLine{}
	err := t.each(query, append(arguments, limit), requestFields(&line), func() error {
		lines = append(lines, line)
		return nil
	})
	return lines, err
}
