package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/binding"
	"github.com/otelcol-reflex/reflex/internal/detector"
	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const (
	// maxRowBytes bounds the rows of one trial, which may each hold a whole window.
	maxRowBytes = 8 << 20
	maxNotes    = 20
)

var errNoRules = errors.New("this collector is running no rules just now, so there is nothing to try a draft beside")

// trial is a draft being run.
type trial struct {
	registry.Trial
	program    *epl.Program
	source     string
	deadline   *deadline
	counts     map[string]int
	lost, last int64 // every type that it reads is whole after the one time, and up to the other

	rows     []*match.Match // the latest
	rowBytes int64
	limit    int
}

// Try implements registry.Evidence.
func (k *Keeper) Try(ctx context.Context, draft registry.Draft) (*registry.Trial, error) {
	patience, end, err := k.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	var rules *evaluator.Rules
	settings, err := registry.DetectorSettings()
	if err != nil {
		return nil, err
	}
	clock := int64(never)
	for _, t := range k.followed() {
		t.read(func(e *evaluator.Evaluator) {
			running, successor := e.Rules()
			rules = cmp.Or(successor, running)
			clock = max(clock, e.Stage().Clock().Add(-e.Stage().Ahead()).UnixMilli())
		})
	}
	if rules == nil {
		return nil, errNoRules
	}
	t := &trial{
		source: cmp.Or(draft.Source, "draft.epl"), deadline: deadlineOf(patience),
		lost: never, last: math.MaxInt64, counts: map[string]int{}, limit: within(draft.Limit, 200),
	}
	if err := t.compile(rules, draft.Text); err != nil {
		return nil, err
	}
	if records := t.gather(&k.records); len(records) > 0 {
		t.run(records, min(clock, t.last), settings, k.limits.ScratchState)
	}
	return t.result(), ctx.Err()
}

func (t *trial) compile(rules *evaluator.Rules, text string) (err error) {
	sources := slices.Clone(rules.Sources())
	place := slices.IndexFunc(sources, func(s epl.Source) bool { return s.Name == t.source })
	if place < 0 {
		place, sources = len(sources), append(sources, epl.Source{Name: t.source})
	}
	sources[place].Text = text
	if t.program, err = rules.CompileAside(sources); err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(t.program.Rules()), func(rule *epl.Rule) bool { return rule.File != t.source })
	if !slices.ContainsFunc(own, func(rule *epl.Rule) bool { return rule.Emits }) {
		t.note("The draft has no statement that gives rows. Add a select without insert into.")
	}
	t.program.Narrow(own...)
	return nil
}

func (t *trial) note(format string, args ...any) {
	if len(t.Notes) < maxNotes {
		t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
	}
}

// gather returns the records to run, in time order. They span a time in which every type that the draft reads
// is whole: a start whose finish has been dropped would look overdue.
func (t *trial) gather(s *recordStore) (records []record) {
	lanes, used := s.copyLanes(func(string) bool { return true }), inputs(t.program)
	slices.SortFunc(lanes, func(a, b *lane) int { return cmp.Or(cmp.Compare(b.lost, a.lost), cmp.Compare(a.name, b.name)) })
	readsAny, readsShared := false, len(lanes) >= maxRecordLanes
	for name, schema := range used {
		readsAny = readsAny || schema.FromLog || schema.Builtin && name == epl.LogType
		readsShared = readsShared || len(name) > maxLaneName
	}
	for _, l := range lanes {
		if named := used[l.name] != nil; named || readsAny || readsShared && l.name == sharedLane {
			t.fitSpan(l, named)
			records = slices.AppendSeq(records, l.eachRecord)
			continue
		}
		for r := range l.eachRecord { // one lets the binder suggest this type, if the draft has misspelt it
			records = append(records, r)
			break
		}
	}
	records = slices.DeleteFunc(records, func(r record) bool { return r.millis() <= t.lost || r.millis() > t.last })
	slices.SortFunc(records, func(a, b record) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.serial, b.serial)) })
	return records
}

// fitSpan narrows the trial to where a lane is whole, if the draft names its type or finds events in it.
func (t *trial) fitSpan(l *lane, named bool) {
	beginsLater, endsSooner := l.lost > t.lost, l.missed != never && l.latest() < t.last
	if l.tooLarge > 0 {
		t.note("%s of over %d KiB are not kept: %d so far.", describeLane(l), maxRecordBytes>>10, l.tooLarge)
	}
	if !beginsLater && !endsSooner || !named && !t.yieldsEvents(l) {
		return
	}
	if beginsLater {
		t.lost = l.lost
		t.note("%s up to %s are no longer kept, so the draft ran from then on.", describeLane(l), timeText(t.lost))
	}
	if endsSooner {
		t.last = l.latest()
		t.note("%s came too fast to keep them all, so the draft ran only until %s.", describeLane(l), timeText(t.last))
	}
}

func describeLane(l *lane) string {
	if l.name == sharedLane {
		return "Log lines"
	}
	return fmt.Sprintf("Records of type %q", l.name)
}

func (t *trial) yieldsEvents(l *lane) (yields bool) {
	b := newRebinder(t.program)
	for r := range l.eachRecord {
		b.load(&r)
		if b.bind(func(*epl.Schema, []epl.Value) { yields = true }); yields || t.deadline.passed.Load() {
			break
		}
	}
	return yields
}

// run starts the clock at the first event, and stops it at the last or at the processor's own clock, whichever is later.
func (t *trial) run(records []record, clock int64, settings detector.Settings, stateLimit int64) {
	var engine *detector.Engine
	var at int64
	inTime, seen, b := true, map[string]bool{}, newRebinder(t.program)
	send := func(schema *epl.Schema, values []epl.Value) {
		if engine == nil {
			t.From = time.UnixMilli(at).UTC()
			engine = detector.NewEngine(t.program, settings, t.From, 0)
			engine.SetStateLimit(stateLimit)
			engine.Listen(t.onMatch)
			engine.OnNotice(func(n epl.Notice) { t.note("%s, in this trial: %s", n.Rule.Name, n.Text) })
		}
		if inTime = t.deadline.advance(engine, at); inTime {
			t.counts[schema.Name]++
			_ = engine.SendValues(schema, values) // a failure also comes as a notice
		}
	}
	for i := 0; i < len(records) && inTime; i++ {
		if uid := b.load(&records[i]); uid == "" || !seen[uid] {
			at, seen[uid] = records[i].millis(), true
			b.bind(send)
		}
		inTime = inTime && (i == len(records)-1 || !t.deadline.passed.Load())
	}
	if engine != nil {
		inTime = inTime && t.deadline.advance(engine, clock)
		t.Until = engine.Now()
	}
	if !inTime {
		t.Notes = append(t.Notes, "The trial took too long, and was stopped before the latest records.")
		return
	}
	for _, finding := range b.Findings() {
		if t.Total == 0 || finding.Kind == binding.NotConverted {
			t.note("Among the recent records, %s", finding.Message)
		}
	}
}

func (t *trial) onMatch(row *epl.Match) {
	if row.Rule.File != t.source {
		return
	}
	t.Total++
	m := match.FromRow(row)
	t.rows, t.rowBytes = append(t.rows, m), t.rowBytes+m.Size()
	for len(t.rows) > t.limit || t.rowBytes > maxRowBytes && len(t.rows) > 1 {
		t.rowBytes -= t.rows[0].Size()
		t.rows[0], t.rows = nil, t.rows[1:]
	}
}

func (t *trial) result() *registry.Trial {
	t.Rows, t.Types = []registry.Row{}, []registry.TypeCount{}
	for _, m := range t.rows {
		t.Rows = append(t.Rows, registry.RowOf(m))
	}
	used := inputs(t.program)
	for _, name := range sortedKeys(used) {
		if count := t.counts[name]; count > 0 || !used[name].Derived {
			t.Types, t.Events = append(t.Types, registry.TypeCount{Type: name, Events: count}), t.Events+count
		}
	}
	if t.Events == 0 && len(t.Notes) == 0 {
		t.note("No record that the draft reads has come since the collector started.")
	}
	t.Notes = append([]string{}, t.Notes...)
	return new(t.Trial)
}
