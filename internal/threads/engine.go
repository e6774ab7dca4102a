// Package threads runs all the partitions of a program in one process, each on a thread of its own.
//
// Events and moves of the clock are gathered as steps. When enough have gathered, or at Flush, they run in
// rounds: the threads share out the routing of a round, and then each runs its own partition's steps. What the partitions give is
// held, and passed on from the caller's goroutine in the order of the steps that caused it. So it depends neither
// on scheduling nor on when the steps ran. With one partition nothing is gathered or held.
package threads

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/detector"
)

// Most is the most threads that an engine should have. Routing keeps a list for each pair of them.
const Most = 256

// An engine gathers up to this many steps, or bytes of text, before it runs them: enough to make waking the threads
// cheap. After each Flush it starts with a few and doubles, so that a caller who stops at so many matches
// gets about twice that at worst.
const (
	gatheredSteps = 1 << 14
	gatheredText  = 16 << 20
)

// Engine is a detector.Engine for all of a program's partitions. It is not safe for concurrent use.
// Listen comes before the first step. A listener may call Now, Partition, Cause and Refilling, and nothing else.
type Engine struct {
	// OnRefusal, if set, is told of each beat whose source cannot be watched.
	OnRefusal func(message string)
	// OnEvent, if set, sees each event, the detector's too, in order and before the matches that it causes.
	// Its own time is zero unless it is late.
	OnEvent func(schema *epl.Schema, values []epl.Value, own time.Time)

	program    *epl.Program
	partitions []*partition
	only       *detector.Engine // if there is just one
	lone       bool             // the program's other partitions are elsewhere
	onMatch    func(*epl.Match)
	onNotice   func(epl.Notice)
	fences     []fence
	limit      int64
	now        int64

	steps  []Step
	copies epl.Arena
	text   int
	ran    int     // steps since Flush
	cause  any     // of the next step
	causes []cause // of the gathered steps

	count   uint64 // of the steps that have run; it spreads the events that have no key
	rounds  [2]round
	size    int     // how many steps run at a time
	telling *output // what a listener is being told
	shown   shown
	failure error
}

// cause is the caller's label for the steps from one on.
type cause struct {
	from  int
	label any
}

// New returns an engine with no state. The program must come from detector.Compile.
func New(program *epl.Program, settings detector.Settings, start time.Time) *Engine {
	return Start(program, detector.New(settings, start.UnixMilli()), All)
}

// All stands for all of a program's partitions, in place of the index of one.
const All = -1

// Start returns an engine whose rules start empty, at the time of a detector that goes on. It holds All partitions,
// or the one of an index, whose events the caller routes.
func Start(program *epl.Program, d *detector.Detector, partition int) *Engine {
	e := &Engine{limit: epl.DefaultStateLimit, lone: partition != All}
	e.adopt(program, []*detector.Engine{detector.StartEngine(program, d, max(partition, 0))})
	return e
}

// adopt takes engines for the first of a program's partitions, and starts the rest.
func (e *Engine) adopt(program *epl.Program, engines []*detector.Engine) {
	count := e.countFor(program)
	kept := min(len(e.partitions), count)
	e.program, e.partitions, e.only = program, e.partitions[:kept], nil
	for i := kept; i < count; i++ {
		if i == len(engines) {
			e.fence(program)
			engines = append(engines, detector.NewEngine(program, engines[0].Detector.Settings(), engines[0].Now(), i))
		}
		e.partitions = append(e.partitions, newPartition(e, engines[i]))
	}
	for _, p := range e.partitions {
		e.fence(program)
		p.router = program.NewRouter()
	}
	if e.now = e.partitions[0].Now().UnixMilli(); len(e.partitions) == 1 {
		e.only = e.partitions[0].Engine
	}
}

func (e *Engine) countFor(program *epl.Program) int {
	if e.lone {
		return 1
	}
	return program.Partitions()
}

// fence comes before each partition's engine or router is made.
func (e *Engine) fence(program *epl.Program) {
	if e.countFor(program) > 1 {
		e.fences = append(e.fences, newFence())
	}
}

// Listen sets what is told of each match, beginning with any that the rules gave as they started.
func (e *Engine) Listen(listener func(*epl.Match)) {
	e.onMatch = listener
	e.tell(e.partitions)
}

// OnNotice sets what is told of a rule's trouble.
func (e *Engine) OnNotice(listener func(epl.Notice)) { e.onNotice = listener }

// SetCause labels the steps from now on, for Cause.
func (e *Engine) SetCause(label any) {
	if e.cause = label; e.only != nil {
		return
	} else if last := len(e.causes) - 1; last >= 0 && e.causes[last].from == len(e.steps) {
		e.causes = e.causes[:last]
	}
	e.causes = append(e.causes, cause{len(e.steps), label})
}

// Cause returns, to a listener, the label of the step that it is hearing of.
func (e *Engine) Cause() any {
	if e.telling != nil {
		return e.telling.cause
	}
	return e.cause
}

// Partition returns, to a listener, the partition that it is hearing from.
func (e *Engine) Partition() int {
	if e.telling != nil {
		return e.telling.partition
	}
	return e.partitions[0].Partition()
}

// Now returns the clock; to a listener, as it stood when what it is hearing of happened.
func (e *Engine) Now() time.Time {
	if e.telling != nil {
		return e.telling.match.Time
	} else if e.only != nil {
		return e.only.Now()
	}
	return time.UnixMilli(e.now).UTC()
}

// Refilling is epl.Engine's, for a listener that has a match of a rule with actions. It speaks of that match's partition.
func (e *Engine) Refilling(rule *epl.Rule) bool {
	if e.telling != nil {
		return e.telling.refilling
	}
	return e.only != nil && e.only.Refilling(rule)
}

// SetSecondary is epl.Engine's, for an engine that holds the partition of an index.
func (e *Engine) SetSecondary(secondary bool) { e.only.SetSecondary(secondary) }

// SendValues is epl.Engine's. A rule's failure may be returned by a later call, at the latest by Flush.
func (e *Engine) SendValues(schema *epl.Schema, values []epl.Value) error {
	if e.only != nil {
		e.show(schema, values, time.Time{})
		return e.only.SendValues(schema, values)
	}
	return e.gather(Event(schema, values))
}

// SendLate is epl.Engine's.
func (e *Engine) SendLate(schema *epl.Schema, values []epl.Value, own time.Time) error {
	if e.only != nil {
		e.show(schema, values, own)
		return e.only.SendLate(schema, values, own)
	}
	return e.gather(Step{schema, values, own.UnixMilli()})
}

// AdvanceTo is detector.Engine's.
func (e *Engine) AdvanceTo(t time.Time) error {
	if e.only != nil {
		return e.only.AdvanceTo(t)
	}
	e.now = max(e.now, t.UnixMilli())
	return e.gather(Tick(e.now))
}

func (e *Engine) gather(step Step) error {
	if step.schema != nil {
		if err := e.program.Fits(step.schema, step.values); err != nil {
			return err
		}
		step.values = e.copies.KeepAll(step.values)
		for _, v := range step.values {
			e.text += len(v.Str())
		}
	}
	if e.steps = append(e.steps, step); len(e.steps) >= min(max(e.ran, shortRound), gatheredSteps) || e.text >= gatheredText {
		ran := min(e.ran+len(e.steps), gatheredSteps)
		err := e.Flush()
		e.ran = ran
		return err
	}
	return nil
}

// Flush runs the steps that have gathered. It returns the first failure of a rule.
func (e *Engine) Flush() error {
	e.flush()
	failure := e.failure
	e.failure, e.ran = nil, 0
	return failure
}

func (e *Engine) flush() {
	e.runRounds(e.steps)
	clear(e.steps)
	e.steps, e.text, e.causes = e.steps[:0], 0, append(e.causes[:0], cause{0, e.cause})
	e.copies.Reset()
}

// Run runs steps that the caller already holds, which spares copying them. Each tick must be at or after
// the clock. It is not for an engine with OnEvent.
func (e *Engine) Run(steps []Step) error {
	if e.only == nil {
		e.flush()
		e.runRounds(steps)
		e.now = e.partitions[0].Now().UnixMilli()
		return e.Flush()
	}
	var failure error
	for i := range steps {
		if err := steps[i].run(e.only); err != nil {
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

// each calls visit for each partition, once all steps have run.
func (e *Engine) each(visit func(*partition)) {
	e.flush()
	for _, p := range e.partitions {
		visit(p)
	}
}

// Discount is detector.Engine's.
func (e *Engine) Discount(span time.Duration) { e.each(func(p *partition) { p.Discount(span) }) }

// Excuse is detector.Engine's.
func (e *Engine) Excuse(span time.Duration) { e.each(func(p *partition) { p.Excuse(span) }) }

// SetStateLimit sets the most state that a rule may keep in the partitions of this engine together.
func (e *Engine) SetStateLimit(bytes int64) {
	e.limit = bytes
	e.each(func(p *partition) { p.SetStateLimit(bytes) })
}

// Detector returns the one detector, once all steps have run.
func (e *Engine) Detector() *detector.Detector {
	e.flush()
	return e.partitions[0].Detector
}

// Inspect lends each partition's engine to read, which must not change or keep it.
func (e *Engine) Inspect(read func(*epl.Engine)) {
	e.each(func(p *partition) { read(p.Engine.Engine) })
}

// Stats adds up what each rule has done in all partitions.
func (e *Engine) Stats() []epl.RuleStats {
	sums := make([]epl.RuleStats, len(e.program.Rules()))
	e.each(func(p *partition) {
		for i, s := range p.Stats() {
			sums[i].Add(s)
		}
	})
	return sums
}

// Reload is detector.Engine's. If the program has another number of partitions, every rule starts empty.
// A partition that is dropped, and later added again, numbers its matches as it did before.
func (e *Engine) Reload(program *epl.Program) (changes epl.Changes, err error) {
	e.flush()
	old := slices.Clone(e.partitions)
	e.fences = nil
	engines := make([]*detector.Engine, len(old))
	for i, p := range old {
		p.step = 0
		e.fence(program)
		if changes, err = p.Reload(program); err != nil {
			return changes, err
		}
		engines[i] = p.Engine
	}
	e.tell(old)
	e.adopt(program, engines)
	e.tell(e.partitions)
	return changes, nil
}
