package devicereceiver

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/sqldialect"
	"github.com/otelcol-reflex/reflex/probe/decoder"
)

const queryTimeout = 10 * time.Second

// row is a device in the table.
type row struct {
	id, frontEnd, address string
	unit                  *int
	enabled, heartbeat    sql.NullBool
	fault                 error
}

// table follows the devices' rows.
type table struct {
	*Table
	receiver *deviceReceiver
	dialect  *sqldialect.Dialect
	db       *sql.DB
	failure  error             // of the latest read
	faulty   map[faultKey]bool // the faults that have been reported, and last
}

type faultKey struct{ id, fault string }

// open reads the rows before any device is heard, so that each has its id from its first event.
func (t *table) open(ctx context.Context) (err error) {
	if t.dialect, err = sqldialect.Named(t.Driver); err != nil {
		return err
	} else if t.db, err = t.dialect.Open(string(t.DSN)); err != nil {
		return err
	}
	rows, err := t.read(ctx)
	if rejected, _ := t.dialect.Rejects(err); err != nil && (rejected || t.dialect.Embedded) {
		return err
	}
	for f, assigned := range t.assign(rows) { // follow reports the faults, once the queues are served
		f.rows.Store(assigned)
	}
	return nil
}

func (t *table) close() {
	if t.db != nil {
		_ = t.db.Close() // it was only read
	}
}

// follow applies the rows at each interval. While they cannot be read, those last read hold.
func (t *table) follow(ctx context.Context) {
	for more := true; more; more = t.receiver.pause(ctx, cmp.Or(t.Interval, defaultInterval)) {
		rows, err := t.read(ctx)
		if err == nil {
			t.apply(rows)
		} else if t.failure == nil && ctx.Err() == nil {
			t.receiver.Logger.Error("The devices' table cannot be read, so the rows last read hold", zap.Error(err))
			t.receiver.Emit(decoder.ErrorEvent.Name, map[string]any{"error": "the devices' table cannot be read: " + err.Error()})
		}
		t.failure = err
	}
}

func (t *table) read(ctx context.Context) (all []row, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	name := strings.Split(cmp.Or(t.Table.Table, "devices"), ".")
	for i := range name {
		name[i] = t.dialect.Quote(name[i])
	}
	rows, err := t.db.QueryContext(ctx, "SELECT * FROM "+strings.Join(name, "."))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := map[string]*sql.NullString{}, make([]any, len(columns))
	for i, column := range columns {
		cells[strings.ToLower(column)] = new(sql.NullString)
		targets[i] = cells[strings.ToLower(column)]
	}
	if cells["id"] == nil || cells["front_end"] == nil {
		return nil, sqldialect.Unfitf("the table needs the columns id and front_end, but has %s", strings.Join(columns, ", "))
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, rowOf(func(column string) string { return strings.TrimSpace(cmp.Or(cells[column], &sql.NullString{}).String) }))
	}
	slices.SortStableFunc(all, func(a, b row) int { return cmp.Or(strings.Compare(a.id, b.id), strings.Compare(a.address, b.address)) })
	return all, rows.Err()
}

// rowOf takes each cell as text, so that one bad cell spoils only its own row.
func rowOf(cell func(column string) string) row {
	r := row{id: cell("id"), frontEnd: cell("front_end"), address: cell("address")}
	for column, into := range map[string]*sql.NullBool{"enabled": &r.enabled, "heartbeat": &r.heartbeat} {
		if text := cell(column); text != "" && into.Scan(text) != nil {
			*into, r.fault = sql.NullBool{}, errors.New("enabled and heartbeat must be true, false or null")
		}
	}
	if text := cell("unit"); text != "" {
		unit, err := strconv.Atoi(text)
		if r.unit = &unit; err != nil {
			unit = -1
		}
	}
	return r
}

// assign sorts the rows by front end, and notes in each what is wrong with it. Other collectors' rows are left out.
func (t *table) assign(rows []row) map[*frontEnd]*assignment {
	named, assigned := map[string]*frontEnd{}, map[*frontEnd]*assignment{}
	for _, f := range t.receiver.frontEnds {
		if f.Name != "" {
			named[f.Name], assigned[f] = f, &assignment{map[string]row{}, map[string]row{}}
		}
	}
	for i := range rows {
		r, f := &rows[i], named[rows[i].frontEnd]
		if f == nil || r.enabled.Valid && !r.enabled.Bool {
			r.fault = nil
		} else if r.fault = cmp.Or(r.fault, assigned[f].check(r, f)); r.fault == nil {
			assigned[f].byID[r.id], assigned[f].byAddress[r.address] = *r, *r
		}
	}
	return assigned
}

func (a *assignment) check(r *row, f *frontEnd) error {
	_, calls := f.transport.(*caller)
	_, repeated := a.byID[r.id]
	switch other, taken := a.byAddress[r.address]; {
	case r.id == "" || repeated:
		return errors.New("each row needs an id of its own")
	case calls:
		return cmp.Or(checkAddress(r.address), checkUnit(r.unit))
	case taken && r.address != "":
		return fmt.Errorf("%q has the address %q too", other.id, r.address)
	}
	return nil
}

func (t *table) apply(rows []row) {
	assigned, listed := t.assign(rows), map[string]bool{}
	for _, a := range assigned {
		for id := range a.byID {
			listed[id] = true
		}
	}
	for f, a := range assigned {
		before := f.rows.Swap(a)
		for id, r := range before.byID {
			if !listed[id] {
				t.retire(f, r)
			}
		}
		for id := range a.byID {
			t.receiver.roster.connect(id, f, 0)
		}
		select {
		case f.assigned <- struct{}{}:
		default:
		}
	}
	faulty := map[faultKey]bool{}
	for _, r := range rows {
		if r.fault == nil {
			continue
		}
		key := faultKey{r.id, r.fault.Error()}
		if faulty[key] = true; !t.faulty[key] {
			i := slices.IndexFunc(t.receiver.frontEnds, func(f *frontEnd) bool { return f.Name == r.frontEnd })
			s := t.receiver.frontEnds[i].with(cmp.Or(r.id, r.address, r.frontEnd))
			faulty[key] = s.report(fmt.Errorf("its row is left out: %w", r.fault)) // a full queue is tried at the next read
		}
	}
	t.faulty = faulty
}

// retire takes a device off the list, and tells the failure detector not to miss it.
func (t *table) retire(f *frontEnd, r row) {
	t.receiver.roster.retire(r.id, t.receiver.Clock.Now())
	if r.beats(f) {
		f.with(r.id).note(func(out *decoder.Output) {
			out.Event(heartbeatEvent)
			out.String("source", r.id)
			out.Bool("leaving", true)
		})
	}
}

// beats reports whether a device feeds a heartbeat. One without a row does as its front end says.
func (r row) beats(f *frontEnd) bool {
	if r.heartbeat.Valid {
		return r.heartbeat.Bool
	}
	return f.Heartbeat
}
