package detector

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/epl"
)

const heartbeatSchema = "create schema heartbeat(source string, leaving boolean, interval_seconds double);"

func compile(t testing.TB, rules string) *epl.Program {
	program, err := Compile([]epl.Source{{Name: "rules.epl", Text: heartbeatSchema + rules}}, false)
	require.NoError(t, err)
	return program
}

func start(t testing.TB, rules string) (*Engine, *[]string) {
	e, rows := NewEngine(compile(t, rules), DefaultSettings(), time.UnixMilli(0), 0), new([]string)
	e.Listen(func(m *epl.Match) { *rows = append(*rows, fmt.Sprint(m.Time.UnixMilli(), m.Values)) })
	return e, rows
}

func TestInsertedHeartbeatsCountAndEventsComeAtTheirOwnTime(t *testing.T) {
	e, rows := start(t, `
		insert into heartbeat select 'timer' as source from pattern [every timer:interval(1 sec)] where current_timestamp <= 50000;
		select source, level, Math.round(phi), Math.round(phi(source)) from peer.suspect;
		select 'still' from pattern [peer.suspect(level = 'high') -> timer:interval(1 sec)]`)
	require.NoError(t, e.AdvanceTo(time.UnixMilli(hour)))
	assert.Equal(t, []string{"53233 [timer low 2 2]", "53372 [timer moderate 4 4]", "53562 [timer high 8 8]", "54562 [still]"}, *rows)
}

func TestATimerReadsPhiAtItsOwnTimeAndAReloadKeepsTheDetector(t *testing.T) {
	const read = "select Math.round(100 * phi('a')), phi('unknown') is null from pattern [every timer:interval(10 sec)];"
	e, rows := start(t, read)
	require.NoError(t, e.Send(HeartbeatType, map[string]any{"source": "a", "interval_seconds": 10}))
	require.NoError(t, e.AdvanceTo(time.UnixMilli(25*second)))
	_, err := e.Reload(compile(t, read+"select * from peer.leave"))
	require.NoError(t, err)
	require.NoError(t, e.AdvanceTo(time.UnixMilli(31*second)))
	require.NoError(t, e.Send(HeartbeatType, map[string]any{"source": "a", "leaving": true}))
	assert.Equal(t, []string{"10000 [43 true]", "20000 [87 true]", "30000 [130 true]", "31000 [a]"}, *rows)
}

func TestRulesThatAnswerEachOtherThroughTheDetectorAreStopped(t *testing.T) {
	e, _ := start(t, `
		insert into heartbeat select source, false as leaving from peer.leave;
		insert into heartbeat select source, true as leaving from peer.leave;
		insert into heartbeat select source, true as leaving from peer.suspect`)
	require.NoError(t, e.Send(HeartbeatType, map[string]any{"source": "a", "interval_seconds": 1}))
	assert.ErrorContains(t, e.AdvanceTo(time.UnixMilli(5*second)), "cycle")
}

func TestRulesThatNeedTheDetectorNeedASource(t *testing.T) {
	const own = "create schema heartbeat(host string);"
	_, err := Compile([]epl.Source{{Text: own + "select * from peer.suspect"}}, true)
	require.ErrorContains(t, err, "no property named source")
	program, err := Compile([]epl.Source{{Text: own + "select * from heartbeat"}}, true)
	require.NoError(t, err)
	assert.NoError(t, NewEngine(program, DefaultSettings(), time.UnixMilli(0), 0).Send(HeartbeatType, []any{"a"}))
}

const fleetSize = 100_000

// fleet is an engine with many sources, which beat once a second in an order unlike that of their memory.
type fleet struct {
	*Engine
	beats [][]epl.Value
	rows  *[]string
}

func newFleet(t testing.TB) (f *fleet, bytesEach float64) {
	f = &fleet{}
	f.Engine, f.rows = start(t, "select * from peer.suspect")
	for i := range fleetSize {
		f.beats = append(f.beats, []epl.Value{epl.String(fmt.Sprintf("node-%06d.example.com", i)), {}, {}})
	}
	before := liveHeap()
	f.round(t)
	bytesEach = (liveHeap() - before) / fleetSize
	rand.New(rand.NewPCG(1, 1)).Shuffle(fleetSize, func(i, j int) { f.beats[i], f.beats[j] = f.beats[j], f.beats[i] })
	for i, beat := range f.beats { // as in a batch, each name lies after the one before
		f.beats[i] = []epl.Value{beat[0].Clone(), {}, {}}
	}
	return f, bytesEach
}

func (f *fleet) round(t testing.TB) {
	schema := f.program.Schema(HeartbeatType)
	for i, beat := range f.beats {
		if i%(fleetSize/second) == 0 {
			require.NoError(t, f.AdvanceTo(f.Now().Add(time.Millisecond)))
		}
		if err := f.SendValues(schema, beat); err != nil {
			t.Fatal(err)
		}
	}
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestASourceTakesUnderAKilobyte(t *testing.T) {
	_, bytesEach := newFleet(t)
	assert.Less(t, bytesEach, 1024.0)
}

// Each operation is one second of 100,000 sources, through the engine.
func BenchmarkFleet(b *testing.B) {
	f, bytesEach := newFleet(b)
	for range 2 * SettlingGaps {
		f.round(b)
	}
	began := cpuTime(b)
	for b.Loop() {
		f.round(b)
	}
	b.ReportMetric(100*(cpuTime(b)-began)/float64(b.N), "%core")
	b.ReportMetric(bytesEach, "B/source")
	require.Zero(b, len(*f.rows))
	began = cpuTime(b)
	b.ReportMetric(float64(len(f.Detector.Save()))/fleetSize, "B/saved-source")
	b.ReportMetric(1000*(cpuTime(b)-began), "ms/save")
}

// cpuTime returns the seconds of processor time used, which other processes do not add to.
func cpuTime(b *testing.B) float64 {
	used, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	require.NoError(b, err)
	return used.User + used.System
}
